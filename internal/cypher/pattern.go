package cypher

import "strconv"

// seesPattern tells "(n)-->()" from "(n.x) - 1".
func (p *parser) seesPattern() bool {
	if !p.sees(0, "(") {
		return false
	}
	at := 1
	isName := func() bool { return p.peek(at).kind == wordToken || p.peek(at).kind == quotedToken }
	if isName() {
		at++
	}
	for p.sees(at, ":") {
		if at++; isName() {
			at++
		}
	}
	if p.sees(at, "{") {
		return true
	}
	if at++; p.sees(at, "<") && p.sees(at-1, ")") {
		return p.sees(at+1, "-", "-") || p.sees(at+1, "-", "[")
	}
	return p.sees(at-1, ")", "-", "-") || p.sees(at-1, ")", "-", "[")
}

func (p *parser) pattern() Expr {
	pattern := &Pattern{Left: p.nodePattern(), MinHops: 1, MaxHops: 1}
	pattern.Leftward = p.accept("<")
	if p.expect("-"); p.accept("[") {
		for more := p.accept(":"); more; more = p.accept("|", ":") || p.accept("|") {
			pattern.Types = append(pattern.Types, p.name("an edge type"))
		}
		if p.sees(0, "*") {
			pattern.MinHops, pattern.MaxHops = p.hops()
		}
		p.expect("]")
	}
	p.expect("-")
	pattern.Rightward = p.accept(">")
	if pattern.Right = p.nodePattern(); p.sees(0, "-") || p.sees(0, "<", "-") {
		p.failAt(p.peek(0).offset, "a pattern can have only one relationship")
	}
	return pattern
}

func (p *parser) hops() (least, most int) {
	offset := p.next().offset
	bound := func(otherwise int) int {
		if p.peek(0).kind != numberToken {
			return otherwise
		}
		number, err := strconv.Atoi(p.next().text)
		if err != nil {
			return -1
		}
		return number
	}
	most = bound(-2)
	if least = most; p.accept("..") {
		if most = bound(-2); least == -2 {
			least = 1
		}
	}
	if least < 0 || most < least || most > MaxHops {
		p.failAt(offset, "give the hops as *1..N, with N at most %d", MaxHops)
	}
	return least, most
}

func (p *parser) nodePattern() (node NodePattern) {
	if p.expect("("); !p.sees(0, ":") && !p.sees(0, "{") && !p.sees(0, ")") {
		node.Variable = p.variable()
	}
	for p.accept(":") {
		node.Labels = append(node.Labels, p.name("a label"))
	}
	if p.accept("{") {
		node.Props = map[string]any{}
		for more := !p.sees(0, "}"); more; more = p.accept(",") {
			key := p.name("the name of a property")
			p.expect(":")
			node.Props[key] = p.constant(p.expression)
		}
		p.expect("}")
	}
	p.expect(")")
	return node
}
