package query

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A test compares one property with constants.
type test struct {
	key    string
	op     cypher.Op // In stands for Equal too
	values []any
	negate bool
}

var mirrored = map[cypher.Op]cypher.Op{
	cypher.Equal: cypher.Equal, cypher.NotEqual: cypher.NotEqual,
	cypher.Less: cypher.Greater, cypher.LessOrEqual: cypher.GreaterOrEqual,
	cypher.Greater: cypher.Less, cypher.GreaterOrEqual: cypher.LessOrEqual,
}

// indexedTest recognises a condition that an index can answer.
func (f *filter) indexedTest(condition cypher.Expr) (test, bool) {
	t, ok := asTest(condition)
	if !ok || slices.ContainsFunc(t.values, func(value any) bool { return !index.Indexable(value) }) {
		return test{}, false
	}
	if t.key == idProperty {
		return t, t.op == cypher.In
	}
	_, indexed := f.snapshot.Index(t.key)
	return t, indexed && !f.snapshot.HasVectors(t.key)
}

func asTest(condition cypher.Expr) (test, bool) {
	if p, bare := condition.(cypher.Operation); bare && p.Op == cypher.IsNull {
		subject, ok := p.Operands[0].(cypher.Property)
		return test{key: subject.Key, op: cypher.IsNull}, ok
	}
	operation, _ := condition.(cypher.Operation)
	if len(operation.Operands) != 2 {
		return test{}, false
	}
	op, left, right := operation.Op, operation.Operands[0], operation.Operands[1]
	if _, backwards := left.(cypher.Literal); backwards {
		op, left, right = mirrored[op], right, left
	}
	subject, isProperty := left.(cypher.Property)
	constant, isConstant := right.(cypher.Literal)
	t, ok := test{key: subject.Key, op: op, values: []any{constant.Value}}, mirrored[op] != ""
	switch op {
	case cypher.Equal, cypher.NotEqual:
		t.op, t.negate = cypher.In, op == cypher.NotEqual
	case cypher.In:
		t.values, _ = constant.Value.([]any)
		ok = len(t.values) > 0
	case cypher.StartsWith:
		_, ok = constant.Value.(string)
	}
	return t, ok && isProperty && isConstant
}

// ranges returns the values for which the test is true, and those for which it is not null.
func (t test) ranges() (holds []index.Range, defined index.Range) {
	switch t.op {
	case cypher.In:
		for _, value := range t.values {
			holds = append(holds, index.Equal(value))
		}
		return holds, index.AnyValue()
	case cypher.StartsWith:
		holds = append(holds, index.Prefixed(t.values[0].(string)))
	case cypher.Less, cypher.LessOrEqual:
		holds = append(holds, index.Below(t.values[0], t.op == cypher.LessOrEqual))
	default:
		holds = append(holds, index.Above(t.values[0], t.op == cypher.GreaterOrEqual))
	}
	return holds, index.KindOf(t.values[0])
}

func (f *filter) whereIndexed(t test, want bool, among *roaring.Bitmap) (*roaring.Bitmap, error) {
	want = want != t.negate
	if t.key == idProperty {
		named, err := f.withIDs(t.values)
		if want {
			return roaring.And(among, named), err
		}
		return roaring.AndNot(among, named), err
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
		if found = find(index.AnyValue()); want {
			found = roaring.AndNot(among, found)
		}
	} else if holds, defined := t.ranges(); want {
		found = find(holds...)
	} else {
		found = roaring.AndNot(find(defined), find(holds...))
	}
	return found, err
}

// withIDs passes over values that are not the id of a node.
func (f *filter) withIDs(values []any) (*roaring.Bitmap, error) {
	nodes := roaring.New()
	for _, value := range values {
		id, _ := value.(string)
		if node, err := f.snapshot.Number(id); err == nil {
			nodes.Add(node)
		} else if !errors.Is(err, kv.ErrNoNode) {
			return nodes, err
		}
	}
	return nodes, nil
}
