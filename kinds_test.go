package cairn_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query"
)

const tribes = 4

func trainedBy(t *testing.T, method embedder.Method, db *cairn.DB) *cairn.DB {
	t.Helper()
	_, err := db.Embed(t.Context(), "embedding", method)
	testgraph.Must(t, err)
	return db
}

func hitsOf(t *testing.T, db *cairn.DB, search query.Search) []query.Hit {
	t.Helper()
	hits, err := db.Similar(t.Context(), search)
	testgraph.Must(t, err)
	return hits
}

// wantTribe wants the hits to be five nodes of tribe 1, with ids that start with prefix.
func wantTribe(t *testing.T, what string, hits []query.Hit, prefix string) {
	t.Helper()
	stray := func(hit query.Hit) bool {
		return !strings.HasPrefix(hit.ID, prefix) || testgraph.Group(hit.ID, tribes) != 1
	}
	if len(hits) != 5 || slices.ContainsFunc(hits, stray) {
		t.Errorf("%s: %v", what, hits)
	}
}

// bestByScore is the reference for a search: the five candidates that score highest beside the given nodes.
func bestByScore(t *testing.T, db *cairn.DB, with, candidates []string) (best []query.Hit) {
	t.Helper()
	for _, id := range candidates {
		scores, err := db.Score(t.Context(), "embedding", cairn.Link{Nodes: append(slices.Clone(with), id)})
		if testgraph.Must(t, err); scores[0].Missing == nil && !slices.Contains(with, id) {
			best = append(best, query.Hit{ID: id, Score: scores[0].Value})
		}
	}
	slices.SortStableFunc(best, func(a, b query.Hit) int { return cmp.Compare(b.Score, a.Score) })
	return best[:5]
}

func numbered(prefix string, count int) (ids []string) {
	for number := range count {
		ids = append(ids, prefix+strconv.Itoa(number))
	}
	return ids
}

func labelled(label string, ids []string) (nodes []cairn.Node) {
	for _, id := range ids {
		nodes = append(nodes, cairn.Node{ID: id, Labels: []string{label}})
	}
	return nodes
}

func TestSearchingTwoSides(t *testing.T) {
	users, items, edges := numbered("u", tribes*80), numbered("i", tribes*20), testgraph.Shop(tribes, 80, 6)
	unowned := slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		return slices.ContainsFunc(edges, func(e cairn.Edge) bool { return e.From == "u1" && e.To == item })
	})
	for _, nodes := range [][]cairn.Node{nil, append(labelled("User", users), labelled("Item", items)...)} {
		db := trainedBy(t, embedder.Bipartite{Dim: 16}, open(t, nodes, edges))
		wantTribe(t, "users like a user", hitsOf(t, db, query.Like("u1").Top(5)), "u")
		wantTribe(t, "items like an item", hitsOf(t, db, query.Like("i1").Top(5)), "i")
		wantTribe(t, "users for an item", hitsOf(t, db, query.For("i1").Top(5)), "u")
		want := bestByScore(t, db, []string{"u1"}, unowned)
		wantTribe(t, "items for a user", want, "i")
		testgraph.Equal(t, "items for a user", hitsOf(t, db, query.For("u1").Top(5)), want)
		if nodes != nil {
			testgraph.Equal(t, "items by their label", hitsOf(t, db, query.Like("u1").Labels("Item").Unlinked().Top(5)), want)
		}

		// The targets of one batch can be on either side.
		testgraph.Must(t, db.View(func(s *cairn.Snapshot) error {
			for _, start := range []func(...string) query.Search{query.Like, query.For} {
				testgraph.Must(t, s.SimilarEach(t.Context(), start(), query.EveryNode(s.Snapshot, "embedding"), func(target query.Target, hits []query.Hit) error {
					testgraph.Equal(t, "the batch's hits for "+target.ID, hits, hitsOf(t, db, start(target.ID)))
					return nil
				}))
			}
			return nil
		}))
		testgraph.Must(t, db.Update(func(tx *cairn.Tx) error { return tx.DeleteNode(want[0].ID) }))
		testgraph.Equal(t, "items after deleting the best", hitsOf(t, db, query.For("u1").Top(4)), want[1:])
	}
}

func TestSearchPutsFriendsBeforeFoes(t *testing.T) {
	edges := testgraph.Factions(tribes, 30, 10)
	db := trainedBy(t, embedder.Signed{Dim: 16, Samples: 150}, open(t, nil, edges))
	for _, id := range numbered("", 20) {
		hits := hitsOf(t, db, query.Like(id).Top(1000))
		var signs string
		for _, hit := range hits {
			if at := slices.IndexFunc(edges, func(e cairn.Edge) bool { return e.From == id && e.To == hit.ID }); at >= 0 {
				signs += map[bool]string{true: "+", false: "-"}[edges[at].Weight == nil]
			}
		}
		if !strings.HasPrefix(signs, "+") || strings.Contains(signs, "-+") {
			t.Errorf("the neighbours of %s come as %s", id, signs)
		}
	}
	wantTribe(t, "new friends", hitsOf(t, db, query.For("1").Top(5)), "")
}

func TestCompletingAHyperedge(t *testing.T) {
	users, places, deeds := numbered("u", tribes*20), numbered("p", tribes*8), numbered("d", tribes*8)
	db := open(t, slices.Concat(labelled("User", users), labelled("Place", places), labelled("Deed", deeds)), nil)
	_, err := db.Load(t.Context(), cairn.LoadOptions{}, func(l *cairn.Loader) error {
		for i := range 600 {
			in := func(ids []string, step int) string { return ids[i%tribes+tribes*(i/tribes*step%23%(len(ids)/tribes))] }
			testgraph.Must(t, l.AddHyperedge(cairn.Hyperedge{Members: []string{users[i%len(users)], in(places, 5), in(deeds, 7)}}))
		}
		return nil
	})
	testgraph.Must(t, err)
	trainedBy(t, embedder.Hypergraph{Dim: 16, Samples: 100, Diffusion: new(16.0)}, db)

	// No hyperedge has two users or two places, so a deed is wanted.
	search, want := query.Completing("u1", "p5").Top(5), bestByScore(t, db, []string{"u1", "p5"}, deeds)
	wantTribe(t, "deeds", want, "d")
	testgraph.Equal(t, "deeds", hitsOf(t, db, search), want)
	testgraph.Equal(t, "deeds under a condition", hitsOf(t, db, search.Top(4).Where("toLower(n.id) <> $id", query.Params{"id": want[0].ID})), want[1:])
	testgraph.Equal(t, "deeds above a threshold", hitsOf(t, db, search.Threshold(float64(want[2].Score))), want[:3])
	testgraph.Equal(t, "any node, from a shortlist of 100", hitsOf(t, db, search.Labels().Effort(0.01)), hitsOf(t, db, search.Labels().Exact()))
	testgraph.Equal(t, "places, if asked for", hitsOf(t, db, search.Labels("Place")), bestByScore(t, db, []string{"u1", "p5"}, places))
}

func TestQuestionsOfAPlainEmbedding(t *testing.T) {
	var nodes []cairn.Node
	for id, x := range map[string]float32{"User:1": 0, "User:2": 1, "Book:1": 2, "Book:2": 3, "Book:3": 7} {
		nodes = append(nodes, cairn.Node{ID: id, Labels: []string{id[:1]}, Props: cairn.Props{"embedding": []float32{1, x}}})
	}
	db := open(t, nodes, testgraph.Edges("User:1>Book:1 User:1>bare"))
	testgraph.Equal(t, "recommendations", hitsOf(t, db, query.For("User:1"))[0].ID, "Book:2")

	scores, err := db.Score(t.Context(), "embedding", cairn.Pair("User:1", "User:2"), cairn.Pair("User:1", "nobody"), cairn.Pair("bare", "User:1"))
	testgraph.Must(t, err)
	testgraph.Equal(t, "the cosine", fmt.Sprintf("%.4f %v", scores[0].Value, scores[0].Missing), "0.7071 <nil>")
	testgraph.Fails(t, scores[1].Missing, cairn.ErrNoNode, "nobody")
	testgraph.Fails(t, scores[2].Missing, cairn.ErrNoVector, "bare")
	_, err = db.Score(t.Context(), "embedding", cairn.Link{Nodes: []string{"User:1"}})
	testgraph.Fails(t, err, cairn.ErrInvalid, "from 2 to")

	_, err = db.Similar(t.Context(), query.Like("1"))
	testgraph.Fails(t, err, cairn.ErrNoNode, `did you mean "Book:1" or "User:1"?`)
	for words, search := range map[string]query.Search{
		"multiplex":        query.Like("User:1").ByType("T"),
		"from nodes":       query.Near([]float32{1, 1}).ByType("T"),
		"without disliked": query.Completing("User:1").Unlike("User:2"),
	} {
		_, err = db.Similar(t.Context(), search)
		testgraph.Fails(t, err, cairn.ErrInvalid, words)
	}
}
