package cypher

import (
	"math"
	"strconv"
	"strings"
)

// The rules, from the loosest binding to the tightest.

func (p *parser) expression() Expr  { return p.nested(func() Expr { return p.chain(p.exclusion, Or) }) }
func (p *parser) exclusion() Expr   { return p.chain(p.conjunction, Xor) }
func (p *parser) conjunction() Expr { return p.chain(p.negation, And) }

func (p *parser) negation() Expr {
	if at := p.peek(0).at; p.accept("NOT") {
		return p.apply(at, Not, p.nested(p.negation))
	}
	return p.comparison()
}

// comparison reads a < b < c as a < b AND b < c.
func (p *parser) comparison() Expr {
	var all Expr
	for left := p.predicate(); ; {
		at := p.peek(0).at
		op, found := p.acceptOp(Equal, NotEqual, "!=", Less, LessOrEqual, Greater, GreaterOrEqual)
		switch {
		case !found && all == nil:
			return left
		case !found:
			return all
		case op == "!=":
			op = NotEqual
		}
		if all != nil && p.depth > 1 && !isPlain(left) {
			// The middle operand is used twice, so nesting would double the work at each level.
			p.failAt(at, "write this chain of comparisons with AND")
		}
		right := p.predicate()
		if link := p.relate(at, op, left, right); all == nil {
			all = link
		} else {
			all = p.apply(at, And, all, link)
		}
		left = right
	}
}

func isPlain(expr Expr) bool {
	switch expr := expr.(type) {
	case Literal, Variable:
		return true
	case Property:
		return isPlain(expr.Of)
	}
	return false
}

// relate applies a comparison. Ids are text, so a whole number that is compared with one is read as its digits: it
// could otherwise match no node, and under NOT would silently match all.
func (p *parser) relate(at Position, op Op, left, right Expr) Expr {
	switch op {
	case Equal, NotEqual:
		left, right = p.asIDOf(at, right, left), p.asIDOf(at, left, right)
	case In:
		right = p.asIDOf(at, left, right)
	}
	return p.apply(at, op, left, right)
}

func (p *parser) asIDOf(at Position, id, value Expr) Expr {
	property, _ := id.(Property)
	owner, isVariable := property.Of.(Variable)
	switch {
	case !isVariable || property.Key != IDProperty || p.err != nil:
		return value
	case p.kinds[owner.Slot] == unknownKind:
		return p.apply(at, asID, value, owner)
	case p.kinds[owner.Slot] != nodeKind:
		return value
	}
	value = p.apply(at, asID, value)
	if constant, ok := value.(Literal); ok {
		ids, isList := constant.Value.([]any)
		if !isList {
			ids = []any{constant.Value}
		}
		for _, id := range ids {
			if _, isText := id.(string); !isText && id != nil {
				p.failAt(at, "an id is text, not %s; put it in quotes", Describe(id))
			}
		}
	}
	return value
}

func (p *parser) predicate() Expr {
	left := p.sum()
	for {
		at := p.peek(0).at
		if p.accept("IS", "NULL") {
			left = p.apply(at, IsNull, left)
		} else if p.accept("IS", "NOT", "NULL") {
			left = p.apply(at, Not, p.apply(at, IsNull, left))
		} else if op, found := p.acceptOp(In, StartsWith, endsWith, contains); found {
			left = p.relate(at, op, left, p.sum())
		} else if p.accept(string(matches)) {
			left = p.apply(at, matches, left, p.regularExpression())
		} else {
			return left
		}
	}
}

func (p *parser) regularExpression() Expr {
	at := p.peek(0).at
	text, isText := p.constant(p.sum).(string)
	if !isText {
		p.failAt(at, "=~ needs a regular expression as text")
	}
	compiled, err := p.folder.compileWhole(text)
	if err != nil {
		p.failAt(at, "=~ needs a regular expression: %v", err)
	}
	return Literal{compiled}
}

func (p *parser) constant(rule func() Expr) any {
	at := p.peek(0).at
	literal, constant := rule().(Literal)
	if !constant {
		p.failAt(at, "only a literal or a parameter can stand here")
	}
	return literal.Value
}

func (p *parser) sum() Expr     { return p.chain(p.product, "+", "-") }
func (p *parser) product() Expr { return p.chain(p.power, "*", "/", "%") }
func (p *parser) power() Expr   { return p.chain(p.signed, "^") }

func (p *parser) signed() Expr {
	at := p.peek(0).at
	switch {
	case p.sees(0, "-") && p.peek(1).kind == numberToken: // The least integer has no positive twin.
		p.next()
		return p.number("-")
	case p.accept("-"):
		return p.apply(at, "*", Literal{int64(-1)}, p.nested(p.signed))
	case p.accept("+"):
		return p.apply(at, "*", Literal{int64(1)}, p.nested(p.signed))
	}
	return p.postfix()
}

func (p *parser) postfix() Expr {
	for value := p.atom(); ; {
		switch at := p.peek(0).at; {
		case p.accept("."):
			constant, _ := value.(Literal)
			key := p.name("the name of a property")
			if entries, isMap := constant.Value.(map[string]any); isMap {
				value = Literal{entries[key]}
			} else {
				value = Property{value, key, at}
			}
		case p.accept("["):
			value = p.subscript(at, value)
		default:
			return value
		}
	}
}

func (p *parser) subscript(at Position, list Expr) Expr {
	defer p.expect("]")
	var from, to Expr = Literal{int64(0)}, Literal{int64(math.MaxInt64)}
	if !p.sees(0, "..") {
		from = p.expression()
	}
	if !p.accept("..") {
		return p.apply(at, subscript, list, from)
	}
	if !p.sees(0, "]") {
		to = p.expression()
	}
	return p.apply(at, slice, list, from, to)
}

func (p *parser) number(sign string) Expr {
	t := p.next()
	if !strings.ContainsAny(t.text, ".eE") {
		whole, err := strconv.ParseInt(sign+t.text, 10, 64)
		if err != nil {
			p.failAt(t.at, "the integer is too large")
		}
		return Literal{whole}
	}
	number, _ := strconv.ParseFloat(sign+t.text, 64) // Only its size can be wrong.
	if math.IsInf(number, 0) {
		p.failAt(t.at, "the number is too large")
	}
	return Literal{number}
}
