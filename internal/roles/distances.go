package roles

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// Distances returns a matrix for each k from 0 to depth, with gₖ from each vertex to its candidates: the sum, over the
// rings up to k, of the warping distance of their degrees. It is infinite if either has no ring k. The matrices
// share their structure.
func Distances(ctx context.Context, a linalg.Sparse, depth, threads int, report progress.Func) ([]linalg.Sparse, error) {
	const taskVertices = 256
	all, err := profiles(ctx, a, depth, threads, report)
	if err != nil {
		return nil, err
	}
	pairs := candidates(all)
	layers := make([]linalg.Sparse, depth+1)
	for k := range layers {
		layers[k] = pairs
		layers[k].Values = slices.Repeat([]float32{float32(math.Inf(1))}, len(pairs.Columns))
	}
	meter := progress.Start(report, "comparing neighbourhoods", a.Rows())
	return layers, parallel.Ranges(ctx, threads, a.Rows(), taskVertices, func(_, from, to int) error {
		for vertex := from; vertex < to; vertex++ {
			for at := pairs.Starts[vertex]; at < pairs.Starts[vertex+1]; at++ {
				other := int(pairs.Columns[at])
				if other < vertex {
					continue // It fills in both entries.
				}
				back := pairs.Starts[other] + slices.Index(pairs.Columns[pairs.Starts[other]:], uint32(vertex))
				distance := float32(0)
				for k := range min(len(all[vertex]), len(all[other])) {
					distance += warp(all[vertex][k], all[other][k])
					layers[k].Values[at], layers[k].Values[back] = distance, distance
				}
			}
		}
		meter.Add(to - from)
		return nil
	})
}

// warp is dynamic time warping, in which to match two runs costs (higher degree/lower − 1) × the larger count.
func warp(a, b ring) float32 {
	var room [maxBins]float32
	costs, infinite := room[:len(b)], float32(math.Inf(1))
	for k := range costs {
		costs[k] = infinite
	}
	corner := float32(0)
	for _, x := range a {
		left := infinite
		for k, y := range b {
			above := costs[k]
			left = least(left, least(above, corner)) + (greatest(x.degree, y.degree)/least(x.degree, y.degree)-1)*greatest(x.count, y.count)
			costs[k], corner = left, above
		}
		corner = infinite
	}
	return costs[len(b)-1]
}

// least and greatest are for numbers that are not negative, which are ordered as their bits are. That is much quicker
// than min and max, which have to mind NaN.
func least(a, b float32) float32 {
	return math.Float32frombits(min(math.Float32bits(a), math.Float32bits(b)))
}

func greatest(a, b float32) float32 {
	return math.Float32frombits(max(math.Float32bits(a), math.Float32bits(b)))
}

// candidates chooses some others for each vertex, mutually. It sorts the vertices by degree, then by the
// degrees in each ring, and takes those at growing gaps on either side. Taking only the nearest, as the paper does,
// would make of the many vertices of one degree a chain that no walk gets along.
func candidates(all []profile) linalg.Sparse {
	var order []uint32
	keys, places := make([][]float32, len(all)), make([]int, len(all))
	for vertex, rings := range all {
		for _, r := range rings {
			sum := 0.0
			for _, run := range r {
				sum += float64(run.count) * math.Log1p(float64(run.degree))
			}
			keys[vertex] = append(keys[vertex], float32(sum))
		}
		if rings != nil {
			order = append(order, uint32(vertex))
		}
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(slices.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	for place, vertex := range order {
		places[vertex] = place
	}
	gaps := gapsAmong(len(order))
	pairs := linalg.Sparse{Cols: len(all), Starts: []int{0}, Columns: make([]uint32, 0, 2*len(gaps)*len(order))}
	for vertex, place := range places {
		for _, gap := range gaps {
			for _, other := range [2]int{place - gap, place + gap} {
				if all[vertex] != nil && other >= 0 && other < len(order) {
					pairs.Columns = append(pairs.Columns, order[other])
				}
			}
		}
		pairs.EndRow()
	}
	return pairs
}

// gapsAmong returns log₂ n gaps that grow evenly in ratio up to n/8, or up to four times as many in a small graph.
func gapsAmong(n int) []int {
	const cheapPairs = 1 << 22
	log := bits.Len(uint(n))
	gaps, last := make([]int, max(log, min(4*log, cheapPairs/n))), 0
	for i := range gaps {
		last = max(last+1, int(math.Pow(float64(n)/8, float64(i+1)/float64(len(gaps)))))
		gaps[i] = last
	}
	return gaps
}
