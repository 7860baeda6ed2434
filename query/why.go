package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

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
	var ends [2]uint32
	var around [2]*roaring.Bitmap
	for i, id := range []string{a, b} {
		if ends[i], err = s.Number(id); err != nil {
			return Reason{}, err
		}
		if around[i], err = s.NeighborSet(ends[i], kv.Both); err != nil {
			return Reason{}, err
		}
	}
	shared := roaring.AndNot(roaring.And(around[0], around[1]), roaring.BitmapOf(ends[:]...))
	if reason.Shared, err = s.IDs(shared); err != nil {
		return Reason{}, err
	}
	var path []uint32
	switch { // Like nodes are mostly this close, and the sets cost a hub far less than an expansion does.
	case a == b:
		path = ends[:1]
	case around[0].Contains(ends[1]):
		path = ends[:]
	case !shared.IsEmpty():
		path = []uint32{ends[0], shared.Minimum(), ends[1]}
	default:
		path, err = meet(ctx, newExpansion(s, kv.Both, nil, ends[0]), newExpansion(s, kv.Both, nil, ends[1]))
	}
	err = cmp.Or(err, ctx.Err())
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
