package server

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

// neighborsPerPage is about as many names as can be read in one drawing.
const neighborsPerPage = 60

type neighborhoodChoice struct {
	ID string
	// Type, if set, keeps to edges of that type in Direction.
	Type      string
	Direction kv.Direction
	Page      uint32
}

// A neighborhood is one page of a node's neighbours, oldest first, and the edges among them.
type neighborhood struct {
	Center    landmark   `json:"center"`
	Ties      []tie      `json:"ties"` // all of the center's edges, whatever was chosen
	Neighbors []neighbor `json:"neighbors"`
	// Links are the pairs of Neighbors, by position, with an edge between them.
	Links [][2]int `json:"links"`
	// First is the position of Neighbors[0] among the Total neighbours that were chosen.
	First int `json:"first"`
	Total int `json:"total"`
	Pages int `json:"pages"`
}

type neighbor struct {
	landmark
	Ties []tie `json:"ties"`
}

// A tie counts the center's edges of one type and direction.
type tie struct {
	Type      string       `json:"type"`
	Direction kv.Direction `json:"direction"`
	Count     int          `json:"count"`
}

func neighborhoodOf(ctx context.Context, s *cairn.Snapshot, in neighborhoodChoice) (n neighborhood, err error) {
	center, err := s.Number(in.ID)
	if err != nil {
		return n, err
	}
	var types []string
	if in.Type != "" {
		types = []string{in.Type}
	}
	all, err := s.NeighborSet(center, in.Direction, types...)
	if err != nil {
		return n, err
	}
	all.Remove(center)
	n.Total = int(all.GetCardinality())
	n.Pages = max(1, (n.Total+neighborsPerPage-1)/neighborsPerPage)
	page := min(int(in.Page), n.Pages-1)
	n.First = page * n.Total / n.Pages // Even pages leave no stragglers for the last.
	shown := all.ToArray()[n.First : (page+1)*n.Total/n.Pages]
	marks, err := newNamer(s).landmarks(ctx, append([]uint32{center}, shown...))
	if err != nil {
		return n, err
	}
	n.Center, n.Neighbors = marks[0], make([]neighbor, len(shown))
	for i := range shown {
		n.Neighbors[i].landmark = marks[i+1]
	}
	if err := n.countTies(ctx, s, shown); err != nil {
		return n, err
	}
	n.Links, err = linksAmong(ctx, s, shown)
	return n, err
}

func (n *neighborhood) countTies(ctx context.Context, s *cairn.Snapshot, shown []uint32) error {
	for _, name := range append(slices.Sorted(maps.Keys(s.Stats().Types)), kv.MemberType) {
		for _, direction := range []kv.Direction{kv.Out, kv.In} {
			total, counts := 0, map[int]int{}
			err := s.Arcs(n.Center.Number, n.Center.Number, direction, []string{name}, func(_ uint32, arcs []kv.Arc) error {
				total += len(arcs)
				for _, arc := range arcs {
					if i, isShown := slices.BinarySearch(shown, arc.Node); isShown {
						counts[i]++
					}
				}
				return nil
			})
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if total > 0 {
				n.Ties = append(n.Ties, tie{name, direction, total})
			}
			for i, count := range counts {
				n.Neighbors[i].Ties = append(n.Neighbors[i].Ties, tie{name, direction, count})
			}
		}
	}
	return nil
}

func linksAmong(ctx context.Context, s *cairn.Snapshot, nodes []uint32) (links [][2]int, err error) {
	among := roaring.BitmapOf(nodes...)
	for i, node := range nodes {
		targets, err := s.NeighborSet(node, kv.Out)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for target := range roaring.Values(roaring.And(targets, among)) {
			if j, _ := slices.BinarySearch(nodes, target); j != i {
				links = append(links, [2]int{min(i, j), max(i, j)})
			}
		}
	}
	slices.SortFunc(links, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(links), nil
}
