package walkers

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

var everyRule = []Rule{
	ByWeight{}, Node2Vec{0.5, 2}, Node2Vec{1e3, 1e3}, Metapaths{"A-B-C", "A-[T0]-A"}, PerType{}, Temporal{}, Temporal{Near: true},
}

// withHub adds a node that is far larger than the pieces of a small budget.
func withHub(edges []kv.Edge, leaves int) []kv.Edge {
	for leaf := range leaves {
		edges = append(edges, kv.Edge{From: "300", To: fmt.Sprint(leaf), Type: "T1"})
	}
	return edges
}

func TestThreadsAndMemoryDoNotChangeWalks(t *testing.T) {
	const nodes = 2000
	ring := make([]kv.Edge, 4*nodes)
	for i := range ring {
		ring[i] = kv.Edge{From: fmt.Sprint(i / 4), To: fmt.Sprint((i/4 + 1 + i%4*i%4*97 + i%4) % nodes), Type: fmt.Sprint("T", i%2)}
	}
	for name, edges := range map[string][]kv.Edge{"even": ring, "weighted": withHub(randomEdges(nodes, 3*nodes, true), nodes)} {
		db := testgraph.Open(t, append([]kv.Node{{ID: "lone"}}, labelled(nodes)...), timed(edges, 30))
		for i, rule := range everyRule {
			for _, direction := range []kv.Direction{kv.Both, kv.Out} {
				t.Run(fmt.Sprint(name, rule, direction), func(t *testing.T) {
					selection, plan := Selection{Direction: direction}, Plan{Rule: rule, Walks: 1, Length: 5, Seed: 3}
					var want [][]uint32
					withCorpus(t, db, selection, Resources{Threads: 1}, plan, func(corpus *Corpus) {
						want = vertexWalks(t, corpus)
						testgraph.Equal(t, "windows", len(corpus.walked.cache.windows), 1)
						corpus.graph.Release()
						testgraph.Equal(t, "walks after a release", vertexWalks(t, corpus), want)
					})
					memory := []int64{1, 50 << 10}[(i+int(direction))%2]
					withCorpus(t, db, selection, Resources{Threads: 3, MemoryBytes: memory}, plan, func(corpus *Corpus) {
						testgraph.Equal(t, "walks", vertexWalks(t, corpus), want)
						if windows := len(corpus.walked.cache.windows); windows < 5 {
							t.Errorf("there were only %d windows", windows)
						}
					})
				})
			}
		}
	}
}

// Here the windows are large enough to be shown in part, and a flight has several waves.
func TestALimitHoldsAndChangesNoWalk(t *testing.T) {
	db := testgraph.Open(t, nil, randomEdges(10_000, 100_000, true))
	withCorpus(t, db, Selection{}, Resources{Threads: 2}, Plan{Rule: Node2Vec{0.5, 2}, Walks: 2, Length: 10}, func(corpus *Corpus) {
		g, want := corpus.graph, vertexWalks(t, corpus)
		limit := g.Memory().Wanted * 3 / 4
		g.Limit(limit)
		before, peak := liveBytes(), int64(0)
		testgraph.Must(t, corpus.Stream(t.Context(), func(wave *Wave) error {
			peak = max(peak, liveBytes()-before)
			for i := range wave.Len() {
				if !slices.Equal(wave.Walk(i), want[int(wave.First)+i]) {
					t.Fatalf("walk %d differs", int(wave.First)+i)
				}
			}
			return nil
		}))
		if peak > limit {
			t.Errorf("the walks held %d bytes of %d", peak, limit)
		}
	})
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestScansGiveTheSameFromEverySource(t *testing.T) {
	const nodes = 1500
	edges := withHub(randomEdges(nodes, 2*nodes, true), nodes)
	db, weights := testgraph.Open(t, labelled(nodes), edges), newLaw(edges, kv.Both, 1, 1).weights
	check := func(g *Graph) {
		next := uint32(100)
		testgraph.Must(t, g.ScanRange(t.Context(), next, 1400, func(vertex uint32, n Neighborhood) error {
			got := map[string]float64{}
			for i, neighbor := range n.Vertices {
				got[fmt.Sprint(neighbor)] = float64(n.Weight(i))
			}
			for id, weight := range weights[fmt.Sprint(next)] {
				if got[id] != weight || vertex != next || !slices.IsSorted(n.Vertices) {
					t.Fatalf("in place of %d, vertex %d has %v", next, vertex, got)
				}
			}
			next++
			return nil
		}))
		testgraph.Equal(t, "end", next, 1400)
	}
	for _, memory := range []int64{0, 1} {
		withCorpus(t, db, Selection{}, Resources{MemoryBytes: memory}, Plan{Walks: 1, Length: 2}, func(corpus *Corpus) {
			check(corpus.graph)
			vertexWalks(t, corpus)
			check(corpus.graph)
			corpus.graph.Release()
			check(corpus.graph)
		})
	}
}

func TestTooLittleMemoryIsRefusedWithWhatIsNeeded(t *testing.T) {
	withGraph(t, testgraph.Open(t, nil, testgraph.Edges("a>b")), Selection{}, Resources{MemoryBytes: 32 << 20}, func(g *Graph) {
		_, err := g.share(40 << 20)
		testgraph.Fails(t, err, kv.ErrInvalid, "needs 41 MiB", "has 32 MiB")
	})
}
