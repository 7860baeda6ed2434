package eval

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func only(method string, settings map[string]any) Options {
	return Options{Embeddings: []Embedding{{Record: embedder.Provenance{Method: method, Settings: settings}}}}
}

// The future repeats some of a random past, and is otherwise random too. So only memory predicts anything.
func TestLinksByTimeReportNewPairsApart(t *testing.T) {
	edges := testgraph.Communities(1, 400, 5, 1)
	past := len(edges) * 4 / 5
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	edges = append(edges, edges[:len(edges)-past]...)
	for i := range edges {
		edges[i].Time = time.Unix(int64(min(i/past, 1)), 0)
	}
	db := testgraph.Open(t, nil, edges)
	rows := run(t, db, Links{Split: Split{ByTime: true, Train: 0.7}}, Options{})
	between(t, rows["edges in training"], 72, 78)
	between(t, rows["deepwalk"], 62, 80)
	between(t, rows["edges in training "+NewPairs], 50, 50)
	between(t, rows["deepwalk "+NewPairs], 40, 57)

	_, err := tryRun(t, planted(t, nil), Links{Split: Split{ByTime: true}}, Options{})
	testgraph.Fails(t, err, kv.ErrInvalid, "different times")
}

func TestLinksAreReportedByType(t *testing.T) {
	edges := testgraph.Communities(groups, groupSize, 5, 0)
	for _, edge := range testgraph.Communities(1, groups*groupSize, 2, 1) {
		edge.Type = "NOISE"
		edges = append(edges, edge)
	}
	rows := run(t, testgraph.Open(t, nil, edges), Links{Split: Split{Train: 0.7}}, Options{})
	between(t, rows["deepwalk type "+kv.DefaultType], 72, 95)
	between(t, rows["deepwalk type NOISE"], 35, 62)
	between(t, rows["common neighbours type NOISE"], 35, 62)
}

func TestAGivenSplitKeepsOnlyTheCopiesMarkedForTraining(t *testing.T) {
	edges := testgraph.Edges("a>b b>c c>d d>e e>f f>a")
	for _, c := range []struct{ list, part string }{{"a>c b>e", "test"}, {"c>a", "train"}, {"e>b", ""}} {
		for _, edge := range testgraph.Edges(c.list) {
			edge.Props = kv.Props{"split": c.part}
			edges = append(edges, edge)
		}
	}
	rows := run(t, testgraph.Open(t, nil, edges), Links{}, Options{})
	between(t, rows["edges in training"], 75, 75)
	between(t, rows["edges in training "+NewPairs], 50, 50)
}

func TestSignsArePredictedOnlyWhereTheyHaveACause(t *testing.T) {
	signed := func(isFoe func(i, from, to int) bool) *kv.DB {
		var edges []kv.Edge
		for i, edge := range testgraph.Communities(1, 200, 8, 1) {
			from, _ := strconv.Atoi(edge.From)
			to, _ := strconv.Atoi(edge.To)
			if edge.Weight = new(1.0); isFoe(i, from, to) {
				edge.Weight = new(-1.0)
			}
			edges = append(edges, edge, kv.Edge{From: edge.To, To: edge.From, Weight: edge.Weight})
		}
		return testgraph.Open(t, nil, edges)
	}
	options := only("signed", map[string]any{"dim": 16})
	rows := run(t, signed(func(_, from, to int) bool { return from%2 != to%2 }), Signs{}, options)
	between(t, rows["signed"], 85, 100)
	between(t, rows["counting signs"], 38, 62)
	rows = run(t, signed(func(_, from, to int) bool { return from%5 == 0 || to%5 == 0 }), Signs{}, options)
	between(t, rows["counting signs"], 95, 100)
	r := rand.New(rand.NewPCG(2, 2))
	for _, row := range run(t, signed(func(int, int, int) bool { return r.IntN(2) == 0 }), Signs{}, options) {
		between(t, row, 38, 62)
	}
	_, err := tryRun(t, planted(t, nil), Signs{}, Options{})
	testgraph.Fails(t, err, kv.ErrInvalid, "no edge has a negative weight")
}

func TestHyperedgesArePredictedOnlyWhereTheyHaveACause(t *testing.T) {
	teams := func(clubs int) *kv.DB {
		db, r := testgraph.Open(t, nil, nil), rand.New(rand.NewPCG(3, 3))
		_, err := db.Load(t.Context(), kv.LoadOptions{}, func(l *kv.Loader) error {
			for i := range 500 {
				h := kv.Hyperedge{Time: time.Unix(int64(i), 0)}
				for _, member := range r.Perm(200 / clubs)[:3] {
					h.Members = append(h.Members, fmt.Sprint(i%clubs, "-", member))
				}
				_, _ = l.AddHyperedge(h), l.AddHyperedge(h) // Load reports an error. A copy must not give the other away.
			}
			return nil
		})
		testgraph.Must(t, err)
		return db
	}
	options := only("hypergraph", map[string]any{"dim": 16})
	options.Embeddings = append(options.Embeddings, quick)
	rows := run(t, teams(10), Hyperedges{Split: Split{ByTime: true}}, options)
	between(t, rows["hypergraph"], 80, 100)
	between(t, rows["pair counts"], 65, 90)
	between(t, rows["pair counts "+NewPairs], 40, 50)
	rows = run(t, teams(1), Hyperedges{}, options)
	for _, name := range []string{"hypergraph", "deepwalk", "pair counts", "degree"} {
		between(t, rows[name], 40, 60)
	}
}

func TestRecommendAsksTheMethodsOwnModel(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	var edges []kv.Edge
	for user := range 200 {
		for _, item := range r.Perm(15)[:8] {
			edges = append(edges, kv.Edge{From: fmt.Sprint("u", user), To: fmt.Sprint(user%8, "-", item)})
		}
	}
	rows := run(t, testgraph.Open(t, nil, edges), Recommend{}, only("bipartite", map[string]any{"dim": 16, "length": 20}))
	between(t, rows["bipartite"], 35, 70)
	between(t, rows["popularity"], 0, 10)
}
