// Package roles measures how far apart two vertices are in the shape of the graph around them, wherever they lie, as
// struc2vec does (Ribeiro et al. 2017).
package roles

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// A run stands for count vertices of nearly the same degree, and has their mean.
type run struct{ degree, count float32 }

// A ring is the degrees of the vertices at one distance from a vertex, rising and compressed.
type ring []run

// A profile is a vertex's rings, from itself outward, as far as they are not empty.
type profile []ring

const (
	// Degrees share a run if they are in the same quarter of an octave, or the same of maxBins where they range wider.
	binsPerOctave, maxBins = 4, 64
	// ringArcs bounds the arcs that are followed to find a ring, or a hub would cost its degree squared. A ring
	// beyond it is estimated from an even sample of them.
	ringArcs = 1 << 15
)

// A surveyor makes profiles, on one goroutine.
type surveyor struct {
	a       linalg.Sparse
	degrees []float64
	bins    []uint8

	seenFrom     []uint32 // one more than the vertex whose search last met each
	inner, outer []uint32
}

func profiles(ctx context.Context, a linalg.Sparse, depth, threads int, report progress.Func) ([]profile, error) {
	const taskVertices = 256
	degrees := a.RowSums()
	bins, all, surveyors := binsOf(degrees), make([]profile, a.Rows()), make([]*surveyor, threads)
	meter := progress.Start(report, "describing neighbourhoods", a.Rows())
	return all, parallel.Ranges(ctx, threads, a.Rows(), taskVertices, func(worker, from, to int) error {
		if surveyors[worker] == nil {
			surveyors[worker] = &surveyor{a: a, degrees: degrees, bins: bins, seenFrom: make([]uint32, a.Rows())}
		}
		for vertex := from; vertex < to; vertex++ {
			if degrees[vertex] > 0 {
				all[vertex] = surveyors[worker].profile(uint32(vertex), depth)
			}
		}
		meter.Add(to - from)
		return nil
	})
}

func binsOf(degrees []float64) []uint8 {
	lowest, highest := math.Inf(1), 0.0
	for _, degree := range degrees {
		if degree > 0 {
			lowest, highest = min(lowest, degree), max(highest, degree)
		}
	}
	bins, perOctave := make([]uint8, len(degrees)), min(binsPerOctave, (maxBins-1)/math.Log2(highest/lowest))
	for vertex, degree := range degrees {
		if degree > 0 {
			bins[vertex] = uint8(math.Round(perOctave * math.Log2(degree/lowest)))
		}
	}
	return bins
}

func (s *surveyor) profile(vertex uint32, depth int) profile {
	rings, each := make(profile, 0, depth+1), 1.0 // each is how many vertices one that was found stands for
	s.outer, s.seenFrom[vertex] = append(s.outer[:0], vertex), vertex+1
	for len(s.outer) > 0 {
		if rings = append(rings, s.compress(each)); len(rings) > depth {
			break
		}
		each = min(each*float64(s.expand(vertex+1)), float64(s.a.Rows())/float64(len(s.outer)))
	}
	return rings
}

// expand moves outer one step outward, along every stride-th arc.
func (s *surveyor) expand(mark uint32) (stride int) {
	s.inner, s.outer = s.outer, s.inner[:0]
	arcs := 0
	for _, vertex := range s.inner {
		arcs += s.a.Starts[vertex+1] - s.a.Starts[vertex]
	}
	stride = 1 + (arcs-1)/ringArcs
	at := 0
	for _, vertex := range s.inner {
		neighbors, _ := s.a.Row(int(vertex))
		for ; at < len(neighbors); at += stride {
			if neighbor := neighbors[at]; s.seenFrom[neighbor] != mark {
				s.seenFrom[neighbor], s.outer = mark, append(s.outer, neighbor)
			}
		}
		at -= len(neighbors)
	}
	return stride
}

func (s *surveyor) compress(each float64) ring {
	var sums, counts [maxBins]float64
	for _, vertex := range s.outer {
		sums[s.bins[vertex]] += s.degrees[vertex]
		counts[s.bins[vertex]]++
	}
	runs := make(ring, 0, maxBins)
	for bin, count := range counts {
		if count > 0 {
			runs = append(runs, run{float32(sums[bin] / count), float32(count * each)})
		}
	}
	return append(ring(nil), runs...)
}
