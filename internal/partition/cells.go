package partition

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// Cells grows at most count cells, from vertices drawn by degree. If there are no more vertices than that, each is a
// cell. A component in which none was drawn joins a cell at random.
func Cells(a linalg.Sparse, count int, r random.Stream) Partition {
	degrees, keys := a.RowSums(), make([]float64, a.Rows())
	var drawn []uint32
	for vertex, degree := range degrees {
		if degree > 0 {
			drawn, keys[vertex] = append(drawn, uint32(vertex)), -math.Log(1-r.Float64())/degree
		}
	}
	slices.SortFunc(drawn, func(a, b uint32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	p := unassigned(a.Rows())
	p.Count = min(count, len(drawn))
	for cell, vertex := range drawn[:p.Count] {
		p.Of[vertex] = uint32(cell)
	}
	volumes, _ := p.Volumes(degrees)
	links := newTally(p.Count)
	join := func(vertex uint32) uint32 { // The cell that sends the vertex the largest share of its edges.
		links.clear()
		links.addRow(a, vertex, p.Of, None)
		best := slices.MaxFunc(links.parts, func(a, b uint32) int { return cmp.Compare(links.sums[a]/volumes[a], links.sums[b]/volumes[b]) })
		volumes[best] += degrees[vertex]
		return best
	}
	p.spread(a, slices.Clone(drawn[:p.Count]), join)
	for _, vertex := range drawn {
		if p.Of[vertex] == None {
			p.Of[vertex], _ = r.Below(uint32(p.Count))
			p.spread(a, []uint32{vertex}, join)
		}
	}
	return p
}

// A tally adds up weights by part.
type tally struct {
	sums  []float64
	parts []uint32 // those whose sums are not zero
}

func newTally(parts int) *tally { return &tally{sums: make([]float64, parts)} }

func (t *tally) clear() {
	for _, part := range t.parts {
		t.sums[part] = 0
	}
	t.parts = t.parts[:0]
}

// addRow adds the edges from a vertex to those that have a part, except one.
func (t *tally) addRow(a linalg.Sparse, vertex uint32, partOf []uint32, except uint32) {
	neighbors, weights := a.Row(int(vertex))
	for i, neighbor := range neighbors {
		if part := partOf[neighbor]; part != None && neighbor != except {
			if t.sums[part] == 0 {
				t.parts = append(t.parts, part)
			}
			t.sums[part] += float64(weights[i])
		}
	}
}
