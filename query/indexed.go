package query

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A test compares one property of a node with something that does not depend on the node.
type test struct {
	key    string
	op     cypher.Op // never NotEqual
	other  cypher.Expr
	negate bool
}

var mirrored = map[cypher.Op]cypher.Op{
	cypher.Equal: cypher.Equal, cypher.NotEqual: cypher.NotEqual,
	cypher.Less: cypher.Greater, cypher.LessOrEqual: cypher.GreaterOrEqual,
	cypher.Greater: cypher.Less, cypher.GreaterOrEqual: cypher.LessOrEqual,
}

// indexedTest recognises a condition that an index can answer.
func (f filter) indexedTest(condition cypher.Expr) (test, bool) {
	t, ok := asTest(condition, f.subject)
	if !ok || t.key == idProperty {
		return t, ok && (t.op == cypher.In || t.op == cypher.Equal)
	}
	_, indexed := f.snapshot.Index(t.key)
	return t, indexed && !f.snapshot.IsVectorProperty(t.key)
}

func asTest(condition cypher.Expr, subject cypher.Variable) (test, bool) {
	operation, _ := condition.(cypher.Operation)
	for i, operand := range operation.Operands {
		p, _ := operand.(cypher.Property)
		if !isVariable(p.Of, subject) {
			continue
		}
		t := test{key: p.Key, op: operation.Op}
		switch {
		case t.op == cypher.IsNull:
			t.other = cypher.Literal{Value: true}
		case mirrored[t.op] != "" && i == 1:
			t.op, t.other = mirrored[t.op], operation.Operands[0]
		case i == 0 && (mirrored[t.op] != "" || t.op == cypher.In || t.op == cypher.StartsWith):
			t.other = operation.Operands[1]
		default:
			return test{}, false
		}
		if t.op == cypher.NotEqual {
			t.op, t.negate = cypher.Equal, true
		}
		return t, !cypher.Uses(t.other).Has(subject)
	}
	return test{}, false
}

func isVariable(expr cypher.Expr, v cypher.Variable) bool {
	other, ok := expr.(cypher.Variable)
	return ok && other.Slot == v.Slot
}

// comparands returns what the test compares with in this row, if an index can look for that. Any may be null.
func (f filter) comparands(t test) (values []any, ok bool) {
	value, err := f.env.Eval(t.other)
	values, ok = []any{value}, err == nil // An error is for the nodes that come to it.
	if _, isText := value.(string); t.op == cypher.StartsWith && !isText {
		values[0] = nil
	} else if t.op == cypher.In && value != nil {
		values, ok = value.([]any)
	}
	return values, ok && !slices.ContainsFunc(values, func(value any) bool { return value != nil && !index.Indexable(value) })
}

// ranges returns the values for which the test is true, and those for which it is not null.
func (t test) ranges(values []any) (holds []index.Range, defined index.Range) {
	switch t.op {
	case cypher.Equal, cypher.In:
		for _, value := range values {
			holds = append(holds, index.Equal(value))
		}
		return holds, index.AllValues()
	case cypher.StartsWith:
		holds = append(holds, index.StartingWith(values[0].(string)))
	case cypher.Less, cypher.LessOrEqual:
		holds = append(holds, index.Below(values[0], t.op == cypher.LessOrEqual))
	default:
		holds = append(holds, index.Above(values[0], t.op == cypher.GreaterOrEqual))
	}
	return holds, index.AllOfKind(values[0])
}

func (f filter) whereIndexed(t test, comparands []any, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	want = want != t.negate
	known := slices.DeleteFunc(slices.Clone(comparands), func(value any) bool { return value == nil })
	switch {
	case len(comparands) == 0:
		return split(among, roaring.New(), want), nil
	case len(known) == 0, len(known) < len(comparands) && !want: // With a null, the test is never false.
		return roaring.New(), nil
	case t.key == idProperty:
		named, err := f.withIDs(known)
		return split(among, named, want), err
	}
	values, err := f.indexes.Values(f.snapshot, t.key)
	if err != nil {
		return nil, err
	}
	find := func(ranges ...index.Range) *roaring.Bitmap {
		found, failure := values.Find(ranges...)
		found.And(among)
		err = errors.Join(err, failure)
		return found
	}
	var found *roaring.Bitmap
	if t.op == cypher.IsNull {
		if found = find(index.AllValues()); want {
			found = roaring.AndNot(among, found)
		}
	} else if holds, defined := t.ranges(known); want {
		found = find(holds...)
	} else {
		found = roaring.AndNot(find(defined), find(holds...))
	}
	return found, err
}

// withIDs passes over values that are not the id of a node.
func (r *reader) withIDs(values []any) (*roaring.Bitmap, error) {
	nodes := roaring.New()
	for _, value := range values {
		id, _ := value.(string)
		if err := r.ctx.Err(); err != nil {
			return nodes, err
		} else if node, err := r.snapshot.Number(id); err == nil {
			nodes.Add(node)
		} else if !errors.Is(err, kv.ErrNoNode) {
			return nodes, err
		}
	}
	return nodes, nil
}
