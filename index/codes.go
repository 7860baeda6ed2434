package index

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/i8"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/vec"
)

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

// quantize returns a code that is valid until the next call. The ruler must fit the point.
func (r *ruler) quantize(point []float32, lift float32) code {
	rounded, digits := r.rounded, r.digits[:len(point)]
	largest := f32.MaxAbs(point)
	if !(largest < 1e12 && lift > -1e-6) {
		clear(digits)
		return code{r.digits, codeStats{0, farthest, float32(math.Inf(1))}}
	}
	scale := max(largest, 1e-20) / 127
	i8.Quantize(digits, point, scale, 0)
	squared := float32(i8.DotProduct(digits, digits)) * scale * scale
	i8.Dequantize(rounded, digits, scale, 0)
	f32.Sub(rounded, rounded, point)
	// The second term covers rounding in float32.
	slack := math.Sqrt(float64(f32.SumOfSquares(rounded) + 1e-6*(squared+max(lift, 0))))
	return code{r.digits, codeStats{scale, squared + max(lift, 0), float32(slack)}}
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

// prefetch starts to bring rows into the cache, with their stats.
func (t *codeTable) prefetch(rows []uint32) {
	t.Prefetch(rows)
	vec.Prefetch(memory.Bytes(t.stats), 4*statsFloats, rows)
}

func (t *codeTable) set(row uint32, c code) {
	copy(t.Row(row), c.digits)
	*(*[statsFloats]float32)(t.stats[statsFloats*int(row):]) = [...]float32{c.scale, c.square, c.slack}
}

// head returns the first rows, in the same memory.
func (t *codeTable) head(rows int) codeTable {
	return codeTable{vec.Codes{Data: t.Data[:rows*t.Stride], Stride: t.Stride}, t.stats[:rows*statsFloats]}
}

// arrange moves the code at order[i] to row i, in place.
func (t *codeTable) arrange(order []uint32) {
	moved, first := make([]bool, len(order)), newCodeTable(1, t.Stride)
	for start := range uint32(len(order)) {
		if moved[start] {
			continue
		}
		first.set(0, t.at(start))
		row := start
		for ; order[row] != start; row = order[row] {
			t.set(row, t.at(order[row]))
			moved[row] = true
		}
		t.set(row, first.at(0))
		moved[row] = true
	}
}

func (t *codeTable) add(c code) {
	t.Stride, t.Data = len(c.digits), append(t.Data, c.digits...)
	t.stats = append(t.stats, c.scale, c.square, c.slack)
}

// A ruler holds one goroutine's buffers for making codes and measuring gaps.
type ruler struct {
	point, rounded []float32
	digits         []int8
	dots           []int32
	gaps           []float32
	span           []uint32
}

// encode returns a code that is valid until the next call.
func (r *ruler) encode(s *space, vector []float32, isQuery bool) code {
	r.fit(len(vector))
	lift := s.place(r.point, vector, isQuery)
	return r.quantize(r.point, lift)
}

func (r *ruler) fit(dim int) {
	if len(r.point) != dim {
		r.point, r.rounded, r.digits = make([]float32, dim), make([]float32, dim), vec.NewCodes(1, dim).Data
	}
}

// measure returns the gaps from a code to rows of t. They are valid until the next call.
func (r *ruler) measure(from code, t *codeTable, rows []uint32) []float32 {
	gaps, dots := r.multiply(from, t, rows)
	gaps, dots = gaps[:len(rows)], dots[:len(rows)]
	all, twice := t.stats, 2*from.scale
	for i, row := range rows {
		square, scale := all[statsFloats*uint(row)+1], all[statsFloats*uint(row)]
		gap := from.square + square - twice*scale*float32(dots[i])
		gaps[i] = math.Float32frombits(math.Float32bits(gap) &^ (1 << 31)) // Rounding can take it just below zero.
	}
	return gaps
}

// multiply returns the products of a code's digits with rows of t, and room for as many gaps.
func (r *ruler) multiply(from code, t *codeTable, rows []uint32) (gaps []float32, dots []int32) {
	if len(r.gaps) < len(rows) {
		r.dots, r.gaps = make([]int32, 2*len(rows)+3), make([]float32, 2*len(rows))
	}
	t.Dots(from.digits, rows, r.dots)
	return r.gaps[:len(rows)], r.dots[:len(rows)]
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
