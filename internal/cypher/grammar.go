package cypher

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// The rules, from the loosest binding to the tightest.

func (p *parser) expression() Expr  { return p.nested(func() Expr { return p.chain(p.exclusion, Or) }) }
func (p *parser) exclusion() Expr   { return p.chain(p.conjunction, Xor) }
func (p *parser) conjunction() Expr { return p.chain(p.negation, And) }

func (p *parser) negation() Expr {
	if offset := p.peek(0).offset; p.accept("NOT") {
		return p.apply(offset, Not, p.nested(p.negation))
	}
	return p.comparison()
}

// comparison reads a < b < c as a < b AND b < c.
func (p *parser) comparison() Expr {
	var all Expr
	for left := p.predicate(); ; {
		offset := p.peek(0).offset
		op, found := p.acceptOp(Equal, NotEqual, "!=", Less, LessOrEqual, Greater, GreaterOrEqual)
		switch {
		case !found && all == nil:
			return left
		case !found:
			return all
		case op == "!=":
			op = NotEqual
		}
		if _, computed := left.(Operation); computed && all != nil && p.depth > 1 {
			// The middle operand is used twice, so nesting would double the work at each level.
			p.failAt(offset, "write this chain of comparisons with AND")
		}
		right := p.predicate()
		if link := p.apply(offset, op, left, right); all == nil {
			all = link
		} else {
			all = p.apply(offset, And, all, link)
		}
		left = right
	}
}

func (p *parser) predicate() Expr {
	left := p.sum()
	for {
		offset := p.peek(0).offset
		if p.accept("IS", "NULL") {
			left = p.apply(offset, IsNull, left)
		} else if p.accept("IS", "NOT", "NULL") {
			left = p.apply(offset, Not, p.apply(offset, IsNull, left))
		} else if op, found := p.acceptOp(In, StartsWith, endsWith, contains); found {
			left = p.apply(offset, op, left, p.sum())
		} else if p.accept(string(matches)) {
			left = p.apply(offset, matches, left, p.regularExpression())
		} else {
			return left
		}
	}
}

func (p *parser) regularExpression() Expr {
	offset := p.peek(0).offset
	text, isText := p.constant(p.sum).(string)
	compiled, err := compileWhole(text)
	if !isText || err != nil {
		p.failAt(offset, "=~ needs a regular expression: %v", err)
	}
	return Literal{compiled}
}

func (p *parser) constant(rule func() Expr) any {
	offset := p.peek(0).offset
	literal, constant := rule().(Literal)
	if !constant {
		p.failAt(offset, "only a literal or a parameter can stand here")
	}
	return literal.Value
}

func (p *parser) sum() Expr     { return p.chain(p.product, "+", "-") }
func (p *parser) product() Expr { return p.chain(p.power, "*", "/", "%") }
func (p *parser) power() Expr   { return p.chain(p.signed, "^") }

func (p *parser) signed() Expr {
	offset := p.peek(0).offset
	switch {
	case p.sees(0, "-") && p.peek(1).kind == numberToken: // The least integer has no positive twin.
		p.next()
		return p.number("-")
	case p.accept("-"):
		return p.apply(offset, "*", Literal{int64(-1)}, p.nested(p.signed))
	}
	return p.atom()
}

func (p *parser) number(sign string) Expr {
	t := p.next()
	if !strings.ContainsAny(t.text, ".eE") {
		whole, err := strconv.ParseInt(sign+t.text, 10, 64)
		if err != nil {
			p.failAt(t.offset, "the integer is too large")
		}
		return Literal{whole}
	}
	number, _ := strconv.ParseFloat(sign+t.text, 64) // Only its size can be wrong.
	if math.IsInf(number, 0) {
		p.failAt(t.offset, "the number is too large")
	}
	return Literal{number}
}

func (p *parser) atom() Expr {
	t := p.peek(0)
	switch {
	case t.kind == numberToken:
		return p.number("")
	case t.kind == stringToken:
		return Literal{p.next().text}
	case p.accept("true"), p.accept("false"):
		return Literal{strings.EqualFold(t.text, "true")}
	case p.accept("null"):
		return Literal{}
	case p.accept("$"):
		name := p.peek(0).text
		if p.peek(0).kind == numberToken {
			p.next()
		} else {
			p.name("the name of a parameter")
		}
		value, given := p.scope.Params[name]
		if !given {
			p.failAt(t.offset, "the parameter $%s has no value", name)
		}
		return Literal{value}
	case p.accept("["):
		return p.apply(t.offset, makeList, p.expressions("]")...)
	case p.seesPattern():
		return p.pattern()
	case p.accept("("):
		defer p.expect(")")
		return p.expression()
	case t.kind == wordToken && p.sees(1, "("):
		return p.call()
	}
	return p.access()
}

// expressions reads a list up to and with its closing bracket.
func (p *parser) expressions(closing string) (list []Expr) {
	for p.err == nil && !p.accept(closing) {
		if len(list) > 0 && !p.accept(",") {
			p.unexpected(`"," or "` + closing + `"`)
		}
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) call() Expr {
	t := p.next()
	op := Op(strings.ToLower(t.text))
	if functions[op] == nil {
		p.failAt(t.offset, "there is no function %s; there are %s", t.text, functionNames())
	}
	p.expect("(")
	arguments := p.expressions(")")
	if len(arguments) == 0 || len(arguments) > 1 && op != coalesce {
		p.failAt(t.offset, "%s cannot take %d arguments", t.text, len(arguments))
	}
	if p.err != nil {
		return Literal{}
	}
	return p.apply(t.offset, op, arguments...)
}

func (p *parser) variable() string {
	t := p.peek(0)
	if name := p.name("a value"); !slices.Contains(p.scope.Variables, name) && len(p.scope.Variables) > 0 {
		p.failAt(t.offset, "%s is not defined; write a property as %s.%[1]s, and text in quotes", name, p.scope.Variables[0])
	} else if len(p.scope.Variables) == 0 {
		p.failAt(t.offset, "%s is not defined; write text in quotes", name)
	}
	return t.text
}

// access reads a property of a variable, or a test of its labels: n:A:B for all of them, n:A|B for any.
func (p *parser) access() Expr {
	variable := p.variable()
	if p.accept(".") {
		return Property{variable, p.name("the name of a property")}
	}
	if !p.accept(":") {
		p.unexpected(`"." and a property, or ":" and a label`)
	}
	var test Expr = HasLabel{variable, p.name("a label")}
	for joint := Op(""); ; {
		offset := p.peek(0).offset
		symbol, found := p.acceptOp(":", "&", "|")
		if !found {
			return test
		}
		op := map[Op]Op{":": And, "&": And, "|": Or}[symbol]
		if joint != "" && op != joint {
			p.failAt(offset, "mix label tests with AND and OR")
		}
		test, joint = Operation{op, []Expr{test, HasLabel{variable, p.name("a label")}}}, op
	}
}
