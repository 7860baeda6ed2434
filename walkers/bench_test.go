package walkers

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func benchmarkSteps(b *testing.B, g *Graph, plan Plan) {
	corpus, err := g.Walks(b.Context(), plan)
	testgraph.Must(b, err)
	var steps int64
	for b.Loop() {
		summary, err := corpus.Summarize(b.Context())
		testgraph.Must(b, err)
		steps += summary.Steps
	}
	b.ReportMetric(float64(steps)/1e6/b.Elapsed().Seconds(), "Msteps/s")
}

func BenchmarkWalks(b *testing.B) {
	star := make([]kv.Edge, 1_000_000)
	for i := range star {
		star[i] = kv.Edge{From: fmt.Sprint(i), To: "hub"}
	}
	for _, graph := range []struct {
		name  string
		edges []kv.Edge
	}{
		{"30k nodes", simple(testgraph.Communities(1000, 30, 5, 0.2))},
		{"300k nodes", simple(testgraph.Communities(10_000, 30, 5, 0.2))},
		{"300k nodes, weighted", randomEdges(300_000, 1_500_000, true)},
		{"star", star},
	} {
		withGraph(b, testgraph.Open(b, nil, graph.edges), Selection{}, Resources{Threads: 2}, func(g *Graph) {
			for _, rule := range []Rule{ByWeight{}, Node2Vec{0.25, 4}, Node2Vec{4, 0.25}} {
				b.Run(fmt.Sprint(graph.name, rule), func(b *testing.B) { benchmarkSteps(b, g, Plan{Rule: rule, Walks: 1}) })
			}
		})
	}
}

// generated returns a graph of skewed degrees, with three labels, two edge types and times. No two edges have the same
// ends, so that it is walked without weights, which is the fastest.
func generated(b *testing.B, nodes, edges int) *kv.DB {
	db, r := testgraph.Open(b, labelled(nodes), nil), rand.New(rand.NewPCG(1, 2))
	_, err := db.Load(b.Context(), kv.LoadOptions{}, func(l *kv.Loader) error {
		names, seen := r.Perm(nodes), make(map[[2]int32]bool, edges)
		for len(seen) < edges {
			x, y := r.Float64(), r.Float64()
			from, to := names[int(x*x*float64(nodes))], names[int(y*y*float64(nodes))]
			if ends := [2]int32{int32(min(from, to)), int32(max(from, to))}; !seen[ends] {
				seen[ends] = true
				edge := kv.Edge{From: strconv.Itoa(from), To: strconv.Itoa(to), Type: []string{"T0", "T1"}[r.IntN(2)], Time: time.Unix(r.Int64N(1e8), 0)}
				if err := l.AddEdge(edge); err != nil {
					return err
				}
			}
		}
		return nil
	})
	testgraph.Must(b, err)
	return db
}

// Each rule should reach a third of the first one's steps.
func BenchmarkRules(b *testing.B) {
	withGraph(b, generated(b, 300_000, 3_000_000), Selection{}, Resources{Threads: 2}, func(g *Graph) {
		for _, rule := range []Rule{ByWeight{}, Metapaths{"A-B-C-B-A"}, PerType{}, Temporal{}, Temporal{Near: true}} {
			b.Run(fmt.Sprintf("%T%[1]v", rule), func(b *testing.B) { benchmarkSteps(b, g, Plan{Rule: rule, Walks: 1}) })
		}
	})
}

// With a quarter of the memory that they would like, walks should keep a fifth of their speed.
func BenchmarkQuarterOfMemory(b *testing.B) {
	db := generated(b, 400_000, 6_000_000)
	var wanted int64
	withGraph(b, db, Selection{}, Resources{}, func(g *Graph) { wanted = g.Memory().Wanted })
	for _, memory := range []int64{wanted, wanted / 4} {
		withGraph(b, db, Selection{}, Resources{Threads: 2, MemoryBytes: memory}, func(g *Graph) {
			for _, rule := range []Rule{ByWeight{}, Node2Vec{Q: 0.5}} {
				b.Run(fmt.Sprintf("%d MiB/%T", memory>>20, rule), func(b *testing.B) { benchmarkSteps(b, g, Plan{Rule: rule, Walks: 1}) })
			}
		})
	}
}
