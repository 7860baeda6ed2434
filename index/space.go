package index

import (
	"cmp"
	"slices"

	"github.com/tphakala/simd/f32"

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

func plainSpace(metric kv.Metric, dim int) space {
	return space{Metric: metric, Unit: 1, center: make([]float32, dim)}
}

// fitSpace chooses the unit and center from a sample. It takes medians, which an outlier cannot move. Only the dot
// product's unit must be the longest of all vectors.
func fitSpace(metric kv.Metric, sample kv.Vectors, longest float64) space {
	s, samples := plainSpace(metric, sample.Dim), len(sample.Nodes)
	if samples == 0 {
		return s
	}
	if metric == kv.Euclidean {
		lengths := make([]float64, samples)
		for i := range lengths {
			lengths[i] = length(sample.Row(i))
		}
		slices.Sort(lengths)
		longest = lengths[samples/2]
	}
	s.Unit = cmp.Or(longest, 1)
	columns, point, center := make([]float32, sample.Dim*samples), make([]float32, sample.Dim), make([]float32, sample.Dim)
	for i := range samples {
		s.place(point, sample.Row(i), false)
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
