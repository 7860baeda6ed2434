package index

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

const property = "v"

var metrics = []kv.Metric{kv.Cosine, kv.Dot, kv.Euclidean}

// A fixture is a database whose node i has the id "i".
type fixture struct {
	testing.TB
	db    *kv.DB
	cache *Cache
}

func newFixture(tb testing.TB, metric kv.Metric, vectors [][]float32) fixture {
	tb.Helper()
	f := loadFixture(tb, metric, vectors)
	f.build()
	return f
}

func loadFixture(tb testing.TB, metric kv.Metric, vectors [][]float32) fixture {
	tb.Helper()
	f := fixture{tb, testgraph.Open(tb, nil, nil), NewCache(1 << 30)}
	_, err := f.db.Load(tb.Context(), kv.LoadOptions{}, func(l *kv.Loader) error {
		testgraph.Must(tb, l.DefineVectors(property, len(vectors[0]), metric))
		for i, vector := range vectors {
			testgraph.Must(tb, l.PutNode(kv.Node{ID: strconv.Itoa(i), Props: kv.Props{property: vector}}))
		}
		return nil
	})
	testgraph.Must(tb, err)
	return f
}

func (f fixture) build() { testgraph.Must(f, Build(f.Context(), f.db, Work{Threads: 2}, property)) }

func (f fixture) update(write func(*kv.Tx)) {
	testgraph.Must(f, f.db.Update(func(tx *kv.Tx) error { write(tx); return nil }))
}

func (f fixture) view(read func(*Vectors)) {
	testgraph.Must(f, f.db.View(func(s *kv.Snapshot) error {
		v, err := f.cache.Vectors(s, property)
		if err == nil {
			read(v)
		}
		return err
	}))
}

func (f fixture) search(q Query) (found []Match) {
	f.view(func(v *Vectors) {
		var err error
		found, err = v.Search(f.Context(), q)
		testgraph.Must(f, err)
	})
	return found
}

// recall returns the share of the exact answers that the index finds. A tie with the last counts.
func (f fixture) recall(queries []Query) float64 {
	found, wanted := 0, 0
	f.view(func(v *Vectors) {
		exact, truths := slices.Clone(queries), make([][]Match, len(queries))
		for i := range exact {
			exact[i].Exact = true
		}
		testgraph.Must(f, v.SearchAll(f.Context(), 2, exact, func(i int, truth []Match) error { truths[i] = truth; return nil }))
		testgraph.Must(f, v.SearchAll(f.Context(), 1, queries, func(i int, matches []Match) error {
			truth := truths[i]
			testgraph.Equal(f, "number of matches", len(matches), len(truth))
			wanted += len(truth)
			for _, match := range matches {
				if Closeness(v.info.Metric, match.Score) >= Closeness(v.info.Metric, truth[len(truth)-1].Score) {
					found++
				}
			}
			return nil
		}))
	})
	return float64(found) / float64(wanted)
}

func topTen(vectors [][]float32) (queries []Query) {
	for _, vector := range vectors {
		queries = append(queries, Query{Vector: vector, K: 10})
	}
	return queries
}

// clustered draws vectors around the given number of centers. Vector i belongs to center i%centers.
func clustered(seed uint64, count, dim, centers int, spread float64) [][]float32 {
	r, vectors := rand.New(rand.NewPCG(seed, 0)), make([][]float32, count)
	for i := range vectors {
		center := rand.New(rand.NewPCG(uint64(i%centers), 1))
		for range dim {
			vectors[i] = append(vectors[i], float32(center.NormFloat64()+spread*r.NormFloat64()))
		}
	}
	return vectors
}

// bruteForce ranks vectors in float64, with nothing of the package's own.
func bruteForce(metric kv.Metric, vectors map[uint32][]float32, query []float32, k int) (matches []Match) {
	for node, vector := range vectors {
		var dot, aa, bb, gap float64
		for i := range vector {
			a, b := float64(query[i]), float64(vector[i])
			dot, aa, bb, gap = dot+a*b, aa+a*a, bb+b*b, gap+(a-b)*(a-b)
		}
		score := map[kv.Metric]float64{kv.Cosine: dot / cmp.Or(math.Sqrt(aa*bb), 1), kv.Dot: dot, kv.Euclidean: math.Sqrt(gap)}
		matches = append(matches, Match{node, float32(score[metric])})
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	if metric == kv.Euclidean {
		slices.Reverse(matches)
	}
	return matches[:min(k, len(matches))]
}

// sameScores compares scores and not nodes, since rounding may swap two that nearly tie.
func sameScores(tb testing.TB, got, want []Match) {
	tb.Helper()
	near := func(a, b Match) bool {
		return math.Abs(float64(a.Score-b.Score)) <= 1e-4*max(1, math.Abs(float64(b.Score)))
	}
	if !slices.EqualFunc(got, want, near) {
		tb.Fatalf("\n got %v\nwant %v", got, want)
	}
}
