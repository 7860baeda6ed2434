// Package cypher parses a read-only subset of Cypher, and evaluates its expressions. It reads no storage: nodes, edges
// and patterns are answered by a [Graph].
//
// Values are nil, bool, int64, float64, string, time.Time, []any, map[string]any, []float32, kv.Sparse, [Node], [Edge]
// and [Path]. None is changed once it has been made.
package cypher

import "slices"

// An Expr is one of the types below. Parameters and constant parts have already become literals.
type Expr any

type (
	// Literal is a constant.
	Literal struct{ Value any }

	// A Variable is a slot of the row. No two declarations of a query share one. Name is empty if it has none.
	Variable struct {
		Name string
		Slot int
	}

	// Property is value.key.
	Property struct {
		Of  Expr
		Key string
		At  Position
	}

	// HasLabel is variable:Label, which for an edge tests the type.
	HasLabel struct {
		Of    Variable
		Label string
	}

	// Operation is an operator or a function with its operands.
	Operation struct {
		Op       Op
		Operands []Expr
		At       Position
	}

	// A Loop is a list comprehension, all, any, none, single or reduce. It is always used by pointer.
	Loop struct {
		Op           Op
		Item, Total  Variable // Only reduce has a total, which begins as Start.
		List, Start  Expr
		Where, Yield Expr
		Outer        Slots // the variables from outside that it reads
		At           Position
	}

	// A Subquery is whether a pattern has a match, or how many. It is always used by pointer.
	Subquery struct {
		*Match
		Counts bool
	}
)

// An Op is an operator as it is written, or the name of a function in lower case.
type Op string

// The operators that a planner may want to recognise.
const (
	Not            Op = "NOT"
	And            Op = "AND"
	Or             Op = "OR"
	Xor            Op = "XOR"
	Equal          Op = "="
	NotEqual       Op = "<>"
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
	In             Op = "IN"
	IsNull         Op = "IS NULL"
	StartsWith     Op = "STARTS WITH"
	All            Op = "all"

	endsWith  Op = "ENDS WITH"
	contains  Op = "CONTAINS"
	matches   Op = "=~"
	makeList  Op = "[,]"
	makeMap   Op = "{}"   // of keys and values in turn
	makePath  Op = "PATH" // of a node, and then edges and lists of edges
	subscript Op = "[]"
	slice     Op = "[..]"
	choose    Op = "CASE" // of a subject, tests and results in turn, and what it is otherwise
	asID      Op = "ID"   // of a value that is compared with the id of a node, and maybe that node
	mapList   Op = "[|]"
	reduce    Op = "reduce"
	coalesce  Op = "coalesce"
)

// IDProperty is how a query names a node's id.
const IDProperty = "id"

func parts(expr Expr) []Expr {
	switch expr := expr.(type) {
	case Property:
		return []Expr{expr.Of}
	case HasLabel:
		return []Expr{expr.Of}
	case Operation:
		return expr.Operands
	case *Loop:
		return slices.DeleteFunc([]Expr{expr.List, expr.Start, expr.Where, expr.Yield}, func(part Expr) bool { return part == nil })
	case *Subquery:
		return expr.Conditions
	}
	return nil
}

// Walk calls visit for an expression and all its parts.
func Walk(expr Expr, visit func(Expr)) {
	visit(expr)
	for _, part := range parts(expr) {
		Walk(part, visit)
	}
}

// Conjuncts appends the parts of a condition that AND joins.
func Conjuncts(to []Expr, condition Expr) []Expr {
	if both, ok := condition.(Operation); ok && both.Op == And {
		return Conjuncts(Conjuncts(to, both.Operands[0]), both.Operands[1])
	}
	return append(to, condition)
}

// Uses returns the variables that expressions read and do not declare.
func Uses(exprs ...Expr) (used Slots) {
	for _, expr := range exprs {
		switch expr := expr.(type) {
		case Variable:
			used = used.With(expr)
		case *Loop:
			used = used.Or(expr.Outer)
		case *Subquery:
			used = used.Or(expr.Outer)
		default:
			used = used.Or(Uses(parts(expr)...))
		}
	}
	return used
}
