package cypher

import (
	"time"
)

// Eval returns the value of an expression. As in Cypher, nil is unknown, and what depends on it is unknown too.
func (e *Env) Eval(expr Expr) (any, error) {
	switch expr := expr.(type) {
	case Literal:
		return expr.Value, nil
	case Variable:
		return e.Get(expr), nil
	case HasLabel:
		return e.hasLabel(e.Get(expr.Of), expr.Label)
	case *Subquery:
		count, err := e.graph.Count(expr)
		if expr.Counts {
			return count, err
		}
		return count > 0, err
	case Property:
		of, err := e.Eval(expr.Of)
		if err != nil {
			return nil, err
		}
		value, err := e.property(of, expr.Key)
		return e.made(expr.At, value, err)
	case *Loop:
		mark := e.Mark()
		value, err := e.loop(expr)
		e.Release(mark)
		return e.made(expr.At, value, err)
	}
	operation, mark, base := expr.(Operation), e.Mark(), len(e.operands)
	value, err := e.operation(operation)
	clear(e.operands[base:])
	e.operands = e.operands[:base]
	e.Release(mark)
	return e.made(operation.At, value, err)
}

// made accounts for a value that has just been computed.
func (e *Env) made(at Position, value any, err error) (any, error) {
	if err == nil {
		err = e.spendOn(value)
	}
	if err != nil {
		return nil, at.Place(err)
	}
	return value, e.ctx.Err()
}

// Test returns the value of a condition, which is a bool or nil.
func (e *Env) Test(condition Expr) (any, error) {
	defer e.Release(e.Mark())
	value, err := e.Eval(condition)
	if err == nil {
		err = positionOf(condition).Place(checkTruth(value))
	}
	return value, err
}

// Holds reports whether all conditions are true.
func (e *Env) Holds(conditions ...Expr) (bool, error) {
	for _, condition := range conditions {
		truth, err := e.Test(condition)
		if holds, _ := truth.(bool); !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

func positionOf(expr Expr) Position {
	switch expr := expr.(type) {
	case Property:
		return expr.At
	case Operation:
		return expr.At
	}
	return Position{}
}

func (e *Env) hasLabel(element any, label string) (any, error) {
	switch element := element.(type) {
	case nil:
		return nil, nil
	case Node:
		return e.graph.HasLabel(element, label), nil
	case Edge:
		return e.graph.Type(element) == label, nil
	}
	return nil, Errorf("%s has no labels", Describe(element))
}

func (e *Env) property(of any, key string) (any, error) {
	switch value := of.(type) {
	case nil:
		return nil, nil
	case Node, Edge:
		return e.graph.Property(of, key)
	case map[string]any:
		return value[key], nil
	case time.Time:
		if part := timeParts[key]; part != nil {
			return part(value), nil
		}
	}
	return nil, Errorf("%s has no property %.40q", Describe(of), key)
}

func (e *Env) operation(operation Operation) (any, error) {
	if operation.Op == choose {
		return e.choose(operation.Operands)
	}
	base := len(e.operands)
	for _, operand := range operation.Operands {
		value, err := e.Eval(operand)
		if err != nil {
			return nil, err
		}
		// These need not look further, which lets one operand guard the next.
		truth, known := value.(bool)
		if known && (operation.Op == And && !truth || operation.Op == Or && truth) || operation.Op == coalesce && value != nil {
			return value, nil
		}
		e.operands = append(e.operands, value)
	}
	return e.operate(operation.Op, e.operands[base:])
}

func (e *Env) choose(operands []Expr) (any, error) {
	subject, err := e.Eval(operands[0])
	for operands = operands[1:]; len(operands) > 1 && err == nil; operands = operands[2:] {
		var value any
		value, err = e.Eval(operands[0])
		if equal, _ := Equals(subject, value).(bool); equal {
			return e.Eval(operands[1])
		}
	}
	if err != nil {
		return nil, err
	}
	return e.Eval(operands[0])
}

func (e *Env) loop(loop *Loop) (any, error) {
	list, err := e.Eval(loop.List)
	if list == nil || err != nil {
		return nil, err
	}
	items, isList := AsList(list)
	switch {
	case !isList:
		return nil, Errorf("IN needs a list, not %s", Describe(list))
	case loop.Op == reduce:
		return e.reduce(loop, items)
	case loop.Op == mapList:
		return e.mapList(loop, items)
	}
	return e.quantify(loop, items)
}

func (e *Env) reduce(loop *Loop, items []any) (any, error) {
	mark := e.Mark()
	total, err := e.Eval(loop.Start)
	for i := 0; i < len(items) && err == nil; i++ {
		e.Set(loop.Item, items[i])
		e.Set(loop.Total, total)
		total, err = e.Eval(loop.Yield)
		e.Release(mark)
		total, err = e.made(loop.At, total, err)
	}
	return total, err
}

func (e *Env) mapList(loop *Loop, items []any) (_ any, err error) {
	list := []any{}
	for _, item := range items {
		e.Set(loop.Item, item)
		kept := true
		if loop.Where != nil {
			kept, err = e.Holds(loop.Where)
		}
		if kept && loop.Yield != nil {
			item, err = e.Eval(loop.Yield)
		}
		if kept && err == nil {
			list, err = append(list, item), e.Spend(valueBytes)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (e *Env) quantify(loop *Loop, items []any) (any, error) {
	// all looks for an item that fails, and the others for those that pass.
	found, enough, unknown := 0, 1, false
	if loop.Op == "single" {
		enough = 2
	}
	for i := 0; i < len(items) && found < enough; i++ {
		e.Set(loop.Item, items[i])
		truth, err := e.Test(loop.Where)
		if err != nil {
			return nil, err
		}
		if unknown = unknown || truth == nil; truth == (loop.Op != All) {
			found++
		}
	}
	switch {
	case found < enough && unknown:
		return nil, nil
	case loop.Op == "any" || loop.Op == "single":
		return found == 1, nil
	}
	return found == 0, nil
}
