package embedder

import (
	"cmp"
	"errors"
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
	selection            walkers.Selection
	selected, hyperedges *roaring.Bitmap
}

func surround(s *kv.Snapshot, selection walkers.Selection) *surroundings {
	return &surroundings{s, selection, s.NodeSet(selection.Labels...), s.NodeSet(kv.HyperedgeLabel)}
}

// arcs returns an even sample of at most limit of a node's arcs to other selected nodes and to hyperedges, and how
// many there are in all.
func (s *surroundings) arcs(node uint32, direction kv.Direction, limit int) (sample []kv.Arc, count int, err error) {
	stride := 1
	err = s.Arcs(node, node, direction, s.selection.Types, func(_ uint32, arcs []kv.Arc) error {
		for _, arc := range arcs {
			if arc.Node == node || !s.selected.Contains(arc.Node) && !s.hyperedges.Contains(arc.Node) {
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

// weight is an edge's weight under the selection. props is called only if that reads a property.
func (s *surroundings) weight(own float64, props func() (kv.Props, error)) (float64, error) {
	switch s.selection.Weight {
	case "", "weight":
		return own, nil
	case walkers.Unweighted:
		return 1, nil
	}
	all, err := props()
	value, invalid := kv.Canonical(all[s.selection.Weight])
	switch value := value.(type) {
	case nil:
		return 1, cmp.Or(err, invalid)
	case int64:
		return float64(value), nil
	case float64:
		return value, nil
	}
	return 0, refusal.Errorf("an edge has %q = %.40v, which is not a number", s.selection.Weight, value)
}

func (s *surroundings) arcWeight(owner uint32, arc kv.Arc) (float64, error) {
	return s.weight(arc.Weight, func() (kv.Props, error) { return s.EdgeProps(owner, arc) })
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
		if s.hyperedges.Contains(arc.Node) {
			err = s.addGroup(n, arc.Node)
		} else {
			t := tie{other: arc.Node, edgeType: s.EdgeType(arc), incoming: arc.Incoming()}
			if t.weight, err = s.arcWeight(node, arc); t.weight != 0 {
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
		if t.other, err = s.Number(other); errors.Is(err, kv.ErrNoNode) && other == node.ID {
			continue
		} else if err != nil {
			return nil, err
		}
		if t.weight, err = s.weight(*cmp.Or(edge.Weight, new(1.0)), func() (kv.Props, error) { return edge.Props, nil }); err != nil {
			return nil, err
		} else if t.weight-t.weight != 0 {
			return nil, refusal.Errorf("edge %q → %q has the weight %v", edge.From, edge.To, t.weight)
		}
		if types := s.selection.Types; t.weight != 0 && s.selected.Contains(t.other) && (len(types) == 0 || slices.Contains(types, t.edgeType)) {
			n.ties = append(n.ties, t)
		}
	}
	n.degree, n.ties = len(n.ties), evenly(n.ties, maxTies)
	return n, nil
}
