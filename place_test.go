package cairn_test

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query"
)

func embedded(tb testing.TB, edges []cairn.Edge, method embedder.Method) *cairn.DB {
	tb.Helper()
	db, err := cairn.Open(tb.TempDir(), &cairn.Options{Threads: 2})
	testgraph.Must(tb, err)
	tb.Cleanup(func() { testgraph.Must(tb, db.Close()) })
	_, err = db.Load(tb.Context(), cairn.LoadOptions{}, testgraph.Fill(nil, edges))
	testgraph.Must(tb, err)
	_, err = db.Embed(tb.Context(), "embedding", method)
	testgraph.Must(tb, err)
	return db
}

func join(tb testing.TB, db *cairn.DB, id string, friends ...string) {
	tb.Helper()
	testgraph.Must(tb, db.Update(func(tx *cairn.Tx) error {
		for _, friend := range friends {
			if _, err := tx.AddEdge(cairn.Edge{From: id, To: friend}); err != nil {
				return err
			}
		}
		return tx.Place(tb.Context(), "embedding", id)
	}))
}

func TestANewNodeIsSearchableAtCommit(t *testing.T) {
	db := embedded(t, testgraph.Communities(4, 30, 5, 0.02), embedder.DeepWalk{Dim: 16, Length: 20})
	var guessed []float32
	testgraph.Must(t, db.View(func(s *cairn.Snapshot) (err error) {
		guessed, err = s.VectorFor(t.Context(), "embedding", cairn.Node{ID: "guest"}, testgraph.Edges("guest>1 guest>5")...)
		return err
	}))
	join(t, db, "new", "1", "5")
	hits, err := db.Similar(t.Context(), query.Near(guessed).Top(1))
	testgraph.Must(t, err)
	testgraph.Equal(t, "the nearest to a guest with the same edges", hits[0].ID, "new")
}

// BenchmarkPlace times a commit that adds a node with ten edges and places it.
func BenchmarkPlace(b *testing.B) {
	for _, nodes := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			db, joined := embedded(b, testgraph.Communities(nodes/100, 100, 10, 0.2), embedder.FastRP{}), 0
			friends := make([]string, 10)
			for b.Loop() {
				for i := range friends {
					friends[i] = fmt.Sprint((joined*7919 + i*104_729) % nodes)
				}
				joined++
				join(b, db, fmt.Sprint("new", joined), friends...)
			}
		})
	}
}
