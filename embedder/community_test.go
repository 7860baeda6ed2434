package embedder

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// storedCommunities returns the nodes by their value of the companion property.
func storedCommunities(t *testing.T, db *kv.DB) map[any][]graph.Node {
	t.Helper()
	found := map[any][]graph.Node{}
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		return s.PropertyValues(property+"_community", s.NodeSet(), func(node uint32, value any) error {
			found[value] = append(found[value], simple.Node(node))
			return nil
		})
	}))
	return found
}

func copyEdges(g graph.WeightedEdgeAdder, a *mat.Dense) {
	for i := range a.RawMatrix().Rows {
		for k, weight := range a.RawRowView(i) {
			if weight > 0 {
				g.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(i), T: simple.Node(k), W: weight})
			}
		}
	}
}

func TestCommunityFindsPlantedCommunities(t *testing.T) {
	const groups, size = 8, 30
	db, a := weighted(t, groups, size)
	g := simple.NewWeightedUndirectedGraph(0, 0)
	copyEdges(g, a)
	louvain := community.Q(g, community.Modularize(g, 1, new(random.New(1))).Communities(), 1)
	for asked, want := range map[int]int{0: groups, groups: groups, 3: 3, 12: 12} {
		embed(t, db, Community{Dim: 16, Communities: &asked})
		var found [][]graph.Node
		for _, members := range storedCommunities(t, db) {
			found = append(found, members)
		}
		if q := community.Q(g, found, 1); len(found) != want || want == groups && q < louvain-0.01 {
			t.Errorf("asked for %d, it finds %d of modularity %.3f, where Louvain has %.3f", asked, len(found), q, louvain)
		}
	}
}

func TestCommunitiesComeAndGoWithTheirVectors(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Edges("a>b b>c c>a x>y"))
	for _, remove := range []func(){
		func() { embed(t, db, FastRP{}, Replace()) },
		func() { testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.DropVectors(property) })) },
	} {
		embed(t, db, Community{Dim: 4}, Replace())
		testgraph.Equal(t, "the smaller community", storedCommunities(t, db)[int64(1)], []graph.Node{simple.Node(3), simple.Node(4)})
		testgraph.Must(t, db.Update(func(tx *kv.Tx) error {
			return tx.AddNode(kv.Node{ID: "late", Props: kv.Props{property + "_community": 9}})
		}))
		embed(t, db, nil)
		testgraph.Equal(t, "communities after embedding again", len(storedCommunities(t, db)), 2)
		remove()
		testgraph.Equal(t, "communities left", len(storedCommunities(t, db)), 0)
		testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.DeleteNode("late") }))
	}

	// The application takes the name while training runs, and so before the second try.
	take := Progress(func(stage string, done, _ int64) {
		if stage == "factorising" && done == 0 {
			testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.SetProps("a", kv.Props{property + "_community": "mine"}) }))
		}
	})
	for range 2 {
		_, err := tryEmbed(t, db, Community{Dim: 4}, take)
		testgraph.Fails(t, err, kv.ErrInvalid, "embedding_community", "in use")
	}
	embed(t, db, FastRP{})
	testgraph.Equal(t, "the application's values", storedCommunities(t, db), map[any][]graph.Node{"mine": {simple.Node(0)}})
}

func TestCommunityDescendsTheDenseObjective(t *testing.T) {
	const n = 36
	_, a := weighted(t, 3, n/3)
	sparse := linalg.NewSparse(n)
	p, b, degrees := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil), degreePower(a, 1)
	c := overlaid[Community](Community{}.defaults(), Community{Dim: 4})
	for i := range n {
		for k, weight := range a.RawRowView(i) {
			p.Set(i, k, weight+c.Similarity*mat.Dot(a.RowView(i), a.RowView(k))/mat.Norm(a.RowView(i), 2)/mat.Norm(a.RowView(k), 2))
			if b.Set(i, k, weight-degrees.At(i, i)*degrees.At(k, k)/mat.Sum(a)); weight > 0 {
				sparse.Add(uint32(k), float32(weight))
			}
		}
		sparse.EndRow()
	}
	f, err := c.start(t.Context(), linalg.Team{Threads: 2}, sparse, 1)
	testgraph.Must(t, err)
	for vertex := range n / 4 { // H has to be mended too.
		f.communities.Of[vertex] = 0
	}
	var w, u, h *mat.Dense
	var fit, agreement mat.Dense
	last := math.Inf(1)
	for i := range 1000 {
		f.improve()
		w, u, h = f.contexts.Gonum(), f.centers.Gonum(), f.communities.Matrix().Dense().Gonum()
		fit.Sub(product(w, u.T()), p)
		agreement.Sub(product(u, f.prototypes.Gonum().T()), h)
		now := math.Pow(mat.Norm(&fit, 2), 2) + c.Consensus*math.Pow(mat.Norm(&agreement, 2), 2) - c.Modularity*mat.Trace(product(h.T(), b, h))
		if now > last+1e-2 || mat.Min(u) < 0 || mat.Min(w) < 0 {
			t.Fatalf("update %d takes the objective from %v to %v, or a factor below zero", i, last, now)
		}
		last = now
	}
	// At an optimum, each entry of U is zero or has no slope.
	slope, scale := product(&agreement, f.prototypes.Gonum()), product(p, w)
	slope.Scale(c.Consensus, slope)
	slope.Add(slope, product(fit.T(), w))
	slope.MulElem(slope, u)
	scale.MulElem(scale, u)
	if share := mat.Norm(slope, 2) / mat.Norm(scale, 2); share > 1e-3 || f.communities.Of[1] == f.communities.Of[2] {
		t.Errorf("a share of %.2g of the slope is left, with the communities %v", share, f.communities.Of)
	}
}
