package cypher

import (
	"maps"
	"math"
	"reflect"
	"slices"
)

// A grouping is a projection that is being read.
type grouping struct {
	*Projection
	before map[string]Variable // the scope of the rows that come in
}

// A placed expression is one that may yet be refused.
type placed struct {
	Expr
	at Position
}

func (p *parser) projection(returns bool) *Projection {
	g := &grouping{&Projection{Distinct: p.accept("DISTINCT"), Limit: math.MaxInt64}, p.scope}
	first := len(p.kinds)
	p.grouping = g
	late := p.columns(g, returns)
	after := map[string]Variable{}
	for _, column := range g.Columns {
		after[column.Name] = column
	}
	p.scope = maps.Clone(g.before)
	if maps.Copy(p.scope, after); len(g.Aggregates) == 0 {
		p.grouping = nil
	}
	for more := p.accept("ORDER", "BY"); more; more = p.accept(",") {
		key := placed{at: p.peek(0).at, Expr: p.expression()}
		direction, _ := p.acceptOp("ASC", "ASCENDING", "DESC", "DESCENDING")
		g.Order, late = append(g.Order, SortKey{key.Expr, direction == "DESC" || direction == "DESCENDING"}), append(late, key)
	}
	if p.grouping = nil; p.accept("SKIP") || p.accept("OFFSET") {
		g.Skip = p.count("SKIP")
	}
	if p.accept("LIMIT") {
		g.Limit = p.count("LIMIT")
	}
	if !returns && p.accept("WHERE") {
		condition := placed{at: p.peek(0).at, Expr: p.expression()}
		g.Where, late = Conjuncts(nil, condition.Expr), append(late, condition)
	}
	for _, expr := range late {
		used := Uses(expr.Expr)
		g.Carried = g.Carried.Or(used.before(first))
		if (g.Distinct || len(g.Aggregates) > 0) && !g.determines(expr.Expr, used.Minus(used.before(first))) {
			p.failAt(expr.at, "with DISTINCT or an aggregate, this can read only what the rows are grouped by")
		}
	}
	p.scope = after
	return g.Projection
}

// columns reads the items of a projection, and returns those with an aggregate.
func (p *parser) columns(g *grouping, returns bool) (totals []placed) {
	add := func(to *[]Item, at Position, name string, expr Expr) {
		if slices.ContainsFunc(g.Columns, func(column Variable) bool { return column.Name == name }) {
			p.failAt(at, "two columns are named %.80s; rename one with AS", name)
		}
		column := Variable{name, p.declare("", p.kindOf(expr)).Slot}
		g.Columns, *to = append(g.Columns, column), append(*to, Item{column, expr})
	}
	more := true
	if at := p.peek(0).at; p.accept("*") {
		for _, name := range slices.Sorted(maps.Keys(p.scope)) {
			add(&g.Keys, at, name, p.scope[name])
		}
		if more = p.accept(","); len(g.Columns) == 0 && returns && !more {
			p.failAt(at, "there is no variable for * to return")
		}
	}
	for ; more; more = p.accept(",") {
		start, aggregates := p.peek(0), len(g.Aggregates)
		expr := p.expression()
		name := p.since(start)
		aggregated := len(g.Aggregates) > aggregates
		if v, isVariable := expr.(Variable); p.accept("AS") {
			name = p.name("the name of a column")
		} else if isVariable && !aggregated {
			name = v.Name
		} else if !returns {
			p.failAt(start.at, "in WITH, name this with AS")
		}
		if aggregated {
			add(&g.Totals, start.at, name, expr)
			totals = append(totals, placed{expr, start.at})
		} else {
			add(&g.Keys, start.at, name, expr)
		}
	}
	return totals
}

// aggregate reads the arguments of a call such as count(*), and returns the variable that will hold its result.
func (p *parser) aggregate(name *token, op Op) Expr {
	g, at := p.grouping, name.at
	if g == nil {
		p.failAt(at, "%s cannot stand here: an aggregate belongs among the columns of WITH or RETURN, and not within another", op)
		return Literal{}
	}
	scope := p.scope
	p.scope, p.grouping = g.before, nil
	a := Aggregate{Op: op, At: at, Operand: Literal{true}}
	if op != "count" || !p.accept("*") {
		a.Distinct = p.accept("DISTINCT")
		a.Operand = p.expression()
	}
	if op == percentileCont || op == percentileDisc {
		p.expect(",")
		share, isNumber := asFloat(p.constant(p.expression))
		if a.share = share; !isNumber || share < 0 || share > 1 {
			p.failAt(at, "a percentile must be from 0 to 1")
		}
	}
	p.expect(")")
	a.Variable = Variable{p.since(name), p.declare("", unknownKind).Slot}
	p.scope, p.grouping, g.Aggregates = scope, g, append(g.Aggregates, a)
	return a.Variable
}

// determines reports whether an expression is the same for all rows of a group, if the known variables are.
func (g *grouping) determines(expr Expr, known Slots) bool {
	if slices.ContainsFunc(g.Keys, func(key Item) bool { return same(key.Expr, expr) }) {
		return true
	}
	operands := parts(expr)
	switch expr := expr.(type) {
	case Variable:
		return known.Has(expr)
	case *Loop:
		if known = known.With(expr.Item); expr.Op == reduce {
			known = known.With(expr.Total)
		}
	case *Subquery:
		operands = nil
		for _, v := range expr.Outer.Variables() {
			operands = append(operands, v)
		}
	}
	return !slices.ContainsFunc(operands, func(operand Expr) bool { return !g.determines(operand, known) })
}

// same reports whether two expressions are written alike.
func same(a, b Expr) bool {
	switch a := a.(type) {
	case Literal:
		const small = 1024 // Large parameters would make this slow, and it cannot be stopped.
		b, ok := b.(Literal)
		return ok && size(a.Value, small, MaxDepth) <= small && reflect.DeepEqual(a, b)
	case Variable:
		b, ok := b.(Variable)
		return ok && a.Slot == b.Slot
	case Property:
		b, ok := b.(Property)
		return ok && a.Key == b.Key && same(a.Of, b.Of)
	case Operation:
		b, ok := b.(Operation)
		return ok && a.Op == b.Op && slices.EqualFunc(a.Operands, b.Operands, same)
	}
	return a == b
}
