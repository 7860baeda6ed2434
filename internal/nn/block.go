package nn

import (
	"math"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// A Graph is the weighted adjacency that layers pass messages along.
type Graph struct {
	// Scale is what the weights have been multiplied by.
	Scale float64

	links   linalg.Sparse
	degrees []float64 // weighted, and with 1 for the self-loop that layers add
	places  []uint32  // by vertex, one more than its place in the block being made
}

// NewGraph takes over an adjacency matrix. Its weights are scaled to a mean of 1, so that the self-loops which layers
// add mean the same in any unit.
func NewGraph(adjacency linalg.Sparse) *Graph {
	strengths, total := adjacency.RowSums(), 0.0
	for _, strength := range strengths {
		total += strength
	}
	return NewPatch(adjacency, strengths, float64(len(adjacency.Values))/max(total, math.SmallestNonzeroFloat32))
}

// NewPatch takes over a part of a graph of the given [Graph.Scale], with each vertex's sum of weights in the whole.
func NewPatch(adjacency linalg.Sparse, strengths []float64, scale float64) *Graph {
	for i, weight := range adjacency.Values {
		adjacency.Values[i] = max(float32(float64(weight)*scale), 1e-30)
	}
	for vertex := range strengths {
		strengths[vertex] = 1 + strengths[vertex]*scale
	}
	return &Graph{Scale: scale, links: adjacency, degrees: strengths, places: make([]uint32, adjacency.Rows())}
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.degrees) }

// A Block is what one layer needs to compute some vertices from their neighbours.
type Block struct {
	// Inputs is the vertices whose values go in, those that come out first. Nil means all, in order.
	Inputs []uint32

	graph     *Graph
	links     linalg.Sparse // from outputs to inputs, each row starting with the vertex itself
	operators map[string]*Operator
}

// Block returns the block for distinct outputs, or for all vertices if outputs is nil. A vertex with more neighbours
// than fanout, unless that is 0, gets a sample of them, weighted up to stand for all.
func (g *Graph) Block(outputs []uint32, fanout int, r *random.Stream) *Block {
	b := &Block{Inputs: slices.Clone(outputs), graph: g, links: linalg.NewSparse(g.Len()), operators: map[string]*Operator{}}
	count, place := g.Len(), func(vertex uint32) uint32 { return vertex }
	if outputs != nil {
		for i, vertex := range outputs {
			g.places[vertex] = uint32(i + 1)
		}
		count, place = len(outputs), func(vertex uint32) uint32 {
			if g.places[vertex] == 0 {
				b.Inputs = append(b.Inputs, vertex)
				g.places[vertex] = uint32(len(b.Inputs))
			}
			return g.places[vertex] - 1
		}
	}
	if most := count * (1 + fanout); fanout > 0 {
		most = min(most, count+len(g.links.Columns))
		b.links.Columns, b.links.Values = make([]uint32, 0, most), make([]float32, 0, most)
	}
	for row := range uint32(count) {
		b.links.Add(row, 1)
		neighbors, weights := g.links.Row(int(b.vertex(row)))
		taken := len(neighbors)
		if fanout > 0 {
			taken = min(taken, fanout)
		}
		for i := range taken {
			from, to := i*len(neighbors)/taken, (i+1)*len(neighbors)/taken // One from each stretch, so that none repeats.
			if to-from > 1 {
				offset, _ := r.Below(uint32(to - from))
				b.links.Add(place(neighbors[from+int(offset)]), weights[from+int(offset)]*float32(to-from))
			} else {
				b.links.Add(place(neighbors[from]), weights[from])
			}
		}
		b.links.EndRow()
	}
	for _, vertex := range b.Inputs {
		g.places[vertex], b.links.Cols = 0, len(b.Inputs)
	}
	return b
}

func (b *Block) vertex(place uint32) uint32 {
	if b.Inputs == nil {
		return place
	}
	return b.Inputs[place]
}

func (b *Block) outputs() int { return b.links.Rows() }

func (b *Block) operator(name string, build func() linalg.Sparse) *Operator {
	if b.operators[name] == nil {
		b.operators[name] = &Operator{Sparse: build()}
	}
	return b.operators[name]
}

// Symmetric is Â: the adjacency with self-loops, divided by the roots of the degrees at both ends.
func (b *Block) Symmetric() *Operator {
	return b.operator("symmetric", func() linalg.Sparse {
		return b.links.Mapped(func(row int, column uint32, weight float32) float32 {
			return weight / float32(math.Sqrt(b.graph.degrees[b.vertex(uint32(row))]*b.graph.degrees[b.vertex(column)]))
		})
	})
}

func averaging(links linalg.Sparse) linalg.Sparse {
	sums := links.RowSums()
	return links.Mapped(func(row int, _ uint32, weight float32) float32 { return float32(float64(weight) / sums[row]) })
}

// meanWithSelf averages over a vertex and its neighbours.
func (b *Block) meanWithSelf() *Operator {
	return b.operator("mean with self", func() linalg.Sparse { return averaging(b.links) })
}

// mean averages over a vertex's neighbours.
func (b *Block) mean() *Operator {
	return b.operator("mean", func() linalg.Sparse {
		others := linalg.NewSparse(b.links.Cols)
		for row := range b.outputs() {
			columns, weights := b.links.Row(row)
			others.AddRow(columns[1:], weights[1:])
			others.EndRow()
		}
		return averaging(others)
	})
}

// sequence picks for each vertex the step-th of a sequence of its neighbours. Sequences are spread over the neighbours,
// and a short one starts late, so that all end together.
func (b *Block) sequence(step, length int) *Operator {
	picks := linalg.NewSparse(b.links.Cols)
	for row := range b.outputs() {
		columns, _ := b.links.Row(row)
		neighbors := columns[1:]
		own := min(length, len(neighbors))
		if at := step - (length - own); at >= 0 {
			picks.Add(neighbors[at*len(neighbors)/own], 1)
		}
		picks.EndRow()
	}
	return &Operator{Sparse: picks}
}
