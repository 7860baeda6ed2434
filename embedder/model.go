package embedder

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A model is what a method learned: a vector for each vertex that it learned anything about.
type model struct {
	dim     int
	data    []float32
	stride  int
	learned []bool
	// A model that is too large for memory has these in place of data.
	file, spareFile *rowFile
	job             *job

	nodes  []uint32  // the node of each row, ascending, if the rows are not the graph's vertices
	stored []byte    // what else is kept with the vectors, if anything
	groups []uint32  // each vertex's value of the companion property, for a method that has one
	metric kv.Metric // empty means the cosine
	sides  []side
	// fixedAxes is how many of the first numbers of a vector have a meaning of their own, and must not be rotated.
	fixedAxes int
	// turn, if set, makes stored right for vectors that have all been multiplied by a rotation, as after a retraining.
	turn func(rotation linalg.Dense) (stored []byte)
}

// A side is a further vector for each vertex, stored as the property "<property>_<name>". Unless it is fixed, a side
// of the main vectors' dimension is rotated with them, so that products between the two stay the same.
type side struct {
	name           string
	rows           *model
	indexed, fixed bool
}

// modelOf takes over a matrix with a row for each vertex.
func modelOf(vectors linalg.Dense, learned []bool) *model {
	return &model{dim: vectors.Cols, data: vectors.Data, stride: vectors.Stride, learned: learned}
}

// row is for a model in memory.
func (m *model) row(vertex uint32) []float32 { return m.data[int(vertex)*m.stride:][:m.dim] }

func (m *model) node(graph *walkers.Graph, row uint32) uint32 {
	if m.nodes != nil {
		return m.nodes[row]
	}
	return graph.Node(row)
}

func (m *model) rowOf(graph *walkers.Graph, node uint32) (row uint32, found bool) {
	if m.nodes != nil {
		at, found := slices.BinarySearch(m.nodes, node)
		return uint32(at), found
	}
	return graph.Vertex(node)
}

// spare returns room for as many vectors again: the second half of each stride, if the vectors leave that free.
func (m *model) spare() *model {
	switch {
	case m.file != nil:
		return &model{dim: m.dim, stride: m.stride, learned: m.learned, file: m.spareFile, job: m.job}
	case m.stride < 2*m.dim:
		return modelOf(linalg.NewDense(len(m.learned), m.dim), m.learned)
	}
	return &model{dim: m.dim, data: m.data[m.stride/2:], stride: m.stride, learned: m.learned}
}

// randomize fills the vectors evenly from −size to size.
func (m *model) randomize(ctx context.Context, j *job, size float32) error {
	return m.edit(ctx, j, func(_ int, b block) error {
		for vertex := b.first; vertex < b.end; vertex++ {
			linalg.Randomize(b.row(vertex), size, random.New(j.seed, initStream, uint64(vertex)))
		}
		return nil
	})
}
