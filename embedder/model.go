package embedder

import (
	"context"
	"errors"
	"slices"

	"github.com/tphakala/simd/f32"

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
	stored  []byte   // what else is kept with the vectors, if anything
	groups  []uint32 // each vertex's value of the companion property, for a method that has one
}

// modelOf takes over a matrix with a row for each vertex.
func modelOf(vectors linalg.Dense, learned []bool) *model {
	return &model{dim: vectors.Cols, data: vectors.Data, stride: vectors.Stride, learned: learned}
}

func (m *model) row(vertex uint32) []float32 { return m.data[int(vertex)*m.stride:][:m.dim] }

// spare returns room for as many vectors again: the second half of each stride, if the vectors leave that free.
func (m *model) spare() *model {
	if m.stride < 2*m.dim {
		return modelOf(linalg.NewDense(len(m.learned), m.dim), m.learned)
	}
	return &model{dim: m.dim, data: m.data[m.stride/2:], stride: m.stride, learned: m.learned}
}

// randomize fills the vectors evenly from −size to size.
func (m *model) randomize(ctx context.Context, j *job, size float32) error {
	return j.eachVertex(ctx, func(vertex uint32) {
		linalg.Randomize(m.row(vertex), size, random.New(j.seed, initStream, uint64(vertex)))
	})
}

// smooth twice moves each vector the given share of the way to the weighted mean of its neighbours' vectors, which
// averages away the noise of sampling.
func (m *model) smooth(ctx context.Context, graph *walkers.Graph, share float32) error {
	if share == 0 {
		return nil
	}
	spare := m.spare()
	if err := m.mixInto(ctx, spare, graph, share); err != nil {
		return err
	}
	return spare.mixInto(ctx, m, graph, share)
}

func (m *model) mixInto(ctx context.Context, mixed *model, graph *walkers.Graph, share float32) error {
	return graph.Scan(ctx, func(_ int, vertex uint32, neighbors walkers.Neighborhood) {
		to, total := mixed.row(vertex), 0.0
		for i, neighbor := range neighbors.Vertices {
			if m.learned[neighbor] {
				total += float64(neighbors.Weight(i))
			}
		}
		if total == 0 {
			copy(to, m.row(vertex))
			return
		}
		f32.Scale(to, m.row(vertex), 1-share)
		for i, neighbor := range neighbors.Vertices {
			if m.learned[neighbor] {
				f32.AddScaled(to, share*float32(float64(neighbors.Weight(i))/total), m.row(neighbor))
			}
		}
	})
}

// ErrDiverged is a training run whose vectors have grown without bound, or are all the same. The old embedding stays.
var ErrDiverged = errors.New("training diverged or collapsed; try a lower learning rate")

// maxSquaredLength is far beyond any vector that has converged.
const maxSquaredLength = 1e8

// pack moves the vectors of the learned vertices in keep to the front of the model's memory.
func (m *model) pack(graph *walkers.Graph, keep func(node uint32) bool) (kv.Vectors, error) {
	vectors, distinct := kv.Vectors{Dim: m.dim, Data: m.data[:0]}, false
	for vertex, learned := range m.learned {
		node, row := graph.Node(uint32(vertex)), m.row(uint32(vertex))
		if !learned || !keep(node) {
			continue
		}
		if length := float64(f32.SumOfSquares(row)); !(length < maxSquaredLength) {
			return kv.Vectors{}, ErrDiverged
		} else if length == 0 { // A factorisation can leave a vertex out.
			continue
		}
		distinct = distinct || len(vectors.Nodes) > 0 && !slices.Equal(row, vectors.Row(0))
		vectors.Nodes, vectors.Data = append(vectors.Nodes, node), append(vectors.Data, row...)
		if m.groups != nil {
			vectors.Companion = append(vectors.Companion, int64(m.groups[vertex]))
		}
	}
	if len(vectors.Nodes) > 2 && !distinct || len(vectors.Nodes) == 0 {
		return kv.Vectors{}, ErrDiverged
	}
	return vectors, nil
}
