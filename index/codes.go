package index

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
)

// A space maps vectors to points whose squared distances, called gaps, rank as the metric does. Everything that works
// on codes knows only gaps.
//
// For the cosine, vectors are scaled to unit length. For the dot product, the query is, and each vector is lifted out
// of the space until it too has unit length, which adds to its gap from everything.
type space struct {
	Metric kv.Metric `json:"metric"`
	Unit   float64   `json:"unit"` // the length that becomes 1
	center []float32 // subtracted from every point, so that codes are spent on what differs
}

// fitSpace chooses the unit and center from a sample. It takes medians, which an outlier cannot move.
func fitSpace(metric kv.Metric, vectors kv.Vectors) space {
	s := space{Metric: metric, Unit: 1, center: make([]float32, vectors.Dim)}
	count := len(vectors.Nodes)
	if count == 0 {
		return s
	}
	lengths := make([]float64, count)
	for i := range lengths {
		lengths[i] = length(vectors.Row(i))
	}
	if metric == kv.Euclidean {
		slices.Sort(lengths)
		lengths = lengths[:count/2+1]
	}
	if longest := slices.Max(lengths); longest > 0 {
		s.Unit = longest
	}
	samples := min(count, 255)
	columns, point, center := make([]float32, vectors.Dim*samples), make([]float32, vectors.Dim), make([]float32, vectors.Dim)
	for i := range samples {
		s.place(point, vectors.Row(i*count/samples), false)
		for k, x := range point {
			columns[k*samples+i] = x
		}
	}
	for k := range center {
		column := columns[k*samples:][:samples]
		slices.Sort(column)
		center[k] = column[samples/2]
	}
	s.center = center
	return s
}

// place writes the point of a vector, and returns the square of its lift.
func (s *space) place(point, vector []float32, isQuery bool) (lift float32) {
	size, divisor := length(vector), s.Unit
	if s.Metric == kv.Cosine || s.Metric == kv.Dot && isQuery {
		divisor = size
	}
	switch {
	case size == 0:
		clear(point)
	case tame(float32(divisor)):
		f32.Scale(point, vector, float32(1/divisor))
	default:
		for k, x := range vector {
			point[k] = float32(float64(x) / divisor)
		}
	}
	f32.AddScaled(point, -1, s.center)
	switch {
	case s.Metric != kv.Euclidean && size == 0:
		return 1
	case s.Metric == kv.Dot && !isQuery:
		return float32(1 - (size/divisor)*(size/divisor))
	}
	return 0
}

// gapOf returns the gap that a vector with the given closeness has from the query of a scorer.
func (s *space) gapOf(closeness float32, query scorer) float32 {
	switch x := float64(closeness); {
	case s.Metric == kv.Euclidean:
		return float32(x * x / (s.Unit * s.Unit))
	case s.Metric == kv.Dot && query.length > 0:
		return float32(2 - 2*x/(s.Unit*query.length))
	}
	return 2 - 2*closeness
}

// A code is a point in eight bits a dimension.
type code struct {
	digits []int8
	codeStats
}

type codeStats struct {
	scale  float32 // the point is about scale × digits
	square float32 // the squared length of that, with the lift
	slack  float32 // how far that is from the point; infinite if it says nothing
}

const statsFloats = 3

// farthest stands for the squared length of a point that float32 cannot hold.
const farthest = 1e30

// encode overwrites point.
func encode(digits []int8, point []float32, lift float32) codeStats {
	largest := f32.MaxAbs(point)
	if !(largest < 1e12 && lift > -1e-6) {
		clear(digits)
		return codeStats{0, farthest, float32(math.Inf(1))}
	}
	scale := max(largest, 1e-20) / 127
	var square int32
	inverse, digits := 1/scale, digits[:len(point)]
	for k, x := range point {
		const rounder = 3 << 22 // Adding this leaves a float32 no bits for a fraction.
		digit := float32(x*inverse+rounder) - rounder
		digits[k], point[k] = int8(digit), x-digit*scale
		square += int32(digit) * int32(digit)
	}
	squared := float32(square) * scale * scale
	// The second term covers rounding in float32.
	slack := math.Sqrt(float64(f32.SumOfSquares(point) + 1e-6*(squared+max(lift, 0))))
	return codeStats{scale, squared + max(lift, 0), float32(slack)}
}

// A codeTable is the codes of many points.
type codeTable struct {
	vec.Codes
	stats []float32 // statsFloats for each
}

func newCodeTable(rows, dim int) codeTable {
	return codeTable{vec.NewCodes(rows, dim), make([]float32, rows*statsFloats)}
}

func (t *codeTable) len() int { return len(t.stats) / statsFloats }

func (t *codeTable) at(row uint32) code {
	stats := t.stats[statsFloats*int(row):][:statsFloats]
	return code{t.Row(row), codeStats{stats[0], stats[1], stats[2]}}
}

func (t *codeTable) slack(row uint32) float32 { return t.stats[statsFloats*int(row)+2] }

func (t *codeTable) set(row uint32, c code) {
	copy(t.Row(row), c.digits)
	*(*[statsFloats]float32)(t.stats[statsFloats*int(row):]) = [...]float32{c.scale, c.square, c.slack}
}

func (t *codeTable) add(c code) {
	t.Stride, t.Data = len(c.digits), append(t.Data, c.digits...)
	t.stats = append(t.stats, c.scale, c.square, c.slack)
}

// A ruler holds one goroutine's buffers for making codes and measuring gaps.
type ruler struct {
	point  []float32
	digits []int8
	dots   []int32
	gaps   []float32
	span   []uint32
}

// encode returns a code that is valid until the next call.
func (r *ruler) encode(s *space, vector []float32, isQuery bool) code {
	r.fit(len(vector))
	lift := s.place(r.point, vector, isQuery)
	return code{r.digits, encode(r.digits, r.point, lift)}
}

func (r *ruler) fit(dim int) {
	if len(r.point) != dim {
		r.point, r.digits = make([]float32, dim), vec.NewCodes(1, dim).Data
	}
}

// measure returns the gaps from a code to rows of t. They are valid until the next call.
func (r *ruler) measure(from code, t *codeTable, rows []uint32) []float32 {
	if len(r.gaps) < len(rows) {
		r.dots, r.gaps = make([]int32, 2*len(rows)+3), make([]float32, 2*len(rows))
	}
	t.Dots(from.digits, rows, r.dots)
	gaps, dots, twice := r.gaps[:len(rows)], r.dots[:len(rows)], 2*from.scale
	all := t.stats
	for i, row := range rows {
		square, scale := all[statsFloats*uint(row)+1], all[statsFloats*uint(row)]
		gap := from.square + square - twice*scale*float32(dots[i])
		gaps[i] = math.Float32frombits(math.Float32bits(gap) &^ (1 << 31)) // Rounding can take it just below zero.
	}
	return gaps
}

// consecutive lists the rows from first up to end. The list is valid until the next call.
func (r *ruler) consecutive(first, end uint32) []uint32 {
	r.span = appendRange(r.span[:0], first, end)
	return r.span
}

func appendRange(to []uint32, first, end uint32) []uint32 {
	to = slices.Grow(to, int(end-first))
	added := to[len(to):][:end-first]
	for i := range added {
		added[i] = first + uint32(i)
	}
	return to[:len(to)+len(added)]
}

// A ranked is a gap in the high half and a row in the low, so that the nearest sorts first.
type ranked = uint64

func rank(gap float32, row uint32) ranked { return uint64(math.Float32bits(gap))<<32 | uint64(row) }
func gapOf(r ranked) float32              { return math.Float32frombits(uint32(r >> 32)) }
