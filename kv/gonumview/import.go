package gonumview

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/graph"

	"github.com/cairn/cairn/kv"
)

// ImportOptions are the settings of [Import].
type ImportOptions struct {
	// Node describes a node. By default a [Node] has its name as its id, and any other its number in decimal.
	Node func(graph.Node) kv.Node
	// Type is that of all edges.
	Type string
}

// Import adds a gonum graph to a load, with its weights if it has any. An undirected edge is stored once, from its
// lower node number, and each line of a multigraph becomes an edge.
func Import(ctx context.Context, loader *kv.Loader, from graph.Graph, options ImportOptions) error {
	if options.Node == nil {
		options.Node = plainNode
	}
	nodes, ids := sorted(graph.NodesOf(from.Nodes())), map[int64]string{}
	for _, node := range nodes {
		described := options.Node(node)
		if err := cmp.Or(ctx.Err(), loader.AddNode(described)); err != nil {
			return err
		}
		ids[node.ID()] = described.ID
	}
	_, isUndirected := from.(graph.Undirected)
	for _, source := range nodes {
		var edges []kv.Edge
		for _, target := range sorted(graph.NodesOf(from.From(source.ID()))) {
			if isUndirected && target.ID() < source.ID() {
				continue
			}
			for _, weight := range weights(from, source.ID(), target.ID()) {
				edges = append(edges, kv.Edge{From: ids[source.ID()], To: ids[target.ID()], Type: options.Type, Weight: weight})
			}
		}
		if _, err := loader.AddEdges(edges); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

func plainNode(node graph.Node) kv.Node {
	if own, is := node.(Node); is {
		return kv.Node{ID: own.Name}
	}
	return kv.Node{ID: strconv.FormatInt(node.ID(), 10)}
}

// sorted makes the load the same each time, since gonum's graphs keep their nodes and lines in maps.
func sorted[T interface{ ID() int64 }](items []T) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(a.ID(), b.ID()) })
}

// weights returns the weight of each edge between two nodes, or nil for one that has none.
func weights(g graph.Graph, from, to int64) (found []*float64) {
	add := func(edge any) {
		var weight *float64
		if weighted, is := edge.(interface{ Weight() float64 }); is {
			weight = new(weighted.Weight())
		}
		found = append(found, weight)
	}
	if multi, is := g.(graph.Multigraph); is {
		for _, line := range sorted(graph.LinesOf(multi.Lines(from, to))) {
			add(line)
		}
	} else {
		add(g.Edge(from, to))
	}
	return found
}
