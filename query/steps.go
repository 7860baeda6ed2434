package query

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/cypher"
)

// A plan has one row, which its steps overwrite. Each step gives its variables every combination of values that fits
// the row so far, and calls the rest of the plan for each. So nothing is copied, and no row is made before it is wanted.
type step interface {
	run(next proceed) error
	// String is for EXPLAIN. It is empty for a step that is not worth showing.
	fmt.Stringer
}

// proceed is the rest of a plan.
type proceed = func() error

func chain(steps []step, last proceed) proceed {
	if len(steps) == 0 {
		return last
	}
	first, rest := steps[0], chain(steps[1:], last)
	return func() error { return first.run(rest) }
}

// indented describes steps that are part of another.
func indented(title string, steps []step) string {
	for _, s := range steps {
		if text := s.String(); text != "" {
			title += "\n  " + strings.ReplaceAll(text, "\n", "\n  ")
		}
	}
	return title
}

// checkStep drops the rows for which a condition is not true.
type checkStep struct {
	*reader
	conditions []cypher.Expr
}

func (s checkStep) String() string { return "Filter " + cypher.Format(" AND ", s.conditions...) }

func (s checkStep) run(next proceed) error {
	if holds, err := s.env.Holds(s.conditions...); !holds {
		return err
	}
	return next()
}

// givenStep drops the rows in which a node that a pattern takes from an earlier clause is null.
type givenStep struct {
	*reader
	node cypher.Variable
}

func (givenStep) String() string { return "" }

func (s givenStep) run(next proceed) error {
	switch value := s.env.Get(s.node).(type) {
	case cypher.Node:
		return next()
	case nil:
		return nil
	default:
		return cypher.Errorf("a pattern needs %v to be a node, not %s", s.node, cypher.Describe(value))
	}
}

// computeStep gives variables the values of expressions.
type computeStep struct {
	*reader
	items []cypher.Item
}

func (s computeStep) String() string { return "Compute " + describeItems(s.items) }

func describeItems(items []cypher.Item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Name
	}
	return strings.Join(texts, ", ")
}

func (s computeStep) run(next proceed) error {
	defer s.env.Release(s.env.Mark())
	for _, item := range s.items {
		value, err := s.env.Eval(item.Expr)
		if err != nil {
			return err
		}
		s.env.Set(item.Variable, value)
	}
	return next()
}

type unwindStep struct {
	*reader
	*cypher.Unwind
}

func (s unwindStep) String() string { return "Unwind " + cypher.Format(" AS ", s.Expr, s.Variable) }

func (s unwindStep) run(next proceed) error {
	defer s.env.Release(s.env.Mark())
	value, err := s.env.Eval(s.Expr)
	items, isList := cypher.AsList(value)
	if !isList && value != nil {
		items = []any{value}
	}
	for i := 0; i < len(items) && err == nil; i++ {
		s.env.Set(s.Variable, items[i])
		if err = next(); err == nil {
			err = s.ctx.Err()
		}
	}
	return err
}

// optionalStep passes on a row of nulls if its steps find nothing.
type optionalStep struct {
	*reader
	steps    []step
	declared []cypher.Variable
	match    proceed
	found    bool
}

func (s *optionalStep) String() string { return indented("Optionally", s.steps) }

func (s *optionalStep) run(next proceed) error {
	if s.match == nil { // A step is always followed by the same rest.
		s.match = chain(s.steps, func() error {
			s.found = true
			return next()
		})
	}
	s.found = false
	if err := s.match(); err != nil || s.found {
		return err
	}
	for _, v := range s.declared {
		s.env.Set(v, nil)
	}
	return next()
}

// distinctStep drops the rows whose columns have been seen.
type distinctStep struct {
	*reader
	columns []cypher.Variable
	seen    cypher.Set
}

func (*distinctStep) String() string { return "Drop repeats" }

func (s *distinctStep) run(next proceed) error {
	key := s.env.Get(s.columns[0])
	if len(s.columns) > 1 {
		key = s.save(nil, s.columns)
	}
	if isNew, err := s.seen.Add(s.env, key); !isNew || err != nil {
		return err
	}
	return next()
}

// save appends the values of variables.
func (r *reader) save(to []any, variables []cypher.Variable) []any {
	for _, v := range variables {
		to = append(to, r.env.Get(v))
	}
	return to
}

// restore undoes save.
func (r *reader) restore(variables []cypher.Variable, values []any) {
	for i, v := range variables {
		r.env.Set(v, values[i])
	}
}
