package walkers

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// collect returns all the walks of a plan, as ids.
func collect(t *testing.T, db *kv.DB, selection Selection, resources Resources, plan Plan) (walks [][]string) {
	t.Helper()
	withCorpus(t, db, selection, resources, plan, func(corpus *Corpus) {
		for walk, err := range corpus.All(t.Context()) {
			testgraph.Must(t, err)
			walks = append(walks, walk)
		}
	})
	return walks
}

func withCorpus(tb testing.TB, db *kv.DB, selection Selection, resources Resources, plan Plan, use func(*Corpus)) {
	tb.Helper()
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error {
		graph, err := Open(tb.Context(), s, selection, resources)
		testgraph.Must(tb, err)
		corpus, err := graph.Corpus(plan)
		testgraph.Must(tb, err)
		use(corpus)
		return nil
	}))
}

// randomEdges may repeat an edge or join a node to itself.
func randomEdges(nodes, count int, weighted bool) []kv.Edge {
	r, edges := rand.New(rand.NewPCG(uint64(nodes), 7)), make([]kv.Edge, count)
	for i := range edges {
		edges[i] = kv.Edge{From: fmt.Sprint(r.IntN(nodes)), To: fmt.Sprint(r.IntN(nodes)), Type: fmt.Sprint("T", r.IntN(2))}
		if weighted && r.IntN(4) > 0 {
			edges[i].Weight = new(float64(r.IntN(6)) / 2)
		}
	}
	return edges
}

// simple drops repeats and weights, and keeps self-loops.
func simple(edges []kv.Edge) (kept []kv.Edge) {
	seen := map[[2]string]bool{}
	for _, edge := range edges {
		if ends := [2]string{min(edge.From, edge.To), max(edge.From, edge.To)}; !seen[ends] {
			seen[ends], kept = true, append(kept, kv.Edge{From: edge.From, To: edge.To})
		}
	}
	return kept
}
