package gonumview

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/cairn/cairn/kv"
)

// Options say which part of a snapshot to view. The zero value takes all nodes and edges, but no hyperedges.
type Options struct {
	Labels []string // only the nodes with any of these
	Types  []string // only the edges of these
	// SelfLoops keeps them. Many of gonum's algorithms do not expect any.
	SelfLoops bool
	// Combine makes one weight of those of two parallel edges. It defaults to their sum; use math.Min for distances.
	Combine func(a, b float64) float64
}

// A Node is a node of a view.
type Node struct {
	Number uint32 // as in [kv.Snapshot.Number]
	Name   string // the node's id in the database
}

// ID returns the node's number.
func (n Node) ID() int64 { return int64(n.Number) }

func (n Node) String() string { return n.Name }

type neighbor struct {
	node   uint32
	weight float64
}

// view is what both kinds of graph share. Its slices go by node number.
type view struct {
	nodes  []graph.Node // nil outside the view
	named  map[string]graph.Node
	onward [][]neighbor
}

// Directed is a graph.WeightedDirected. An edge without a weight weighs 1.
type Directed struct {
	view
	backward [][]neighbor
}

// Undirected is a graph.WeightedUndirected, in which the edges from a to b and from b to a are parallel.
type Undirected struct{ view }

// NewDirected returns a view that follows edges from their source to their target.
func NewDirected(ctx context.Context, snapshot *kv.Snapshot, options Options) (*Directed, error) {
	v, err := newView(ctx, snapshot, kv.Out, options)
	if err != nil {
		return nil, err
	}
	g := &Directed{v, make([][]neighbor, len(v.nodes))}
	for from, neighbors := range v.onward {
		for _, to := range neighbors {
			g.backward[to.node] = append(g.backward[to.node], neighbor{uint32(from), to.weight})
		}
	}
	return g, nil
}

// NewUndirected returns a view that follows edges both ways.
func NewUndirected(ctx context.Context, snapshot *kv.Snapshot, options Options) (*Undirected, error) {
	v, err := newView(ctx, snapshot, kv.Both, options)
	if err != nil {
		return nil, err
	}
	return &Undirected{v}, nil
}

func newView(ctx context.Context, snapshot *kv.Snapshot, direction kv.Direction, options Options) (view, error) {
	members := snapshot.NodeSet(options.Labels...)
	ids, err := snapshot.IDs(members)
	if err != nil || len(ids) == 0 {
		return view{}, err
	}
	size := int(members.Maximum()) + 1
	v := view{make([]graph.Node, size), make(map[string]graph.Node, len(ids)), make([][]neighbor, size)}
	for number := range roaring.Values(members) {
		v.nodes[number] = Node{number, ids[0]}
		v.named[ids[0]], ids = v.nodes[number], ids[1:]
	}
	err = snapshot.Arcs(0, math.MaxUint32, kv.Out, options.Types, func(from uint32, arcs []kv.Arc) error {
		for _, arc := range arcs {
			if v.Node(int64(from)) == nil || v.Node(int64(arc.Node)) == nil || from == arc.Node && !options.SelfLoops {
				continue
			}
			if v.onward[from] = append(v.onward[from], neighbor{arc.Node, arc.Weight}); direction == kv.Both && from != arc.Node {
				v.onward[arc.Node] = append(v.onward[arc.Node], neighbor{from, arc.Weight})
			}
		}
		return ctx.Err()
	})
	if options.Combine == nil {
		options.Combine = func(a, b float64) float64 { return a + b }
	}
	for node, neighbors := range v.onward {
		v.onward[node] = combineParallel(neighbors, options.Combine)
	}
	return v, err
}

func compareNeighbors(a, b neighbor) int { return cmp.Compare(a.node, b.node) }

func combineParallel(neighbors []neighbor, combine func(a, b float64) float64) []neighbor {
	slices.SortStableFunc(neighbors, compareNeighbors)
	distinct := neighbors[:0]
	for _, next := range neighbors {
		if last := len(distinct) - 1; last >= 0 && distinct[last].node == next.node {
			distinct[last].weight = combine(distinct[last].weight, next.weight)
		} else {
			distinct = append(distinct, next)
		}
	}
	return distinct
}

// Named returns the node that has the given id in the database, or nil.
func (v view) Named(id string) graph.Node { return v.named[id] }

// Node returns the [Node] with the given number, or nil.
func (v view) Node(id int64) graph.Node {
	if id < 0 || id >= int64(len(v.nodes)) {
		return nil
	}
	return v.nodes[id]
}

// Nodes returns all nodes, oldest first.
func (v view) Nodes() graph.Nodes {
	return iterate(slices.DeleteFunc(slices.Clone(v.nodes), func(node graph.Node) bool { return node == nil }))
}

func iterate(nodes []graph.Node) graph.Nodes {
	if len(nodes) == 0 {
		return graph.Empty
	}
	return iterator.NewOrderedNodes(nodes)
}

func (v view) neighbors(lists [][]neighbor, id int64) graph.Nodes {
	if v.Node(id) == nil {
		return graph.Empty
	}
	nodes := make([]graph.Node, len(lists[id]))
	for i, next := range lists[id] {
		nodes[i] = v.nodes[next.node]
	}
	return iterate(nodes)
}

// From returns the nodes that one edge leads to.
func (v view) From(id int64) graph.Nodes { return v.neighbors(v.onward, id) }

func (v view) find(from, to int64) (weight float64, found bool) {
	if v.Node(from) == nil || v.Node(to) == nil {
		return 0, false
	}
	at, found := slices.BinarySearchFunc(v.onward[from], neighbor{node: uint32(to)}, compareNeighbors)
	if !found {
		return 0, false
	}
	return v.onward[from][at].weight, true
}

// Weight returns the weight of an edge. From a node to itself it is that of its self-loops, or 0.
func (v view) Weight(from, to int64) (weight float64, ok bool) {
	weight, ok = v.find(from, to)
	return weight, ok || from == to
}

// WeightedEdge returns the edge from one node to another, or nil.
func (v view) WeightedEdge(from, to int64) graph.WeightedEdge {
	if weight, found := v.find(from, to); found {
		return simple.WeightedEdge{F: v.nodes[from], T: v.nodes[to], W: weight}
	}
	return nil
}

// Edge returns the edge from one node to another, or nil.
func (v view) Edge(from, to int64) graph.Edge { return v.WeightedEdge(from, to) }

// HasEdgeBetween reports whether an edge joins two nodes in either direction.
func (v view) HasEdgeBetween(x, y int64) bool {
	_, forward := v.find(x, y)
	_, backward := v.find(y, x)
	return forward || backward
}

// HasEdgeFromTo reports whether an edge leads from one node to another.
func (g *Directed) HasEdgeFromTo(from, to int64) bool {
	_, found := g.find(from, to)
	return found
}

// To returns the nodes from which one edge leads here.
func (g *Directed) To(id int64) graph.Nodes { return g.neighbors(g.backward, id) }

// EdgeBetween returns the edge between two nodes, or nil.
func (g *Undirected) EdgeBetween(x, y int64) graph.Edge { return g.Edge(x, y) }

// WeightedEdgeBetween returns the edge between two nodes, or nil.
func (g *Undirected) WeightedEdgeBetween(x, y int64) graph.WeightedEdge { return g.WeightedEdge(x, y) }
