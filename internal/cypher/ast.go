// Package cypher parses and evaluates Cypher expressions. It knows nothing of storage: nodes and patterns are
// answered by an [Env].
//
// Values are nil, bool, int64, float64, string, time.Time, []any, or whatever else the Env returns.
package cypher

// An Expr is one of the types below. Parameters and constant parts have already become literals.
type Expr any

type (
	// Literal is a constant.
	Literal struct{ Value any }

	// Property is variable.key.
	Property struct{ Variable, Key string }

	// HasLabel is variable:Label.
	HasLabel struct{ Variable, Label string }

	// Operation is an operator or a function with its operands.
	Operation struct {
		Op       Op
		Operands []Expr
	}

	// Pattern is true if the graph has such a path. It is always used by pointer.
	Pattern struct {
		Left, Right      NodePattern
		Types            []string
		Rightward        bool
		Leftward         bool
		MinHops, MaxHops int
	}
)

// A NodePattern is one end of a pattern.
type NodePattern struct {
	Variable string
	Labels   []string
	Props    map[string]any
}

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

	endsWith Op = "ENDS WITH"
	contains Op = "CONTAINS"
	matches  Op = "=~"
	makeList Op = "[]"
)

// Walk calls visit for an expression and all its parts.
func Walk(expr Expr, visit func(Expr)) {
	visit(expr)
	if operation, ok := expr.(Operation); ok {
		for _, operand := range operation.Operands {
			Walk(operand, visit)
		}
	}
}

// Conjuncts appends the parts of a condition that AND joins.
func Conjuncts(to []Expr, condition Expr) []Expr {
	if both, ok := condition.(Operation); ok && both.Op == And {
		return Conjuncts(Conjuncts(to, both.Operands[0]), both.Operands[1])
	}
	return append(to, condition)
}
