package embedder

import (
	"cmp"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A newcomer is a node that is to get a vector from a model that is already trained.
type newcomer struct {
	node   uint32 // unstored if it is not in the database
	labels []string
	props  kv.Props // only of a node that is unstored
	// ties is its edges to other selected nodes, both ways: an even sample, if degree is above maxTies.
	ties   []tie
	degree int
	// groups is the other selected members of each of its hyperedges.
	groups [][]uint32
}

// A tie is an edge as a newcomer sees it.
type tie struct {
	other    uint32
	edgeType string
	weight   float64 // under the selection; never 0, and negative for a foe
	incoming bool
}

const (
	unstored = math.MaxUint32
	// maxTies bounds what placing a hub costs. A mean of more would hardly differ.
	maxTies = 256
)

// others ranges over the nodes that the newcomer is tied to or grouped with.
func (n *newcomer) others(yield func(uint32) bool) {
	for _, t := range n.ties {
		if !yield(t.other) {
			return
		}
	}
	for _, group := range n.groups {
		for _, member := range group {
			if !yield(member) {
				return
			}
		}
	}
}

// A surroundings reads single nodes of a snapshot as a selection sees them.
type surroundings struct {
	*kv.Snapshot
	selection walkers.Selection
}

// selects reports whether the selection has a node that exists.
func (s *surroundings) selects(node uint32) bool {
	if len(s.selection.Labels) == 0 {
		return !s.isHyperedge(node)
	}
	return slices.ContainsFunc(s.selection.Labels, func(label string) bool { return s.HasLabel(node, label) })
}

func (s *surroundings) isHyperedge(node uint32) bool { return s.HasLabel(node, kv.HyperedgeLabel) }

// selected copies a set as large as the graph, so it is only for bulk work.
func (s *surroundings) selected() *roaring.Bitmap { return s.NodeSet(s.selection.Labels...) }

// arcs returns an even sample of at most limit of a node's arcs to other selected nodes and to hyperedges, and how
// many there are in all.
func (s *surroundings) arcs(node uint32, direction kv.Direction, limit int) (sample []kv.Arc, count int, err error) {
	stride, takesAll := 1, len(s.selection.Labels) == 0
	err = s.Arcs(node, node, direction, s.selection.Types, func(_ uint32, arcs []kv.Arc) error {
		for _, arc := range arcs {
			if arc.Node == node || !takesAll && !s.selects(arc.Node) && !s.isHyperedge(arc.Node) {
				continue
			}
			if count%stride == 0 && len(sample) == 2*limit {
				sample, stride = evenly(sample, limit), 2*stride
			}
			if count%stride == 0 {
				sample = append(sample, arc)
			}
			count++
		}
		return nil
	})
	return evenly(sample, limit), count, err
}

// evenly thins a list in place to at most limit items.
func evenly[T any](list []T, limit int) []T {
	if len(list) <= limit {
		return list
	}
	for i := range limit {
		list[i] = list[i*len(list)/limit]
	}
	return list[:limit]
}

func (s *surroundings) newcomer(node uint32) (*newcomer, error) {
	labels, err := s.Labels(node)
	if err != nil {
		return nil, err
	}
	arcs, degree, err := s.arcs(node, kv.Both, maxTies)
	if err != nil {
		return nil, err
	}
	n := &newcomer{node: node, labels: labels, degree: degree}
	for _, arc := range arcs {
		if s.isHyperedge(arc.Node) {
			err = s.addGroup(n, arc.Node)
		} else {
			t := tie{other: arc.Node, edgeType: s.EdgeType(arc), incoming: arc.Incoming()}
			if t.weight, _, err = s.selection.ArcWeight(s.Snapshot, node, arc); t.weight != 0 {
				n.ties = append(n.ties, t)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (s *surroundings) addGroup(n *newcomer, hyperedge uint32) error {
	const maxMembers = 32
	members, _, err := s.arcs(hyperedge, kv.Out, maxMembers)
	var group []uint32
	for _, member := range members {
		if member.Node != n.node {
			group = append(group, member.Node)
		}
	}
	if len(group) > 0 {
		n.groups = append(n.groups, group)
	}
	return err
}

// stranger is the newcomer that a node would be, if it were added with the given edges.
func (s *surroundings) stranger(node kv.Node, edges []kv.Edge) (_ *newcomer, err error) {
	n := &newcomer{node: unstored, labels: node.Labels, props: kv.Props{}}
	for name, value := range node.Props {
		if n.props[name], err = kv.Canonical(value); err != nil {
			return nil, refusal.Errorf("property %q: %v", name, err)
		}
	}
	for _, edge := range edges {
		t, other := tie{edgeType: cmp.Or(edge.Type, kv.DefaultType), incoming: edge.To == node.ID}, edge.To
		if t.incoming {
			other = edge.From
		} else if edge.From != node.ID {
			return nil, refusal.Errorf("edge %q → %q does not start or end at %q", edge.From, edge.To, node.ID)
		}
		if other == node.ID {
			continue
		}
		if t.other, err = s.Number(other); err != nil {
			return nil, err
		}
		if t.weight, err = s.selection.EdgeWeight(edge); err != nil {
			return nil, err
		}
		if types := s.selection.Types; t.weight != 0 && s.selects(t.other) && (len(types) == 0 || slices.Contains(types, t.edgeType)) {
			n.ties = append(n.ties, t)
		}
	}
	n.degree, n.ties = len(n.ties), evenly(n.ties, maxTies)
	return n, nil
}
