package roles

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

func matrix(lists [][]uint32) linalg.Sparse {
	a := linalg.NewSparse(len(lists))
	for _, list := range lists {
		a.AddRow(list, slices.Repeat([]float32{1}, len(list)))
		a.EndRow()
	}
	return a
}

// naiveRings counts the vertices of each degree at each distance.
func naiveRings(lists [][]uint32, from uint32) (rings []map[float64]float64) {
	seen := map[uint32]bool{from: true}
	for inner := []uint32{from}; len(inner) > 0; {
		counts, outer := map[float64]float64{}, []uint32(nil)
		for _, vertex := range inner {
			counts[float64(len(lists[vertex]))]++
			for _, neighbor := range lists[vertex] {
				if !seen[neighbor] {
					seen[neighbor], outer = true, append(outer, neighbor)
				}
			}
		}
		rings, inner = append(rings, counts), outer
	}
	return rings
}

func naiveWarp(a, b map[float64]float64) float64 {
	xs, ys := slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))
	var cost func(i, k int) float64
	cost = func(i, k int) float64 {
		if i < 0 && k < 0 {
			return 0
		} else if i < 0 || k < 0 {
			return math.Inf(1)
		}
		return (max(xs[i], ys[k])/min(xs[i], ys[k])-1)*max(a[xs[i]], b[ys[k]]) + min(cost(i-1, k), cost(i, k-1), cost(i-1, k-1))
	}
	return cost(len(xs)-1, len(ys)-1)
}

func TestDistancesMatchTheRecurrence(t *testing.T) {
	const n, maxDegree = 60, 7 // Up to here, each degree has a run of its own.
	lists, r := make([][]uint32, n), random.New(1)
	for range 80 {
		from, _ := r.Below(n - 2)
		if to, _ := r.Below(n - 2); from != to && !slices.Contains(lists[from], to) && max(len(lists[from]), len(lists[to])) < maxDegree {
			lists[from], lists[to] = append(lists[from], to), append(lists[to], from)
		}
	}
	lists[n-1], lists[n-2] = []uint32{n - 2}, []uint32{n - 1}
	layers, err := Distances(t.Context(), matrix(lists), 3, 3, nil)
	if err != nil || len(layers[0].Columns) < 10*n {
		t.Fatal("it fails, or has few candidates: ", err)
	}
	for vertex := range uint32(n) {
		others, _ := layers[0].Row(int(vertex))
		for i, other := range others {
			own, theirs, want := naiveRings(lists, vertex), naiveRings(lists, other), 0.0
			for k, layer := range layers {
				if k < min(len(own), len(theirs)) {
					want += naiveWarp(own[k], theirs[k])
				} else {
					want = math.Inf(1)
				}
				if _, got := layer.Row(int(vertex)); math.Abs(float64(got[i])-want) > 1e-3 {
					t.Fatalf("g%d(%d, %d) is %v, not %v", k, vertex, other, got[i], want)
				}
			}
		}
	}
}

func TestAHubsRingIsEstimated(t *testing.T) {
	const leaves = 3 * ringArcs
	lists := make([][]uint32, leaves+1)
	for leaf := range uint32(leaves) {
		lists[leaves], lists[leaf] = append(lists[leaves], leaf), []uint32{leaves}
	}
	a := matrix(lists)
	s := surveyor{a: a, degrees: a.RowSums(), bins: binsOf(a.RowSums()), seenFrom: make([]uint32, leaves+1)}
	if got := s.profile(1, 2)[2]; !slices.Equal(got, ring{{1, leaves}}) || len(s.outer) > ringArcs {
		t.Errorf("the ring is %v, from %d vertices", got, len(s.outer))
	}
}
