package plot

import (
	"context"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A Frame is where the nodes of a [Map] lie at one stage of its layout.
type Frame struct {
	// Nodes are the numbers of the nodes that are shown, ascending, out of Total that have a vector. All frames of a
	// layout share them.
	Nodes []uint32
	Total int
	// XY has two coordinates for each node, at no particular scale.
	XY []float32
	// Done is the share of the layout that is done. It is 1 in the last frame.
	Done float64
}

// Animate lays the map out for a program that draws it itself, and passes show some frames on the way. The first is the
// PCA plane, which is ready long before t-SNE is. An error from show stops the work.
func (m Map) Animate(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, show func(Frame) error) error {
	sample, err := m.prepare(ctx, s, &resources)
	if err != nil {
		return err
	}
	watch := func(places []point, done float64) error {
		xy := make([]float32, 0, 2*len(places))
		for _, p := range places {
			xy = append(xy, float32(p.x), float32(p.y))
		}
		return show(Frame{sample.nodes, sample.total, xy, done})
	}
	places, err := m.layOut(ctx, sample, resources, watch)
	if err == nil && m.Layout == PCA {
		return watch(places, 1)
	}
	return err
}

// A Group is the nodes that share a colour.
type Group struct {
	Name string    `json:"name"`
	Kind GroupKind `json:"kind"`
	// Rows are positions in the list of nodes that was grouped.
	Rows []int `json:"rows"`
}

// A GroupKind says what the nodes of a [Group] have in common.
type GroupKind string

// The kinds of group.
const (
	OneValue GroupKind = "value" // the same value
	Range    GroupKind = "range" // numbers or times in one of several rising ranges
	Rest     GroupKind = "rest"  // a rare value, or none
)

// Groups divides nodes, which must ascend, by the map's Color as its legend would.
func (m Map) Groups(s *kv.Snapshot, nodes []uint32) ([]Group, error) {
	if err := m.checkColor(s); err != nil {
		return nil, err
	}
	colors, err := m.colorsOf(s, nodes)
	groups := make([]Group, len(colors.groups))
	for i, g := range colors.groups {
		groups[i] = Group{g.name, OneValue, g.rows}
		if g.color == otherGrey || g.color == missingGrey {
			groups[i].Kind = Rest
		} else if colors.shaded {
			groups[i].Kind = Range
		}
	}
	return groups, err
}
