package embedder

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// plainMethods returns the methods that take any graph. The others have tests of their own.
func plainMethods() []Method {
	return slices.DeleteFunc(Methods(), func(m Method) bool {
		return slices.Contains([]string{"bipartite", "metapath2vec", "temporal"}, m.Name())
	})
}

// quick returns every plain method at a size that suits tests.
func quick(t *testing.T) (all []Method) {
	t.Helper()
	for _, method := range plainMethods() {
		small, err := overlay(method, map[string]any{"dim": 16, "walks": 2, "length": 20, "q": 0.5, "samples": 100, "iterations": 5})
		testgraph.Must(t, err)
		all = append(all, small)
	}
	return all
}

func TestOneSeedGivesOneResult(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Communities(30, 30, 4, 0.2))
	for _, method := range quick(t) {
		t.Run(method.Name(), func(t *testing.T) {
			run := func(threads int, seed uint64) map[string][]float32 {
				_, err := Embed(t.Context(), db, walkers.Resources{Threads: threads}, property, method, Seed(seed), Replace(), NoIndex())
				testgraph.Must(t, err)
				return stored(t, db)
			}
			want := run(1, 1)
			testgraph.Equal(t, "vectors on 5 threads", run(5, 1), want)
			if reflect.DeepEqual(run(2, 2), want) {
				t.Error("another seed gave the same vectors")
			}
		})
	}
}

func TestNodesWithoutEdgesGetNoVector(t *testing.T) {
	for _, method := range quick(t) {
		t.Run(method.Name(), func(t *testing.T) {
			db := testgraph.Open(t, []kv.Node{{ID: "first"}}, testgraph.Edges("a>b b>c c>a c>d x>y"))
			testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.AddNode(kv.Node{ID: "last"}) }))
			report, err := tryEmbed(t, db, method)
			testgraph.Must(t, err)
			testgraph.Equal(t, "skipped", report.Skipped, []string{"first", "last"})
			testgraph.Equal(t, "vectors", []int{report.Embedded, len(stored(t, db))}, []int{6, 6})
		})
	}
}

func TestCancellingLeavesTheOldEmbedding(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Communities(4, 20, 4, 0.1))
	old := embed(t, db, DeepWalk{Dim: 4, Walks: 1})
	for _, method := range quick(t) {
		for calls := 0; ; calls++ {
			ctx, cancel := context.WithCancel(t.Context())
			left := calls
			_, err := Embed(ctx, db, walkers.Resources{}, property, method, Replace(), Progress(func(string, int64, int64) {
				if left--; left < 0 {
					cancel()
				}
			}))
			if cancel(); left >= 0 {
				testgraph.Must(t, err)
				old = stored(t, db)
				break
			}
			testgraph.Fails(t, err, context.Canceled)
			testgraph.Equal(t, fmt.Sprint(method.Name(), " cancelled at report ", calls), stored(t, db), old)
			calls += calls / 4
		}
	}
}

func TestEmbeddingAgainReusesTheRecord(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Communities(2, 10, 3, 0.1))
	first := embed(t, db, Node2Vec{Q: 0.5, Dim: 8, Smoothing: new(0.0)}, Seed(7), Direction(kv.Out))
	testgraph.Equal(t, "vectors", embed(t, db, nil), first)

	report, err := tryEmbed(t, db, Node2Vec{Dim: 4})
	testgraph.Must(t, err)
	got := []any{report.Settings["q"], report.Settings["dim"], report.Settings["smoothing"], report.Seed, report.Selection.Direction}
	testgraph.Equal(t, "settings", got, []any{0.5, 4.0, 0.0, uint64(7), kv.Out})

	_, err = tryEmbed(t, db, DeepWalk{})
	testgraph.Fails(t, err, kv.ErrInvalid, "made by node2vec")
	report, err = tryEmbed(t, db, DeepWalk{}, Replace())
	testgraph.Must(t, err)
	testgraph.Equal(t, "dimensions after replacing", report.Settings["dim"], any(128.0))
}

func TestRefusals(t *testing.T) {
	nodes := []kv.Node{{ID: "a", Labels: []string{"L"}, Props: kv.Props{"name": "A", "own": []float32{1}}}}
	db := testgraph.Open(t, nodes, testgraph.Communities(2, 10, 3, 0.1))
	for words, name := range map[string]string{"not vectors": "name", "stored, not trained": "own"} {
		_, err := Embed(t.Context(), db, walkers.Resources{}, name, nil)
		testgraph.Fails(t, err, kv.ErrInvalid, words)
	}
	_, err := tryEmbed(t, db, nil, Labels("L"))
	testgraph.Fails(t, err, kv.ErrInvalid, "no edges")
	_, err = tryEmbed(t, db, &DeepWalk{Dim: -1})
	testgraph.Fails(t, err, kv.ErrInvalid, "dim must be from 2 to 4096")
	_, err = NewMethod("deepwalk", map[string]any{"q": 0.5})
	testgraph.Fails(t, err, kv.ErrInvalid, `deepwalk does not use the setting "q"`)
	_, err = NewMethod("deepwalk", map[string]any{"dim": 2.5})
	testgraph.Fails(t, err, kv.ErrInvalid, "dim must be a whole number")
	_, err = tryEmbed(t, db, DeepWalk{Rate: 10})
	testgraph.Fails(t, err, ErrDiverged)
	testgraph.Equal(t, "vectors", len(stored(t, db)), 0)
}

func BenchmarkMethods(b *testing.B) {
	for _, groups := range []int{100, 1000} {
		db := testgraph.Open(b, nil, testgraph.Communities(groups, 100, 5, 0.2))
		for _, method := range plainMethods() {
			b.Run(fmt.Sprintf("%s/%d nodes", method.Name(), 100*groups), func(b *testing.B) {
				for b.Loop() {
					_, err := tryEmbed(b, db, method, Replace())
					testgraph.Must(b, err)
				}
			})
		}
	}
}
