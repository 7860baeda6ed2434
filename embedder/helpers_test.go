package embedder

import (
	"math"
	"strconv"
	"testing"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const property = "embedding"

func tryEmbed(tb testing.TB, db *kv.DB, method Method, options ...Option) (Report, error) {
	tb.Helper()
	return Embed(tb.Context(), db, walkers.Resources{Threads: 2}, property, method, append(options, NoIndex())...)
}

// embed returns the stored vectors by id.
func embed(tb testing.TB, db *kv.DB, method Method, options ...Option) map[string][]float32 {
	tb.Helper()
	_, err := tryEmbed(tb, db, method, options...)
	testgraph.Must(tb, err)
	return stored(tb, db)
}

func stored(tb testing.TB, db *kv.DB) map[string][]float32 {
	tb.Helper()
	vectors := map[string][]float32{}
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error {
		for node, err := range s.Nodes() {
			testgraph.Must(tb, err)
			if vector, has := node.Props[property].([]float32); has {
				vectors[node.ID] = vector
			}
		}
		return nil
	}))
	return vectors
}

func cosine(a, b []float32) float64 {
	return float64(f32.DotProduct(a, b)) / math.Sqrt(float64(f32.SumOfSquares(a))*float64(f32.SumOfSquares(b)))
}

// nearest returns the id of the other vector that is most like that of id.
func nearest(vectors map[string][]float32, id string) (best string) {
	highest := math.Inf(-1)
	for other, vector := range vectors {
		if score := cosine(vectors[id], vector); other != id && (score > highest || score == highest && other < best) {
			best, highest = other, score
		}
	}
	return best
}

// purity is the share of the nodes of testgraph.Communities whose nearest node is in their group.
func purity(vectors map[string][]float32, groups int) float64 {
	group := func(id string) int {
		number, _ := strconv.Atoi(id)
		return number % groups
	}
	right := 0
	for id := range vectors {
		if group(nearest(vectors, id)) == group(id) {
			right++
		}
	}
	return float64(right) / float64(len(vectors))
}
