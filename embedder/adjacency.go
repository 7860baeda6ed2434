package embedder

import (
	"context"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
)

// adjacency returns the graph's matrix in units of its mean weight, so that no method depends on the weights' scale.
func (j *job) adjacency(ctx context.Context) (linalg.Sparse, error) {
	const leastWeight = 1e-12 // Its inverse must have a square in float32.
	a, err := j.graph.Matrix(ctx)
	if err != nil {
		return linalg.Sparse{}, err
	}
	mean := 0.0
	for _, weight := range a.Values {
		mean += float64(weight)
	}
	mean /= float64(len(a.Values))
	for i, weight := range a.Values {
		a.Values[i] = float32(max(float64(weight)/mean, leastWeight))
	}
	return a, nil
}

// symmetricAdjacency is adjacency for a method whose model has no directions.
func (j *job) symmetricAdjacency(ctx context.Context, method Method) (linalg.Sparse, error) {
	if j.graph.Directed() {
		return linalg.Sparse{}, refusal.Errorf("%s follows edges both ways, and takes no direction", method.Name())
	}
	return j.adjacency(ctx)
}

// transitions returns a with each row scaled to a sum of 1.
func transitions(a linalg.Sparse) linalg.Sparse {
	sums := a.RowSums()
	return a.Mapped(func(row int, _ uint32, weight float32) float32 { return float32(float64(weight) / sums[row]) })
}

// onAnArc tells for each vertex whether an arc starts or ends there.
func onAnArc(a linalg.Sparse) []bool {
	on := make([]bool, a.Rows())
	for vertex := range on {
		on[vertex] = a.Starts[vertex+1] > a.Starts[vertex]
	}
	for _, vertex := range a.Columns {
		on[vertex] = true
	}
	return on
}
