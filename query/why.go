package query

import (
	"context"
	"slices"

	"github.com/cairn/cairn/kv"
)

// A Reason is what two nodes have in common in the graph, along edges of any type in either direction.
type Reason struct {
	// Shared is the ids of the neighbours that both have, oldest first.
	Shared []string `json:"shared"`
	// Path is the ids on a shortest path from the first node to the second, or empty if they are far apart.
	Path []string `json:"path"`
}

// maxPathHops is the longest path that is looked for. A longer one explains little, and costs much of the graph.
const maxPathHops = 4

// Why says how two nodes are connected, which is why their embeddings are alike.
func Why(ctx context.Context, s *kv.Snapshot, a, b string) (reason Reason, err error) {
	var sides [2]*expansion
	for i, id := range []string{a, b} {
		node, err := s.Number(id)
		if err != nil {
			return Reason{}, err
		}
		sides[i] = newExpansion(s, kv.Both, nil, node)
		if err := sides[i].grow(ctx, 1); err != nil {
			return Reason{}, err
		}
	}
	shared := sides[0].nodes()
	shared.And(sides[1].nodes())
	shared.Remove(sides[0].start)
	shared.Remove(sides[1].start)
	if reason.Shared, err = s.IDs(shared); err != nil {
		return Reason{}, err
	}
	path, err := meet(ctx, sides[0], sides[1])
	reason.Path = make([]string, len(path))
	for i := 0; i < len(path) && err == nil; i++ {
		reason.Path[i], err = s.ID(path[i])
	}
	return reason, err
}

// meet grows the smaller of two expansions until they touch, and returns the shortest path between their starts.
func meet(ctx context.Context, from, to *expansion) ([]uint32, error) {
	for {
		common := from.nodes()
		if common.And(to.nodes()); !common.IsEmpty() {
			hops := func(node uint32) int { return int(from.visits[node].depth + to.visits[node].depth) }
			middle := slices.MinFunc(common.ToArray(), func(a, b uint32) int { return hops(a) - hops(b) })
			path := from.pathBack(middle)
			slices.Reverse(path)
			return append(path, to.pathBack(middle)[1:]...), nil
		}
		smaller := from
		if len(to.frontier) < len(from.frontier) {
			smaller = to
		}
		if from.depth+to.depth == maxPathHops {
			return nil, nil
		}
		if err := smaller.grow(ctx, 1); err != nil {
			return nil, err
		}
	}
}
