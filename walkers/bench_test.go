package walkers

import (
	"fmt"
	"testing"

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

// Each rule should reach a third of the first one's steps.
func BenchmarkRules(b *testing.B) {
	withGraph(b, testgraph.Skewed(b, 300_000, 3_000_000), Selection{}, Resources{Threads: 2}, func(g *Graph) {
		for _, rule := range []Rule{ByWeight{}, Metapaths{"A-B-C-B-A"}, PerType{}, Temporal{}, Temporal{Near: true}} {
			b.Run(fmt.Sprintf("%T%[1]v", rule), func(b *testing.B) { benchmarkSteps(b, g, Plan{Rule: rule, Walks: 1}) })
		}
	})
}

// With a quarter of the memory that they would like, walks should keep a fifth of their speed.
func BenchmarkQuarterOfMemory(b *testing.B) {
	db := testgraph.Skewed(b, 400_000, 6_000_000)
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
