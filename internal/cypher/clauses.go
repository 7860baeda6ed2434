package cypher

import "github.com/cairn/cairn/kv"

// A Query is clauses, each of which makes rows from those of the one before. The last is the RETURN.
type Query struct {
	Explain bool
	Clauses []Clause
}

// A Clause is a *Match, an *Unwind or a *Projection.
type Clause any

// A Match is a pattern, taken apart: the labels and properties that it names have become conditions.
type Match struct {
	Optional   bool
	Nodes      []Variable // each once
	Links      []Link     // No two of them match the same edge.
	Paths      []Item
	Conditions []Expr // All must be true.
	Search     *Search

	Outer    Slots // the variables from outside that it reads
	Declared Slots
}

// A Link is an edge of a pattern, or a list of them.
type Link struct {
	Variable
	Left, Right      Variable
	Types            []string
	Direction        kv.Direction // as Left sees it
	IsList           bool
	MinHops, MaxHops int
	Read             bool // Something may read the variable.
}

// A Search keeps a node of a match to the nearest few. Its condition is among those of the match.
type Search struct {
	Node, Score Variable
	Property    string
	Vector      Expr
	Limit       int64
	At          Position
}

// An Unwind makes a row of each item of a list.
type Unwind struct{ Item }

// An Item gives a variable the value of an expression.
type Item struct {
	Variable
	Expr Expr
}

// A Projection is a WITH or a RETURN.
type Projection struct {
	Columns    []Variable
	Keys       []Item // the columns without an aggregate
	Aggregates []Aggregate
	Totals     []Item // the columns that read the variables of Aggregates
	Distinct   bool
	Order      []SortKey
	Skip       int64
	Limit      int64
	Where      []Expr
	// Carried is the earlier variables that Totals, Order and Where read. Any row of a group can supply them.
	Carried Slots
}

// A SortKey is one expression of an ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
}
