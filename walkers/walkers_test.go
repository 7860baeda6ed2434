package walkers

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func vertexWalks(t *testing.T, corpus *Corpus) (walks [][]uint32) {
	t.Helper()
	testgraph.Must(t, corpus.Stream(t.Context(), func(wave *Wave) error {
		for i := range wave.Len() {
			walks = append(walks, slices.Clone(wave.Walk(i)))
		}
		return nil
	}))
	return walks
}

// distinctWalks returns the different walks of up to three nodes, as text.
func distinctWalks(t *testing.T, db *kv.DB, selection Selection) string {
	t.Helper()
	return distinct(collect(t, db, selection, Resources{}, Plan{Walks: 100, Length: 3}))
}

func distinct(walks [][]string) string {
	var lines []string
	for _, walk := range walks {
		lines = append(lines, strings.Join(walk, ""))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), " ")
}

func TestWalksKeepToRealEdges(t *testing.T) {
	lone := func(id string) []kv.Node { return []kv.Node{{ID: id}} }
	t.Run("a triangle between lone nodes", func(t *testing.T) {
		db := testgraph.Open(t, lone("first"), testgraph.Edges("a>b b>c c>a"))
		testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.AddNode(kv.Node{ID: "last"}) }))
		testgraph.Equal(t, "walks", distinctWalks(t, db, Selection{}), "aba abc aca acb bab bac bca bcb cab cac cba cbc")
	})
	t.Run("a dead end is not padded", func(t *testing.T) {
		db, out := testgraph.Open(t, lone("first"), testgraph.Edges("a>b b>c")), Selection{Direction: kv.Out}
		testgraph.Equal(t, "walks", distinctWalks(t, db, out), "abc bc")
		withCorpus(t, db, out, Resources{}, Plan{Walks: 1, Length: 3}, func(corpus *Corpus) {
			summary, err := corpus.Summarize(t.Context())
			testgraph.Must(t, err)
			testgraph.Equal(t, "summary", summary, Summary{Walks: 2, Steps: 3, DeadEnds: 1, Reached: 0.75})
		})
	})
	t.Run("selections", func(t *testing.T) {
		db := testgraph.Open(t, []kv.Node{{ID: "x"}, {ID: "a", Labels: []string{"L"}}, {ID: "c", Labels: []string{"L"}}}, []kv.Edge{
			{From: "a", To: "b", Type: "T", Props: kv.Props{"stars": 0}},
			{From: "a", To: "c", Weight: new(0.0), Props: kv.Props{"stars": 2}},
		})
		testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.DeleteNode("x") }))
		testgraph.Equal(t, "zero is not followed", distinctWalks(t, db, Selection{}), "aba bab")
		testgraph.Equal(t, "by a property", distinctWalks(t, db, Selection{Weight: "stars"}), "aca cac")
		testgraph.Equal(t, "one label", distinctWalks(t, db, Selection{Labels: []string{"L"}, Weight: Unweighted}), "aca cac")
		testgraph.Equal(t, "one type", distinctWalks(t, db, Selection{Types: []string{"T"}, Weight: Unweighted}), "aba bab")
	})
}

func TestBadSelectionsAreRefused(t *testing.T) {
	db := testgraph.Open(t, nil, []kv.Edge{{From: "a", To: "b", Weight: new(-1.0), Props: kv.Props{"note": "x"}}})
	for words, selection := range map[string]Selection{
		`"a" → "b" has the negative weight -1, which only --method signed`: {},
		`no node has the label "L"`:                 {Labels: []string{"L"}},
		`no edge has the type "T"; there are EDGE`:  {Types: []string{"T"}},
		`no selected edge has the property "stars"`: {Weight: "stars"},
		"not a number": {Weight: "note"},
	} {
		testgraph.Fails(t, db.View(func(s *kv.Snapshot) error {
			_, err := Open(t.Context(), s, selection, Resources{})
			return err
		}), kv.ErrInvalid, words)
	}
}

func TestWalksSeeTheirSnapshotAndStopWhenCancelled(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Edges("a>b"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	withCorpus(t, db, Selection{}, Resources{}, Plan{Walks: MaxWalks, Length: 1000}, func(corpus *Corpus) {
		testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.DeleteNode("b") }))
		var last error
		for walk, err := range corpus.All(ctx) {
			if last = err; err == nil && !slices.Contains(walk, "b") {
				t.Fatal("a walk lacks the node that was deleted after its snapshot")
			}
			cancel()
		}
		testgraph.Fails(t, last, context.Canceled)
	})
}

func TestTextHasTheIDsThemselvesByDefault(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Edges("a>b"))
	withCorpus(t, db, Selection{Direction: kv.Out}, Resources{}, Plan{Walks: 2}, func(c *Corpus) {
		var text strings.Builder
		testgraph.Must(t, c.WriteText(t.Context(), &text, TextLayout{Between: " ", LineEnd: "\n"}))
		testgraph.Equal(t, "text", text.String(), "a b\na b\n")
	})
}
