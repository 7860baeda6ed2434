package cypher

import (
	"slices"
	"strings"
)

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
	case p.sees(0, "$"):
		return p.parameter()
	case p.accept("["):
		return p.list(t.at)
	case p.sees(0, "{"):
		var operands []Expr
		p.entries(func(key string, _ Position) { operands = append(operands, Literal{key}, p.expression()) })
		return p.apply(t.at, makeMap, operands...)
	case p.accept("CASE"):
		return p.cases(t.at)
	case p.sees(0, "EXISTS", "{"), p.sees(0, "COUNT", "{"):
		return p.subquery()
	case p.sees(0, "COLLECT", "{"):
		p.unsupported("a COLLECT subquery")
	case p.seesPattern():
		return p.patternCondition()
	case p.accept("("):
		defer p.expect(")")
		return p.expression()
	case p.seesCall():
		return p.call()
	}
	v := p.variable()
	if p.sees(0, "{") {
		p.unsupported("a map projection")
	}
	if p.accept(":") {
		return p.labels(v)
	}
	return v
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

// entries reads a map, whose values it leaves to value.
func (p *parser) entries(value func(key string, at Position)) {
	p.expect("{")
	for more := !p.sees(0, "}"); more; more = p.accept(",") {
		at, key := p.peek(0).at, p.name("the name of a property")
		p.expect(":")
		value(key, at)
	}
	p.expect("}")
}

func (p *parser) list(at Position) Expr {
	if p.peek(0).isName() && p.sees(1, "IN") && !p.sees(0, "null") && !p.sees(0, "true") && !p.sees(0, "false") {
		defer p.expect("]")
		return p.loop(at, mapList)
	}
	if p.seesPattern() && p.sees(p.skipTo(0, "|"), "|") {
		p.failAt(at, "a pattern comprehension is not supported; use OPTIONAL MATCH and collect")
	}
	return p.apply(at, makeList, p.expressions("]")...)
}

// loop reads what stands within the brackets of a [Loop].
func (p *parser) loop(at Position, op Op) Expr {
	loop, total := &Loop{Op: op, At: at}, ""
	if op == reduce {
		total = p.name("the name of a variable")
		p.expect("=")
		loop.Start = p.expression()
		p.expect(",")
	}
	item := p.name("the name of a variable")
	p.expect("IN")
	loop.List = p.expression()
	defer p.enter()()
	if loop.Item = p.declare(item, unknownKind); op == reduce {
		loop.Total = p.declare(total, unknownKind)
	} else if op != mapList || p.sees(0, "WHERE") {
		p.expect("WHERE")
		loop.Where = p.expression()
	}
	if op == reduce || op == mapList && p.sees(0, "|") {
		p.expect("|")
		loop.Yield = p.expression()
	}
	loop.Outer = Uses(parts(loop)...).before(loop.Item.Slot)
	return loop
}

// cases reads CASE WHEN c as CASE true WHEN c, with a check that c is a condition.
func (p *parser) cases(at Position) Expr {
	p.branches++
	operands, hasSubject := []Expr{Literal{true}}, !p.sees(0, "WHEN")
	if hasSubject {
		operands[0] = p.expression()
	}
	for p.expect("WHEN"); ; {
		testAt, test := p.peek(0).at, p.expression()
		if !hasSubject {
			test = p.apply(testAt, And, test)
		}
		p.expect("THEN")
		if operands = append(operands, test, p.expression()); !p.accept("WHEN") {
			break
		}
	}
	var otherwise Expr = Literal{}
	if p.accept("ELSE") {
		otherwise = p.expression()
	}
	p.expect("END")
	p.branches--
	return p.apply(at, choose, append(operands, otherwise)...)
}

func (p *parser) seesCall() bool {
	ahead := 0
	for p.peek(ahead).kind == wordToken && p.sees(ahead+1, ".") {
		ahead += 2
	}
	return p.peek(ahead).kind == wordToken && p.sees(ahead+1, "(")
}

func (p *parser) call() Expr {
	first := p.next()
	at, name := first.at, first.text
	for p.accept(".") {
		name += "." + p.next().text
	}
	p.expect("(")
	op := Op(strings.ToLower(name))
	switch {
	case slices.Contains([]Op{All, "any", "none", "single", reduce}, op):
		defer p.expect(")")
		return p.loop(at, op)
	case op == "exists":
		defer p.expect(")")
		if !p.seesPattern() {
			p.failAt(at, "exists takes a pattern; test a property with IS NOT NULL")
		}
		return p.nested(p.patternCondition)
	case op == "size" && p.seesPattern():
		p.failAt(at, "the size of a pattern is not supported; write COUNT { … }")
	case op == "shortestpath" || op == "allshortestpaths":
		p.failAt(at, "%s is not supported", name)
	case accumulators[op] != nil:
		return p.aggregate(first, op)
	case functions[op].call == nil:
		p.failAt(at, "there is no function %.80s; there are %s", name, functionNames())
	}
	arguments := p.expressions(")")
	if len(arguments) < functions[op].least || len(arguments) > functions[op].most {
		p.failAt(at, "%s cannot take %d arguments", name, len(arguments))
	}
	return p.apply(at, op, arguments...)
}

// labels reads what follows the colon of a label test: A:B for all of them, A|B for any.
func (p *parser) labels(v Variable) Expr {
	label := func() Expr {
		if p.sees(0, "!") || p.sees(0, "%") || p.sees(0, "(") || p.sees(0, "$") {
			p.unsupported("a label expression with " + p.peek(0).text)
		}
		return HasLabel{v, p.name("a label")}
	}
	test := label()
	for joint := Op(""); !p.seesYield(); {
		at := p.peek(0).at
		symbol, found := p.acceptOp(":", "&", "|")
		if !found {
			break
		}
		op := map[Op]Op{":": And, "&": And, "|": Or}[symbol]
		if joint != "" && op != joint {
			p.failAt(at, "mix label tests with AND and OR")
		}
		p.accept(":")
		test, joint = Operation{op, []Expr{test, label()}, at}, op
	}
	return test
}

// seesYield tells the bar in [n IN nodes WHERE n:A | n.name] from that in n:A|B.
func (p *parser) seesYield() bool {
	if !p.sees(0, "|") || p.depth < 2 || p.sees(1, ":") {
		return false
	}
	_, isVariable := p.scope[p.peek(1).text]
	return isVariable || !p.peek(1).isName() || p.sees(2, "(") || p.sees(1, "CASE")
}
