package walkers

import (
	"cmp"
	"fmt"
	"math"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Unweighted is the [Selection.Weight] that counts every edge as 1.
const Unweighted = "none"

const (
	// ownWeight is how files and queries name an edge's own weight.
	ownWeight = "weight"
	// maxWeight leaves room to sum any number of weights in a float32.
	maxWeight = 1e25
)

func (sel Selection) readsProperty() bool {
	return sel.Weight != "" && sel.Weight != ownWeight && sel.Weight != Unweighted
}

// ArcWeight returns the weight that the selection gives one of owner's arcs, which may be negative. lacking says that
// the weights come from a property, and that the edge does not have it.
func (sel Selection) ArcWeight(s *kv.Snapshot, owner uint32, arc kv.Arc) (weight float64, lacking bool, err error) {
	var value any
	if sel.readsProperty() {
		props, err := s.EdgeProps(owner, arc)
		if err != nil {
			return 0, false, err
		}
		value, lacking = props[sel.Weight], props[sel.Weight] == nil
	}
	weight, problem := sel.weight(arc.Weight, value)
	if problem != "" {
		return 0, false, refuseArc(s, owner, arc, problem)
	}
	return weight, lacking, nil
}

// EdgeWeight is [Selection.ArcWeight] for an edge that need not be stored.
func (sel Selection) EdgeWeight(edge kv.Edge) (weight float64, err error) {
	var value any
	if sel.readsProperty() {
		if value, err = kv.Canonical(edge.Props[sel.Weight]); err != nil {
			return 0, err
		}
	}
	weight, problem := sel.weight(*cmp.Or(edge.Weight, new(1.0)), value)
	if math.IsNaN(weight) || math.IsInf(weight, 0) {
		problem = fmt.Sprint("has the weight ", weight)
	}
	if problem != "" {
		return 0, refuseEdge(edge, problem)
	}
	return weight, nil
}

// weight chooses between an edge's own weight and the value of its property.
func (sel Selection) weight(own float64, value any) (weight float64, problem string) {
	if sel.Weight == "" || sel.Weight == ownWeight {
		return own, ""
	}
	switch value := value.(type) {
	case nil:
		return 1, ""
	case int64:
		return float64(value), ""
	case float64:
		return value, ""
	}
	return 0, fmt.Sprintf("has %q = %.40v, which is not a number", sel.Weight, value)
}

// weigh returns the weight by which walks follow one of owner's arcs.
func (r *reader) weigh(owner uint32, arc kv.Arc) (_ float32, err error) {
	g, weight := r.graph, arc.Weight
	if g.selection.Weight != "" { // The usual case saves a call for each arc.
		var lacking bool
		if weight, lacking, err = g.selection.ArcWeight(g.snapshot, owner, arc); err != nil {
			return 0, err
		}
		r.sawWeight = r.sawWeight || !lacking
	}
	switch {
	case weight < 0:
		return 0, refuseArc(g.snapshot, owner, arc, fmt.Sprintf("has the negative weight %v, which only --method signed can use; "+
			"--weight %s ignores weights", weight, Unweighted))
	case weight > maxWeight:
		return 0, refuseArc(g.snapshot, owner, arc, fmt.Sprintf("has the weight %v; the limit is %v", weight, maxWeight))
	case weight > 0:
		return max(float32(weight), math.SmallestNonzeroFloat32), nil
	}
	return 0, nil
}

func refuseArc(s *kv.Snapshot, owner uint32, arc kv.Arc, problem string) error {
	edge, err := s.EdgeOf(owner, arc)
	if err != nil {
		return err
	}
	return refuseEdge(edge, problem)
}

func refuseEdge(edge kv.Edge, problem string) error {
	return refusal.Errorf("edge %q → %q %s", edge.From, edge.To, problem)
}
