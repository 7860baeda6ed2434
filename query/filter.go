package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

const (
	candidate  = "n"
	idProperty = "id"
)

// A filter evaluates conditions on whole sets of nodes: with bitmaps where labels, indexes or edges can answer, and
// node by node where not.
type filter struct {
	snapshot *kv.Snapshot
	indexes  *index.Cache
	labelled map[string]*roaring.Bitmap
	reached  map[*cypher.Pattern]*roaring.Bitmap
}

func newFilter(snapshot *kv.Snapshot, indexes *index.Cache) filter {
	return filter{snapshot, indexes, map[string]*roaring.Bitmap{}, map[*cypher.Pattern]*roaring.Bitmap{}}
}

// parseCondition returns the parts of a condition on the candidate that must all be true.
func parseCondition(condition string, params Params) ([]cypher.Expr, error) {
	scope := cypher.Scope{Variables: []string{candidate}, Params: map[string]any{}}
	for name, value := range params {
		var err error
		if scope.Params[name], err = kv.Canonical(value); err != nil {
			return nil, refusal.Errorf("the parameter $%s: %v", name, err)
		}
	}
	expr, err := cypher.Parse(condition, scope)
	if err == nil {
		err = cmp.Or(checkPatterns(expr), idsAsText(expr))
	}
	return cypher.Conjuncts(nil, expr), refuse(err)
}

// cheap reports whether a condition can be answered without reading each node.
func (f *filter) cheap(condition cypher.Expr) bool {
	switch condition := condition.(type) {
	case cypher.Literal, cypher.HasLabel:
		return true
	case *cypher.Pattern:
		return orient(condition).anchored()
	case cypher.Operation:
		if condition.Op == cypher.Not || condition.Op == cypher.And || condition.Op == cypher.Or {
			return !slices.ContainsFunc(condition.Operands, func(operand cypher.Expr) bool { return !f.cheap(operand) })
		}
	}
	_, indexed := f.indexedTest(condition)
	return indexed
}

// narrow returns those of among for which all conditions are true.
func (f *filter) narrow(ctx context.Context, conditions []cypher.Expr, among *roaring.Bitmap) (_ *roaring.Bitmap, err error) {
	for _, condition := range conditions {
		if among, err = f.where(ctx, condition, true, among); err != nil {
			return nil, err
		}
	}
	return among, nil
}

// where returns those of among for which a condition is want. A node for which it is null is in neither answer.
func (f *filter) where(ctx context.Context, condition cypher.Expr, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	split := func(holds *roaring.Bitmap) *roaring.Bitmap {
		if want {
			return roaring.And(among, holds)
		}
		return roaring.AndNot(among, holds)
	}
	switch condition := condition.(type) {
	case cypher.Literal:
		truth, err := cypher.Truth(condition.Value)
		if truth != want {
			among = roaring.New()
		}
		return among, refuse(err)
	case cypher.HasLabel:
		return split(f.withLabel(condition.Label)), nil
	case *cypher.Pattern:
		if orient(condition).anchored() {
			reached, err := f.reach(ctx, condition)
			if err != nil {
				return nil, err
			}
			return split(reached), nil
		}
	case cypher.Operation:
		switch condition.Op {
		case cypher.Not:
			return f.where(ctx, condition.Operands[0], !want, among)
		case cypher.And, cypher.Or:
			return f.whereBoth(ctx, condition, want, among)
		}
	}
	if t, indexed := f.indexedTest(condition); indexed {
		return f.whereIndexed(t, want, among)
	}
	return f.whereEach(ctx, condition, want, among)
}

func (f *filter) whereBoth(ctx context.Context, condition cypher.Operation, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	first, err := f.where(ctx, condition.Operands[0], want, among)
	if err != nil {
		return nil, err
	}
	if (condition.Op == cypher.And) == want { // Both must be.
		return f.where(ctx, condition.Operands[1], want, first)
	}
	second, err := f.where(ctx, condition.Operands[1], want, roaring.AndNot(among, first))
	if err != nil {
		return nil, err
	}
	return roaring.Or(first, second), nil
}

func (f *filter) withLabel(label string) *roaring.Bitmap {
	if f.labelled[label] == nil {
		f.labelled[label] = f.snapshot.NodeSet(label)
	}
	return f.labelled[label]
}

func refuse(err error) error {
	if err != nil {
		return refusal.Errorf("in the condition, %v", err)
	}
	return nil
}

// whereEach evaluates a condition at every node. It reads each property for a block of nodes in one scan.
func (f *filter) whereEach(ctx context.Context, condition cypher.Expr, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	const blockNodes = 4096
	env, kept := &nodeEnv{filter: f, ctx: ctx, columns: map[string][]any{}}, roaring.New()
	buffer := make([]uint32, min(blockNodes, among.GetCardinality()))
	for nodes := among.ManyIterator(); ; {
		if env.nodes = buffer[:nodes.NextMany(buffer)]; len(env.nodes) == 0 {
			return kept, nil
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		clear(env.columns)
		for env.at = range env.nodes {
			value, err := cypher.Eval(condition, env)
			if err == nil {
				value, err = cypher.Truth(value)
			}
			switch {
			case env.failure != nil:
				return nil, env.failure
			case err != nil:
				id, _ := f.snapshot.ID(env.node())
				return nil, refusal.Errorf("in the condition, at node %q, %v", id, err)
			case value == want:
				kept.Add(env.node())
			}
		}
	}
}

// A nodeEnv binds the candidate to one of a block of nodes.
type nodeEnv struct {
	*filter
	ctx     context.Context
	nodes   []uint32
	at      int
	columns map[string][]any
	failure error // from the database, as opposed to the condition
}

func (e *nodeEnv) node() uint32 { return e.nodes[e.at] }

func (e *nodeEnv) HasLabel(test cypher.HasLabel) bool {
	return e.withLabel(test.Label).Contains(e.node())
}

func (e *nodeEnv) Matches(pattern *cypher.Pattern) (matches bool, _ error) {
	matches, e.failure = e.matches(e.ctx, pattern, e.node())
	return matches, e.failure
}

func (e *nodeEnv) Property(p cypher.Property) (value any, _ error) {
	column, read := e.columns[p.Key]
	if read {
		return column[e.at], nil
	}
	if p.Key == idProperty || e.snapshot.HasVectors(p.Key) {
		value, e.failure = property(e.snapshot, e.node(), p.Key)
		return value, e.failure
	}
	column, at := make([]any, len(e.nodes)), 0
	e.columns[p.Key] = column
	e.failure = e.snapshot.PropertyValues(p.Key, roaring.BitmapOf(e.nodes...), func(node uint32, value any) error {
		at += slices.Index(e.nodes[at:], node)
		column[at] = value
		return nil
	})
	return column[e.at], e.failure
}

// property reads a property, or the id as if it were one.
func property(s *kv.Snapshot, node uint32, key string) (any, error) {
	if key == idProperty {
		return s.ID(node)
	}
	return s.Property(node, key)
}
