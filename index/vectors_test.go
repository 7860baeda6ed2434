package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestSmallSearchesMatchBruteForce(t *testing.T) {
	for _, metric := range metrics {
		for _, dim := range []int{1, 2, 17, 130, 4096} {
			t.Run(fmt.Sprint(metric, dim), func(t *testing.T) {
				vectors, byNode := clustered(1, 150, dim, 5, 0.5), map[uint32][]float32{}
				clear(vectors[0])
				for k := range dim {
					vectors[1][k], vectors[2][k] = vectors[1][k]*1e25, vectors[2][k]*1e-25
				}
				for node, vector := range vectors {
					byNode[uint32(node)] = vector
				}
				f := newFixture(t, metric, vectors)
				for _, query := range append(clustered(2, 5, dim, 7, 1), vectors[0], vectors[2]) {
					for _, k := range []int{1, 10, 200} {
						want := bruteForce(metric, byNode, query, k)
						sameScores(t, f.search(Query{Vector: query, K: k, Exact: true}), want)
						sameScores(t, f.search(Query{Vector: query, K: k}), want)
					}
				}
			})
		}
	}
}

func TestDefaultRecall(t *testing.T) {
	scaled := func(vectors [][]float32, factor func(i, k int) float64) [][]float32 {
		for i, vector := range vectors {
			for k := range vector {
				vector[k] *= float32(factor(i, k))
			}
		}
		return vectors
	}
	const count, queries = 6000, 200
	for name, vectors := range map[string][][]float32{
		"clusters":       clustered(1, count+queries, 32, 100, 0.5),
		"tiny clusters":  clustered(1, count+queries, 64, 1500, 0.1),
		"noise":          clustered(1, count+queries, 256, 1, 5),
		"a plane":        clustered(1, count+queries, 2, 3, 1),
		"far from zero":  clustered(1, count+queries, 24, 1, 0.02),
		"varied lengths": scaled(clustered(1, count+queries, 32, 50, 1), func(i, _ int) float64 { return math.Exp(float64(i%7) / 2) }),
		"one huge axis":  scaled(clustered(1, count+queries, 16, 50, 1), func(_, k int) float64 { return float64(1 + 300*(1-min(k, 1))) }),
	} {
		for _, metric := range metrics {
			t.Run(name+"/"+string(metric), func(t *testing.T) {
				if recall := newFixture(t, metric, vectors[:count]).recall(topTen(vectors[count:])); recall < 0.99 {
					t.Errorf("recall is %.3f", recall)
				}
			})
		}
	}
}

func TestRecallOfForeignQueries(t *testing.T) {
	const count, dim = 20_000, 32
	vectors := clustered(1, count, dim, 1000, 0.25)
	means := topTen(clustered(2, 200, dim, 1000, 0.25))
	for i := range means {
		for k, x := range vectors[300+3*i] {
			means[i].Vector[k], means[i].Foreign = (means[i].Vector[k]+x)/2, true
		}
	}
	for _, metric := range metrics {
		f := newFixture(t, metric, vectors)
		for name, queries := range map[string][]Query{"means": means, "noise": topTen(clustered(3, 200, dim, 1, 1))} {
			if recall := f.recall(queries); recall < 0.99 {
				t.Errorf("%s, %s: recall is %.3f", metric, name, recall)
			}
		}
	}
}

func TestMeansNeedNotBeAnnounced(t *testing.T) {
	const count, dim = 20_000, 32
	vectors := clustered(1, count, dim, 500, 0.45)
	means := clustered(2, 300, dim, 500, 0.45)
	for i, mean := range means {
		f32.Add(mean, mean, vectors[300+7*i])
	}
	f := newFixture(t, kv.Cosine, append(vectors, means[:150]...))
	stored := topTen(means[:150])
	for i := range stored {
		testgraph.Equal(t, "the nearest to a stored mean", f.search(stored[i])[0].Node, uint32(count+i))
		stored[i].Except = []uint32{uint32(count + i)}
	}
	for name, queries := range map[string][]Query{"stored": stored, "new": topTen(means[150:])} {
		if recall := f.recall(queries); recall < 0.99 {
			t.Errorf("%s means: recall is %.3f", name, recall)
		}
	}
}

func TestFiltersLoseNothing(t *testing.T) {
	const count, centers = 30_000, 100
	f, queries := newFixture(t, kv.Cosine, clustered(1, count, 24, centers, 0.6)), topTen(clustered(2, 50, 24, 1, 0.6))
	f.view(func(v *Vectors) { testgraph.Equal(t, "it has a graph", v.base.Effort > 0, true) })
	for name, matches := range map[string]func(node int) bool{
		"two":           func(node int) bool { return node == 77 || node == 20_001 },
		"1% far away":   func(node int) bool { return node%centers == 1 },
		"50% far away":  func(node int) bool { return node%centers >= 50 },
		"99% far away":  func(node int) bool { return node%centers != 0 },
		"10% scattered": func(node int) bool { return node/centers%10 == 0 },
		"60% scattered": func(node int) bool { return node/centers%10 < 6 },
	} {
		among := roaring.New()
		for node := range count {
			if matches(node) {
				among.AddInt(node)
			}
		}
		for i := range queries {
			queries[i].Among = among
		}
		if recall := f.recall(queries); recall < 0.99 {
			t.Errorf("%s: recall is %.3f", name, recall)
		}
		for _, match := range f.search(queries[0]) {
			testgraph.Equal(t, name+": a result matches", matches(int(match.Node)), true)
		}
	}
}

func TestIdenticalVectors(t *testing.T) {
	same := []float32{1, 2, 3, 4}
	f := newFixture(t, kv.Euclidean, append(slices.Repeat([][]float32{same}, 5000), clustered(1, 30_000, 4, 10, 1)...))
	for _, k := range []int{10, 500} {
		found := f.search(Query{Vector: same, K: k})
		testgraph.Equal(t, "results, and the last one's distance", []any{len(found), found[k-1].Score}, []any{k, float32(0)})
	}
}

func TestSurvivorsAreFound(t *testing.T) {
	vectors := clustered(1, 4000, 8, 20, 0.5)
	f := newFixture(t, kv.Euclidean, vectors)
	deleteIf := func(doomed func(node int) bool) {
		f.update(func(tx *kv.Tx) {
			for node := range vectors {
				if doomed(node) {
					testgraph.Must(t, tx.DeleteNode(strconv.Itoa(node)))
				}
			}
		})
	}
	deleteIf(func(node int) bool { return node%41 != 0 })
	for node := 0; node < len(vectors); node += 41 {
		found := f.search(Query{Vector: vectors[node], K: 10})
		testgraph.Equal(t, "results, and the first", []any{len(found), found[0].Node}, []any{10, uint32(node)})
	}
	deleteIf(func(node int) bool { return node%41 == 0 })
	testgraph.Equal(t, "results among no nodes", len(f.search(Query{Vector: vectors[0], K: 10})), 0)
	f.build()
	f.update(func(tx *kv.Tx) {
		testgraph.Must(t, tx.AddNode(kv.Node{ID: "new", Props: kv.Props{property: vectors[0]}}))
	})
	testgraph.Equal(t, "results", f.search(Query{Vector: vectors[0], K: 10}), []Match{{4000, 0}})
}

func TestRecallHoldsAfterReplacingHalf(t *testing.T) {
	const count = 8000
	f, fresh := newFixture(t, kv.Cosine, clustered(1, count, 24, 40, 0.6)), clustered(2, count/2, 24, 80, 0.6)
	f.update(func(tx *kv.Tx) {
		for i, node := range rand.New(rand.NewPCG(1, 1)).Perm(count)[:count/2] {
			testgraph.Must(t, tx.SetProps(strconv.Itoa(node), kv.Props{property: fresh[i]}))
		}
	})
	for _, journal := range []int{count / 2, 0} {
		f.view(func(v *Vectors) {
			testgraph.Equal(t, "changes since the build", len(v.stored.Journal), journal)
			testgraph.Must(t, Check(t.Context(), v.snapshot))
		})
		if recall := f.recall(topTen(clustered(3, 200, 24, 80, 0.6))); recall < 0.99 {
			t.Errorf("with %d changes, recall is %.3f", journal, recall)
		}
		testgraph.Must(t, Refresh(t.Context(), f.db, Work{}))
	}
}

func TestCheckFindsAnIndexOfOtherData(t *testing.T) {
	f := newFixture(t, kv.Cosine, clustered(1, 100, 8, 5, 0.5))
	testgraph.Must(t, f.db.Draft(t.Context(), property, func(d *kv.Draft) error {
		vectors, err := d.Vectors(t.Context(), property)
		testgraph.Must(t, err)
		vectors.Row(42)[3]++
		return d.SetIndex(VectorBuilder(t.Context(), Work{}, kv.Cosine, vectors))
	}))
	testgraph.Fails(t, f.db.View(func(s *kv.Snapshot) error { return Check(t.Context(), s) }), kv.ErrCorrupt, "number 42")
}
