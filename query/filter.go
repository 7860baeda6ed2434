package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// candidate is the node that the condition of a [Search] is about.
var candidate = cypher.Variable{Name: "n"}

// conditionBytes bounds the lists and texts that the condition of a [Search] builds.
const conditionBytes = 128 << 20

// A filter evaluates conditions on whole sets of nodes: with bitmaps where labels, indexes or edges can answer, and
// node by node where not. Any other variable than its subject has its value in the current row.
type filter struct {
	*reader
	subject cypher.Variable
}

// newFilter returns the filter of a [Search].
func newFilter(snapshot *kv.Snapshot, indexes *index.Cache) filter {
	return filter{&reader{snapshot: snapshot, indexes: indexes}, candidate}
}

// parseCondition returns the parts of a condition on the candidate that must all be true.
func parseCondition(condition string, params Params) ([]cypher.Expr, error) {
	expr, err := cypher.ParseCondition(condition, candidate.Name, params)
	if err != nil {
		return nil, inCondition(err)
	}
	return cypher.Conjuncts(nil, expr), nil
}

func inCondition(err error) error {
	if _, isFault := errors.AsType[*Error](err); isFault {
		return fmt.Errorf("in the condition, %w", err)
	}
	return err
}

// narrow is [filter.whereAll] for a [Search].
func (f filter) narrow(ctx context.Context, conditions []cypher.Expr, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	if f.env == nil {
		f.begin(ctx, conditionBytes)
	}
	among, err := f.whereAll(conditions, among)
	return among, inCondition(err)
}

// cheap reports whether a condition can be answered without reading each node.
func (f filter) cheap(condition cypher.Expr) bool {
	switch condition := condition.(type) {
	case cypher.HasLabel:
		return true
	case *cypher.Subquery:
		if f.anchored(condition) {
			return true
		}
	case cypher.Operation:
		if condition.Op == cypher.Not || condition.Op == cypher.And || condition.Op == cypher.Or {
			return !slices.ContainsFunc(condition.Operands, func(operand cypher.Expr) bool { return !f.cheap(operand) })
		}
	}
	_, indexed := f.indexedTest(condition)
	return indexed || !cypher.Uses(condition).Has(f.subject)
}

// whereAll returns those of among for which all conditions are true. It may be among itself.
func (f filter) whereAll(conditions []cypher.Expr, among *roaring.Bitmap) (_ *roaring.Bitmap, err error) {
	for _, condition := range conditions {
		if among, err = f.where(condition, true, among); err != nil {
			return nil, err
		}
	}
	return among, nil
}

// where returns those of among for which a condition is want. A node for which it is null is in neither answer.
func (f filter) where(condition cypher.Expr, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	if err := f.ctx.Err(); err != nil || among.IsEmpty() {
		return among, err
	}
	defer f.env.Release(f.env.Mark())
	switch condition := condition.(type) {
	case cypher.HasLabel:
		if isVariable(condition.Of, f.subject) {
			return split(among, f.withLabel(condition.Label), want), nil
		}
	case *cypher.Subquery:
		if f.anchored(condition) {
			reached, err := f.reach(condition)
			return split(among, reached, want), err
		}
	case cypher.Operation:
		switch {
		case condition.Op == cypher.Not:
			return f.where(condition.Operands[0], !want, among)
		case (condition.Op == cypher.And || condition.Op == cypher.Or) && len(condition.Operands) == 2:
			return f.whereBoth(condition, want, among)
		}
	}
	if t, indexed := f.indexedTest(condition); indexed {
		if comparands, ok := f.comparands(t); ok {
			return f.whereIndexed(t, comparands, want, among)
		}
	}
	if cypher.Uses(condition).Has(f.subject) {
		return f.whereEach(condition, want, among)
	}
	truth, err := f.env.Test(condition)
	if truth != want {
		among = roaring.New()
	}
	return among, err
}

// split returns those of among that are in holds, or if want is false the others.
func split(among, holds *roaring.Bitmap, want bool) *roaring.Bitmap {
	if want {
		return roaring.And(among, holds)
	}
	return roaring.AndNot(among, holds)
}

func (f filter) whereBoth(condition cypher.Operation, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	first, err := f.where(condition.Operands[0], want, among)
	if err != nil {
		return nil, err
	}
	if (condition.Op == cypher.And) == want { // Both must be.
		return f.where(condition.Operands[1], want, first)
	}
	second, err := f.where(condition.Operands[1], want, roaring.AndNot(among, first))
	if err != nil {
		return nil, err
	}
	return roaring.Or(first, second), nil
}

// whereEach evaluates a condition at every node.
func (f filter) whereEach(condition cypher.Expr, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	kept := roaring.New()
	return kept, f.scan(f.subject, among, func() error {
		node := f.node(f.subject)
		truth, err := f.env.Test(condition)
		if fault, isFault := errors.AsType[*Error](err); isFault {
			id, _ := f.snapshot.ID(node)
			fault.Message = fmt.Sprintf("at node %q, %s", id, fault.Message)
		} else if truth == want {
			kept.Add(node)
		}
		return err
	})
}
