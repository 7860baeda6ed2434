package query

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/cypher"
)

// A source calls emit for each of its rows.
type source func(emit proceed) error

// A stage is a part of a plan that looks at more than one row, or decides when they end.
type stage interface {
	runOver(rows source, emit proceed) error
	fmt.Stringer
}

// A pipeline is the plan of a whole query.
type pipeline struct {
	*reader
	rows  source
	parts []fmt.Stringer
}

func planQuery(r *reader, searcher *Searcher, q *cypher.Query) *pipeline {
	p := &pipeline{reader: r, rows: func(emit proceed) error { return emit() }}
	clauses := q.Clauses
	if len(clauses) > 1 {
		if count, ok := asCount(r, clauses[0], clauses[1]); ok {
			projection := clauses[1].(*cypher.Projection)
			p.add(count, computeStep{r, projection.Totals})
			p.arrange(projection)
			clauses = clauses[2:]
		}
	}
	for i, clause := range clauses {
		switch clause := clause.(type) {
		case *cypher.Unwind:
			p.add(unwindStep{r, clause})
		case *cypher.Projection:
			p.project(clause)
		case *cypher.Match:
			var steps []step
			if distinct := ignoresRepeats(clauses[i+1:]); clause.Search != nil {
				steps = planSearch(r, searcher, clause, distinct)
			} else {
				steps = planMatch(r, clause, clause.Outer, distinct)
			}
			if clause.Optional {
				steps = []step{&optionalStep{reader: r, steps: steps, declared: clause.Declared.Variables()}}
			}
			p.add(steps...)
		}
	}
	return p
}

// ignoresRepeats reports whether clauses give the same rows, however often each row comes in.
func ignoresRepeats(clauses []cypher.Clause) bool {
	for _, clause := range clauses {
		switch p, ok := clause.(*cypher.Projection); {
		case !ok:
		case len(p.Aggregates) > 0:
			return !slices.ContainsFunc(p.Aggregates, func(a cypher.Aggregate) bool { return !a.IgnoresRepeats() })
		case p.Distinct || p.Skip > 0 || p.Limit < math.MaxInt64:
			return p.Distinct
		}
	}
	return false
}

func (p *pipeline) add(steps ...step) {
	before := p.rows
	p.rows = func(emit proceed) error { return before(chain(steps, emit)) }
	for _, s := range steps {
		p.parts = append(p.parts, s)
	}
}

func (p *pipeline) addStage(s stage) {
	before := p.rows
	p.rows, p.parts = func(emit proceed) error { return s.runOver(before, emit) }, append(p.parts, s)
}

func (p *pipeline) project(c *cypher.Projection) {
	if len(c.Keys) > 0 {
		p.add(computeStep{p.reader, c.Keys})
	}
	switch {
	case len(c.Aggregates) > 0:
		p.addStage(groupStage{p.reader, c})
		p.add(computeStep{p.reader, c.Totals})
	case c.Distinct && len(c.Columns) > 0:
		p.add(&distinctStep{reader: p.reader, columns: c.Columns})
	case c.Distinct:
		p.addStage(windowStage{0, 1})
	}
	p.arrange(c)
}

// arrange adds the parts of a projection that follow its columns.
func (p *pipeline) arrange(c *cypher.Projection) {
	if len(c.Order) > 0 {
		p.addStage(newSort(p.reader, c))
	}
	if c.Skip > 0 || c.Limit < math.MaxInt64 {
		p.addStage(windowStage{c.Skip, c.Limit})
	}
	if len(c.Where) > 0 {
		p.add(checkStep{p.reader, c.Where})
	}
}

func (p *pipeline) explain() (lines []string) {
	for _, part := range p.parts {
		if text := part.String(); text != "" {
			lines = append(lines, strings.Split(text, "\n")...)
		}
	}
	return lines
}

// windowStage is SKIP and LIMIT.
type windowStage struct{ skip, limit int64 }

func (s windowStage) String() string {
	if s.limit == math.MaxInt64 {
		return fmt.Sprint("Skip ", s.skip)
	} else if s.skip == 0 {
		return fmt.Sprint("Stop after ", s.limit)
	}
	return fmt.Sprintf("Skip %d, and stop after %d", s.skip, s.limit)
}

func (s windowStage) runOver(rows source, emit proceed) error {
	if s.limit == 0 {
		return nil
	}
	return unlessEnough(rows(func() error {
		if s.skip > 0 {
			s.skip--
			return nil
		}
		err := emit()
		if s.limit--; s.limit == 0 && err == nil {
			return errEnough
		}
		return err
	}))
}
