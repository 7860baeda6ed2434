package gonumview_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/testgraph"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/gonumview"
)

var (
	_ graph.WeightedDirected   = (*gonumview.Directed)(nil)
	_ graph.WeightedUndirected = (*gonumview.Undirected)(nil)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withLoaded fills a new database, and passes on its snapshot.
func withLoaded(t *testing.T, fill func(*kv.Loader) error, read func(*kv.Snapshot) error) {
	t.Helper()
	db, err := kv.Open(t.TempDir(), nil)
	must(t, err)
	defer func() { must(t, db.Close()) }()
	_, err = db.Load(t.Context(), kv.LoadOptions{}, fill)
	must(t, err)
	must(t, db.View(read))
}

// builder stores the graphs of gonum's test suite, and answers with the numbers that their nodes got.
func builder(t *testing.T, directed bool) testgraph.Builder {
	return func(nodes []graph.Node, lines []testgraph.WeightedLine, _, _ float64) (g graph.Graph, n []graph.Node, e []testgraph.Edge, _, _ float64, ok bool) {
		var reference interface {
			graph.Weighted
			graph.WeightedBuilder
		} = simple.NewWeightedUndirectedGraph(0, 0)
		if directed {
			reference = simple.NewWeightedDirectedGraph(0, 0)
		}
		for _, node := range nodes {
			if node.ID() < 0 || node.ID() >= int64(len(nodes)) {
				return nil, nil, nil, 0, 0, false // The database numbers nodes from 0.
			}
			reference.AddNode(node)
		}
		for _, line := range lines {
			if from, to := line.From().ID(), line.To().ID(); from != to && reference.Node(from) != nil && reference.Node(to) != nil {
				reference.SetWeightedEdge(simple.WeightedEdge{F: line.From(), T: line.To(), W: line.Weight()})
				e = append(e, reference.WeightedEdge(from, to))
			}
		}
		withLoaded(t, func(l *kv.Loader) error {
			return gonumview.Import(t.Context(), l, reference, gonumview.ImportOptions{})
		},
			func(s *kv.Snapshot) (err error) {
				if g, err = gonumview.NewUndirected(t.Context(), s, gonumview.Options{}); directed {
					g, err = gonumview.NewDirected(t.Context(), s, gonumview.Options{})
				}
				return err
			})
		for _, node := range nodes {
			n = append(n, gonumview.Node{Number: uint32(node.ID()), Name: strconv.FormatInt(node.ID(), 10)})
		}
		return g, n, e, 0, 0, true
	}
}

func TestViewsPassGonumsSuite(t *testing.T) {
	for _, directed := range []bool{true, false} {
		build := builder(t, directed)
		testgraph.ReturnAllNodes(t, build, true)
		testgraph.NodeExistence(t, build)
		testgraph.EdgeExistence(t, build, true)
		testgraph.ReturnAdjacentNodes(t, build, true, true)
		testgraph.Weight(t, build)
	}
}

func TestParallelEdgesLoopsAndFilters(t *testing.T) {
	lines := multi.NewWeightedDirectedGraph()
	for _, line := range [][3]int{{0, 1, 2}, {0, 1, 3}, {1, 0, 7}, {1, 1, 4}, {1, 2, 1}} {
		lines.SetWeightedLine(lines.NewWeightedLine(multi.Node(line[0]), multi.Node(line[1]), float64(line[2])))
	}
	describe := func(node graph.Node) kv.Node {
		return kv.Node{ID: fmt.Sprint("n", node.ID()), Labels: []string{[]string{"Near", "Far"}[node.ID()/2]}}
	}
	fill := func(l *kv.Loader) error {
		must(t, l.AddHyperedge(kv.Hyperedge{Members: []string{"n0", "n2"}}))
		return gonumview.Import(t.Context(), l, lines, gonumview.ImportOptions{Node: describe, Type: "T"})
	}
	withLoaded(t, fill, func(s *kv.Snapshot) error {
		for _, c := range []struct {
			options gonumview.Options
			want    string
		}{
			{gonumview.Options{}, "3 nodes, 5 one way, 12 both ways, 0 around"},
			{gonumview.Options{Combine: math.Min, SelfLoops: true}, "3 nodes, 2 one way, 2 both ways, 4 around"},
			{gonumview.Options{Labels: []string{"Near"}, Types: []string{"OTHER"}}, "2 nodes, 0 one way, 0 both ways, 0 around"},
		} {
			directed, err := gonumview.NewDirected(t.Context(), s, c.options)
			must(t, err)
			undirected, err := gonumview.NewUndirected(t.Context(), s, c.options)
			must(t, err)
			a, b := directed.Named("n0").ID(), directed.Named("n1").ID()
			oneWay, _ := directed.Weight(a, b)
			bothWays, _ := undirected.Weight(b, a)
			around, _ := undirected.Weight(b, b)
			if got := fmt.Sprintf("%d nodes, %v one way, %v both ways, %v around", directed.Nodes().Len(), oneWay, bothWays, around); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		}
		return nil
	})
}

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	folder, err := os.MkdirTemp("", "roads")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	db, err := kv.Open(folder, nil)
	check(err)
	defer func() { check(db.Close()) }()
	_, err = db.Load(context.Background(), kv.LoadOptions{}, func(l *kv.Loader) error {
		_, err := l.AddEdges([]kv.Edge{
			{From: "mill", To: "ford", Weight: new(2.0)},
			{From: "ford", To: "town", Weight: new(3.0)},
			{From: "mill", To: "town", Weight: new(9.0)},
		})
		return err
	})
	check(err)

	check(db.View(func(s *kv.Snapshot) error {
		roads, err := gonumview.NewUndirected(context.Background(), s, gonumview.Options{Combine: math.Min})
		if err == nil {
			fmt.Println(path.DijkstraFrom(roads.Named("town"), roads).To(roads.Named("mill").ID()))
		}
		return err
	}))
	// Output: [town ford mill] 5
}
