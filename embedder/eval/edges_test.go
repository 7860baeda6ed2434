package eval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestLinksInsideCommunitiesArePredicted(t *testing.T) {
	db := planted(t, nil)
	rows := run(t, db, Links{}, Options{})
	between(t, rows["deepwalk"], 80, 95)
	between(t, rows["common neighbours"], 70, 95)
	rows = run(t, db, Recommend{Metric: kv.Cosine}, Options{})
	between(t, rows["deepwalk"], 2*rows["popularity"].Scores[0], 30)
}

// In a random graph nothing predicts an edge, except having seen it, its reverse or a parallel one.
func TestHeldOutEdgesDoNotLeak(t *testing.T) {
	edges := testgraph.Communities(1, 400, 4, 1)
	for _, edge := range edges {
		edges = append(edges, kv.Edge{From: edge.To, To: edge.From, Type: "BACK"})
	}
	db := testgraph.Open(t, nil, edges)
	store(t, db, "stored", embedder.DeepWalk{Dim: 32, Length: 20})
	options := Options{Embeddings: []Embedding{{Property: "stored"}, quick}, Features: []string{features.Structure}}
	rows := run(t, db, Links{Types: []string{kv.DefaultType}, Split: Split{Train: 0.8}}, options)
	testgraph.Equal(t, "rows", len(rows), 6)
	for _, row := range rows {
		between(t, row, 35, 57)
	}
	for _, row := range run(t, db, Recommend{Types: []string{kv.DefaultType}}, options) {
		between(t, row, 0, 4)
	}
}

func TestFalsePairsHaveTheLabelsOfTrueOnes(t *testing.T) {
	const users, items = 300, 30
	r := rand.New(rand.NewPCG(7, 7))
	var nodes []kv.Node
	var edges []kv.Edge
	for user := range users {
		nodes = append(nodes, kv.Node{ID: fmt.Sprint("u", user), Labels: []string{"User"}})
		for _, item := range r.Perm(items)[:4] {
			edges = append(edges, kv.Edge{From: fmt.Sprint("u", user), To: fmt.Sprint("i", item)})
		}
	}
	// Against pairs of any two nodes, which are mostly two users, degree would score about 90.
	between(t, run(t, testgraph.Open(t, nodes, edges), Links{}, Options{})["degree"], 15, 55)
}

func TestRecommendOnAGivenSplit(t *testing.T) {
	edges := testgraph.Edges("a>x b>x c>x d>x b>y c>y d>z")
	for part, list := range map[string]string{"test": "a>z d>y", "val": "b>z c>z"} {
		for _, edge := range testgraph.Edges(list) {
			edge.Props = kv.Props{"split": part}
			edges = append(edges, edge)
		}
	}
	// Popularity ranks x, y, z. Without what they have, a gets y and z, and d gets y.
	rows := run(t, testgraph.Open(t, nil, edges), Recommend{Top: 2}, Options{})
	near(t, "NDCG", rows["popularity"].Scores[0], 100*(1/math.Log2(3)+1)/2, 1e-9)
	near(t, "recall", rows["popularity"].Scores[1], 100, 0)
}
