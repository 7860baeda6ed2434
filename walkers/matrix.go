package walkers

import (
	"context"

	"github.com/cairn/cairn/internal/linalg"
)

// Matrix returns the weighted adjacency matrix, with a row and a column for each vertex. It is a copy, and is held
// whole in memory at eight bytes an arc.
func (g *Graph) Matrix(ctx context.Context) (linalg.Sparse, error) {
	m := linalg.Sparse{Cols: g.Len(), Starts: make([]int, g.Len()+1), Columns: make([]uint32, g.arcs), Values: make([]float32, g.arcs)}
	for vertex, degree := range g.degrees {
		m.Starts[vertex+1] = m.Starts[vertex] + int(degree)
	}
	return m, g.Scan(ctx, func(_ int, vertex uint32, neighbors Neighborhood) {
		columns, values := m.Row(int(vertex))
		for i := range copy(columns, neighbors.Vertices) {
			values[i] = neighbors.Weight(i)
		}
	})
}
