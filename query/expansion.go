package query

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// An expansion is a breadth-first search from one node.
type expansion struct {
	snapshot  *kv.Snapshot
	direction kv.Direction
	types     []string

	start    uint32
	depth    int
	frontier []uint32
	visits   map[uint32]visit
	// shortestCycle is the length of the shortest cycle through start, if that is at most depth.
	shortestCycle int
}

type visit struct {
	parent uint32
	branch uint32 // the first node of the path to it
	depth  int32
}

func newExpansion(s *kv.Snapshot, direction kv.Direction, types []string, start uint32) *expansion {
	return &expansion{s, direction, types, start, 0, []uint32{start}, map[uint32]visit{start: {start, start, 0}}, math.MaxInt}
}

// grow goes the given number of hops further.
func (e *expansion) grow(ctx context.Context, hops int) error {
	for range hops {
		frontier := e.frontier
		e.frontier, e.depth = nil, e.depth+1
		slices.Sort(frontier)
		for _, node := range frontier {
			if err := e.snapshot.Arcs(node, node, e.direction, e.types, e.follow); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *expansion) follow(node uint32, arcs []kv.Arc) error {
	from := e.visits[node]
	for _, arc := range arcs {
		if node == e.start {
			from.branch = arc.Node
		}
		to, seen := e.visits[arc.Node]
		if !seen {
			e.visits[arc.Node], e.frontier = visit{node, from.branch, int32(e.depth)}, append(e.frontier, arc.Node)
			continue
		}
		closes := arc.Node == e.start
		if e.direction == kv.Both { // Two ways out from the start meet, or two edges lead to one neighbour.
			closes = node == e.start || arc.Node != e.start && to.branch != from.branch
		}
		if closes {
			e.shortestCycle = min(e.shortestCycle, e.depth+int(to.depth))
		}
	}
	return nil
}

func (e *expansion) nodes() *roaring.Bitmap {
	return roaring.BitmapOf(slices.Sorted(maps.Keys(e.visits))...)
}

// pathBack returns the nodes from a visited one to the start.
func (e *expansion) pathBack(node uint32) []uint32 {
	path := []uint32{node}
	for node != e.start {
		node = e.visits[node].parent
		path = append(path, node)
	}
	return path
}
