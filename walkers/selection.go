package walkers

import (
	"fmt"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A Selection says which part of a database to use, and how. The zero value is all of it, with edges followed both
// ways by their weights.
type Selection struct {
	// Labels keeps the nodes that have any of these labels, and the edges between them.
	Labels []string `json:"labels,omitempty"`
	// Types keeps the edges of these types.
	Types     []string     `json:"types,omitempty"`
	Direction kv.Direction `json:"direction,omitempty"`
	// Weight names a numeric edge property to use in place of the edges' own weights, or is Unweighted. An edge
	// without a weight counts as 1, and one of weight 0 is never followed.
	Weight string `json:"weight,omitempty"`
}

// Unweighted is the [Selection.Weight] that counts every edge as 1.
const Unweighted = "none"

// ownWeight is how files and queries name an edge's own weight.
const ownWeight = "weight"

// nodes returns the selected nodes. A label or type that does not exist is more likely a slip than a wish for nothing.
func (sel Selection) nodes(s *kv.Snapshot) (*roaring.Bitmap, error) {
	if err := refusal.CheckKnown("node has the label", sel.Labels, s.Stats().Labels); err != nil {
		return nil, err
	}
	if err := refusal.CheckKnown("edge has the type", sel.Types, edgeTypes(s)); err != nil {
		return nil, err
	}
	if sel.Direction > kv.In {
		return nil, refusal.Errorf("there is no direction %d", sel.Direction)
	}
	return roaring.Or(s.NodeSet(sel.Labels...), s.NodeSet(kv.HyperedgeLabel)), nil
}

// edgeTypes counts the edges of each type, and the hyperedges as that of their members.
func edgeTypes(s *kv.Snapshot) map[string]int64 {
	stats := s.Stats()
	if stats.Hyperedges > 0 {
		stats.Types[kv.MemberType] = stats.Hyperedges
	}
	return stats.Types
}

func (sel Selection) hasType(typ string) bool {
	return len(sel.Types) == 0 || slices.Contains(sel.Types, typ)
}

func (sel Selection) readsProperty() bool {
	return sel.Weight != "" && sel.Weight != ownWeight && sel.Weight != Unweighted
}

// maxWeight leaves room to sum any number of weights in a float32.
const maxWeight = 1e25

// weigh returns the weight of one of owner's arcs.
func (r *reader) weigh(owner uint32, arc kv.Arc) (float32, error) {
	weight, sel := arc.Weight, &r.graph.selection
	if sel.Weight == Unweighted {
		return 1, nil
	}
	if sel.readsProperty() {
		props, err := r.graph.snapshot.EdgeProps(owner, arc)
		if err != nil {
			return 0, err
		}
		switch value := props[sel.Weight].(type) {
		case nil:
			return 1, nil
		case int64:
			weight = float64(value)
		case float64:
			weight = value
		default:
			return 0, r.refuse(owner, arc, fmt.Sprintf("has %q = %.40v, which is not a number", sel.Weight, value))
		}
		r.sawWeight = true
	}
	switch {
	case weight < 0:
		return 0, r.refuse(owner, arc, fmt.Sprintf("has the negative weight %v, which only --method signed can use; "+
			"--weight %s ignores weights", weight, Unweighted))
	case weight > maxWeight:
		return 0, r.refuse(owner, arc, fmt.Sprintf("has the weight %v; the limit is %v", weight, maxWeight))
	case weight > 0:
		return max(float32(weight), math.SmallestNonzeroFloat32), nil
	}
	return 0, nil
}

func (r *reader) refuse(owner uint32, arc kv.Arc, problem string) error {
	edge, err := r.graph.snapshot.EdgeOf(owner, arc)
	if err != nil {
		return err
	}
	return refusal.Errorf("edge %q → %q %s", edge.From, edge.To, problem)
}
