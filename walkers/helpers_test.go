package walkers

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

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

func withGraph(tb testing.TB, db *kv.DB, selection Selection, resources Resources, use func(*Graph)) {
	tb.Helper()
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error {
		graph, err := Open(tb.Context(), s, selection, resources)
		testgraph.Must(tb, err)
		use(graph)
		return graph.Close()
	}))
}

func withCorpus(tb testing.TB, db *kv.DB, selection Selection, resources Resources, plan Plan, use func(*Corpus)) {
	tb.Helper()
	withGraph(tb, db, selection, resources, func(graph *Graph) {
		corpus, err := graph.Walks(tb.Context(), plan)
		testgraph.Must(tb, err)
		use(corpus)
	})
}

// labelled gives node i the label A, B or C by i%3, and every seventh the label A as well.
func labelled(count int) []kv.Node {
	nodes := make([]kv.Node, count)
	for i := range nodes {
		if nodes[i] = (kv.Node{ID: fmt.Sprint(i), Labels: []string{"ABC"[i%3:][:1]}}); i%7 == 0 && i%3 != 0 {
			nodes[i].Labels = append(nodes[i].Labels, "A")
		}
	}
	return nodes
}

// timed gives each edge one of so many times.
func timed(edges []kv.Edge, times int) []kv.Edge {
	r := rand.New(rand.NewPCG(uint64(times), 9))
	for i := range edges {
		edges[i].Time = time.Unix(int64(r.IntN(times)-times/2), 0)
	}
	return edges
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
