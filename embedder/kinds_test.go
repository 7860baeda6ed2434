package embedder

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const tribes = 4

// A kind is a method with a graph of its kind, in which nodes of one tribe belong together.
type kind struct {
	method Method
	open   func(testing.TB) *kv.DB
	// from and to go before a number in the ids of an edge's ends.
	from, to string
}

var kinds = []kind{
	{Bipartite{Dim: 16}, func(tb testing.TB) *kv.DB { return testgraph.Open(tb, nil, testgraph.Shop(tribes, 120, 6)) }, "u", "i"},
	{Signed{Dim: 16, Samples: 150}, func(tb testing.TB) *kv.DB { return testgraph.Open(tb, nil, testgraph.Factions(tribes, 50, 8)) }, "", ""},
	{Hypergraph{Dim: 16, Samples: 150, Diffusion: new(16.0)}, func(tb testing.TB) *kv.DB {
		db := testgraph.Open(tb, nil, nil)
		testgraph.AddHyperedges(tb, db, append(testgraph.Teams(tribes, 40, 240, 4), testgraph.Teams(tribes, 40, 8, 30)...))
		return db
	}, "", ""},
}

func pair(from, to string) Link { return Link{Nodes: []string{from, to}} }

// pairs returns links from one node to the first twenty.
func (k kind) pairs(from string) (links []Link) {
	for number := range 20 {
		if to := k.to + strconv.Itoa(number); to != from {
			links = append(links, pair(from, to))
		}
	}
	return links
}

func scoresOf(tb testing.TB, db *kv.DB, links ...Link) (values []float32) {
	tb.Helper()
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error {
		scorer, err := OpenScorer(s, index.NewCache(1<<20), property)
		testgraph.Must(tb, err)
		scores, err := scorer.Score(tb.Context(), 2, links)
		for _, score := range scores {
			testgraph.Must(tb, score.Missing)
			values = append(values, score.Value)
		}
		return err
	}))
	return values
}

// checkTribesComeFirst wants nine in ten links within a tribe to outscore one between tribes.
func checkTribesComeFirst(t *testing.T, db *kv.DB, links []Link) {
	t.Helper()
	within := func(link Link) bool {
		return !slices.ContainsFunc(link.Nodes, func(id string) bool { return testgraph.Group(id, tribes) != testgraph.Group(link.Nodes[0], tribes) })
	}
	scores, right, all := scoresOf(t, db, links...), 0, 0
	for i := range links {
		for k := range links {
			if within(links[i]) && !within(links[k]) {
				if all++; scores[i] > scores[k] {
					right++
				}
			}
		}
	}
	if all == 0 || 10*right < 9*all {
		t.Errorf("%d of %d links within a tribe outscore one between tribes", right, all)
	}
}

func TestEachKindsModel(t *testing.T) {
	for _, k := range kinds {
		t.Run(k.method.Name(), func(t *testing.T) {
			db := k.open(t)
			report, err := Embed(t.Context(), db, walkers.Resources{Threads: 1}, property, k.method, Seed(1), NoIndex())
			testgraph.Must(t, err)
			links := slices.Concat(k.pairs(k.from+"21"), k.pairs(k.from+"22"), k.pairs(k.from+"23"))
			checkTribesComeFirst(t, db, links)
			if share := purity(stored(t, db), tribes); k.from == "" && share < 0.95 {
				t.Errorf("only %v of the nodes are nearest to one of their tribe", share)
			}

			want := scoresOf(t, db, links...)
			testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
				scorer, _, err := TrainScorer(t.Context(), s, walkers.Resources{Threads: 5}, report.Provenance)
				testgraph.Must(t, err)
				scores, err := scorer.Score(t.Context(), 1, links)
				for i, score := range scores {
					testgraph.Equal(t, "a score of the model trained in memory, on 5 threads", score.Value, want[i])
				}
				return err
			}))

			// Another seed is rotated into the first one's space, which must not disturb its scores.
			report, err = tryEmbed(t, db, nil, Seed(2))
			testgraph.Must(t, err)
			rotated := scoresOf(t, db, links...)
			checkTribesComeFirst(t, db, links)
			testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
				if _, startsFromTheOld := k.method.(Bipartite); startsFromTheOld {
					return checkTastes(t, s)
				}
				scorer, _, err := TrainScorer(t.Context(), s, walkers.Resources{Threads: 2}, report.Provenance)
				testgraph.Must(t, err)
				scores, err := scorer.Score(t.Context(), 1, links)
				for i, score := range scores {
					if math.Abs(float64(score.Value-rotated[i])) > 0.01 {
						t.Fatalf("%v scores %v, but %v when rotated", links[i], score.Value, rotated[i])
					}
				}
				return err
			}))

			addNewcomer(t, db, k)
			embed(t, db, nil, Update())
			checkTribesComeFirst(t, db, k.pairs(k.from+"1001"))
		})
	}
}

// checkTastes wants each bipartite vector to be its taste after the axes of popularity, one of which is 1.
func checkTastes(t *testing.T, s *kv.Snapshot) (err error) {
	t.Helper()
	for side := 0; side < len(tasteSides) && err == nil; side++ {
		err = s.ScanVectors(sideProperty(property, tasteSides[side]), s.NodeSet(), func(node uint32, taste []float32) error {
			vector, err := s.Vector(property, node)
			testgraph.Must(t, err)
			if like := cosine(vector[popularityAxes:], taste[popularityAxes:]); like < 0.9999 || vector[1-side] != 1 || taste[0] != 0 {
				t.Fatalf("the vector %v does not have the taste %v", vector, taste)
			}
			return nil
		})
	}
	return err
}

// addNewcomer adds node 1001, of tribe 1.
func addNewcomer(t *testing.T, db *kv.DB, k kind) {
	t.Helper()
	testgraph.Must(t, db.Update(func(tx *kv.Tx) (err error) {
		for _, number := range []int{21, 25, 29} {
			from, to := k.from+"1001", k.to+strconv.Itoa(number)
			switch k.method.(type) {
			case Hypergraph:
				_, err = tx.AddHyperedge(kv.Hyperedge{Members: []string{from, to, strconv.Itoa(number + tribes)}})
			case Signed:
				_, err = tx.AddEdge(kv.Edge{From: strconv.Itoa(number + 1), To: from, Weight: new(-1.0)})
				testgraph.Must(t, err)
				_, err = tx.AddEdge(kv.Edge{From: from, To: to})
			default:
				_, err = tx.AddEdge(kv.Edge{From: from, To: to})
			}
			testgraph.Must(t, err)
		}
		return nil
	}))
}

func TestBipartiteFindsTheSidesAndKnowsPopularity(t *testing.T) {
	// The second component's edge points the other way, and only its labels tell its sides.
	nodes := []kv.Node{{ID: "lone"}, {ID: "u0", Labels: []string{"User"}}, {ID: "ux", Labels: []string{"User"}}}
	db := testgraph.Open(t, nodes, append(testgraph.Shop(1, 120, 3), kv.Edge{From: "ix", To: "ux"}))
	report, err := tryEmbed(t, db, Bipartite{Dim: 8})
	testgraph.Must(t, err)
	testgraph.Equal(t, "skipped", report.Skipped, []string{"lone"})
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		for i, side := range tasteSides {
			ids, err := s.IDs(s.VectorSet(sideProperty(property, side)))
			if err != nil || len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return id[0] != "ui"[i] }) {
				t.Errorf("the %s side is %v: %v", side, ids, err)
			}
		}
		return nil
	}))
	popular := 0
	for user := range 100 {
		if scores := scoresOf(t, db, pair(fmt.Sprint("u", user), "i1"), pair(fmt.Sprint("u", user), "i24")); scores[0] > scores[1] {
			popular++
		}
	}
	if popular < 80 {
		t.Errorf("only %d of 100 users get the popular item before the rare one", popular)
	}
	vectors := stored(t, db)
	if got, want := scoresOf(t, db, pair("u1", "u2"))[0], cosine(vectors["u1"][popularityAxes:], vectors["u2"][popularityAxes:]); math.Abs(float64(got)-want) > 1e-5 {
		t.Errorf("two users score %v, not their cosine of %v", got, want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = Embed(ctx, db, walkers.Resources{}, property, nil, Seed(5), Progress(func(stage string, _, _ int64) {
		if stage == "training" {
			cancel()
		}
	}))
	testgraph.Fails(t, err, context.Canceled)
	testgraph.Equal(t, "vectors after cancelling", stored(t, db), vectors)
}

func TestSignedTellsRatingFromBeingRated(t *testing.T) {
	// Everybody likes the grump, who likes nobody. The stars are in a property.
	edges := testgraph.Communities(1, 60, 5, 0)
	for number := range 25 {
		edges = append(edges, kv.Edge{From: strconv.Itoa(number), To: "grump", Props: kv.Props{"stars": 2}},
			kv.Edge{From: "grump", To: strconv.Itoa(number + 25), Props: kv.Props{"stars": -2}})
	}
	db := testgraph.Open(t, nil, edges)
	embed(t, db, Signed{Dim: 8, Samples: 50}, Weight("stars"))
	if scores := scoresOf(t, db, pair("55", "grump"), pair("grump", "55")); scores[0] <= 0 || scores[1] >= 0 {
		t.Errorf("the log odds of liking the grump and of being liked by it are %v", scores)
	}
}

func TestAHyperedgesScoreIgnoresOrderAndNoticesOneStranger(t *testing.T) {
	db := kinds[2].open(t)
	embed(t, db, kinds[2].method)
	for _, size := range []int{3, 5, 12} {
		var links []Link
		for first := range 8 {
			var members []string
			for i := range size {
				members = append(members, strconv.Itoa(first+i*tribes))
			}
			backward := slices.Clone(members)
			slices.Reverse(backward)
			scores := scoresOf(t, db, Link{Nodes: members}, Link{Nodes: backward})
			testgraph.Equal(t, "the score in another order", scores[1], scores[0])
			backward[0] = strconv.Itoa(first + 101)
			links = append(links, Link{Nodes: members}, Link{Nodes: backward})
		}
		checkTribesComeFirst(t, db, links)
	}
}

func TestTheJointHypergraphLearnsAndSurvivesARotation(t *testing.T) {
	db := kinds[2].open(t)
	var links []Link
	for first := range 8 {
		for _, third := range []int{first + 2*tribes, first + 101} {
			links = append(links, Link{Nodes: []string{strconv.Itoa(first), strconv.Itoa(first + tribes), strconv.Itoa(third)}})
		}
	}
	embed(t, db, Hypergraph{Dim: 16, Samples: 20, Diffusion: new(1.0)})
	embed(t, db, Hypergraph{Samples: 150, Eta: new(1.0)})
	rotated := scoresOf(t, db, links...)
	embed(t, db, nil, Fresh())
	lead := 0.0
	for i, score := range scoresOf(t, db, links...) {
		if lead += float64(score) * float64(1-2*(i%2)) / 8; math.Abs(float64(score-rotated[i])) > 0.01 {
			t.Errorf("link %d scores %v, and %v when rotated", i, score, rotated[i])
		}
	}
	if lead < 1 {
		t.Errorf("links within a tribe lead the others by only %v in log odds", lead)
	}
}

func TestKindsRefuse(t *testing.T) {
	db := testgraph.Open(t, nil, append(testgraph.Edges("a>b b>c c>a"), kv.Edge{From: "x", To: "x", Type: "SELF"}))
	for _, refused := range []struct {
		method Method
		option Option
		words  string
	}{
		{Bipartite{}, Seed(0), `"b" and "c" are linked`},
		{Bipartite{Dim: 3}, Seed(0), "at least 4 dimensions"},
		{Bipartite{}, Direction(kv.Out), "no direction"},
		{Signed{}, Direction(kv.Out), "no direction"},
		{Signed{}, Weight("strs"), `no selected edge has the property "strs"`},
		{Signed{}, Types("SELF"), "self-loops"},
		{Hypergraph{}, Types("SELF"), "two different"},
	} {
		_, err := tryEmbed(t, db, refused.method, refused.option)
		testgraph.Fails(t, err, kv.ErrInvalid, refused.words)
	}
}

// BenchmarkKinds trains on a million edges, and on ten million. A hyperedge counts as an edge to each member.
func BenchmarkKinds(b *testing.B) {
	for _, millions := range []int{1, 10} {
		groups := 100 * millions
		for _, k := range []kind{
			{method: Bipartite{}, open: func(tb testing.TB) *kv.DB { return testgraph.Open(tb, nil, testgraph.Shop(groups, 1000, 10)) }},
			{method: Signed{}, open: func(tb testing.TB) *kv.DB { return testgraph.Open(tb, nil, testgraph.Factions(groups, 1000, 10)) }},
			{method: Hypergraph{}, open: func(tb testing.TB) *kv.DB {
				db := testgraph.Open(tb, nil, nil)
				testgraph.AddHyperedges(tb, db, testgraph.Teams(10*groups, 100, groups*10_000/3, 4))
				return db
			}},
		} {
			b.Run(fmt.Sprintf("%dM/%s", millions, k.method.Name()), func(b *testing.B) {
				db := k.open(b)
				for b.Loop() {
					_, err := Embed(b.Context(), db, walkers.Resources{Threads: 2, MemoryBytes: 16 << 30}, property, k.method, Replace(), NoIndex())
					testgraph.Must(b, err)
				}
			})
		}
	}
}
