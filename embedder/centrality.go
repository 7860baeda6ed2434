package embedder

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/linalg"
)

// The centralities that [Status] computes. Both count weights, and the edges that arrive at a node.
const (
	PageRank = "pagerank"
	Degree   = "degree"
)

// centralities returns the named centrality of each vertex, or NaN if it has none.
func centralities(ctx context.Context, j *job, a linalg.Sparse, name string) ([]float64, error) {
	switch name {
	case PageRank:
		return pageRank(ctx, j.team(), a)
	case Degree:
		return a.Transposed().RowSums(), nil
	}
	return j.graph.Numbers(name)
}

// pageRank returns a multiple of PageRank. What dead ends would hand out evenly only scales it, and is left out.
func pageRank(ctx context.Context, team linalg.Team, a linalg.Sparse) ([]float64, error) {
	const damping, iterations = 0.85, 70 // which leave an error of 10⁻⁵
	arriving := transitions(a).Transposed()
	ranks, next := make([]float64, a.Rows()), make([]float64, a.Rows())
	for vertex := range ranks {
		ranks[vertex] = 1
	}
	for i := 0; i < iterations && ctx.Err() == nil; i++ {
		team.EachRow(len(ranks), func(vertex int) {
			sources, shares := arriving.Row(vertex)
			sum := 0.0
			for k, source := range sources {
				sum += float64(shares[k]) * ranks[source]
			}
			next[vertex] = 1 - damping + damping*sum
		})
		ranks, next = next, ranks
	}
	for vertex, rank := range ranks { // Rounding errors should not order nodes that tie.
		ranks[vertex] = math.Float64frombits(math.Float64bits(rank) &^ (1<<32 - 1))
	}
	return ranks, ctx.Err()
}
