package cypher

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/kv"
)

// seesPattern tells "(n)-->()" from "(n.x) - 1".
func (p *parser) seesPattern() bool {
	if !p.sees(0, "(") {
		return false
	}
	at := 1
	if p.peek(at).isName() {
		at++
	}
	for p.sees(at, ":") || p.sees(at, "|") || p.sees(at, "&") {
		if at++; p.peek(at).isName() {
			at++
		}
	}
	if p.sees(at, "{") || p.sees(at, "WHERE") {
		at = p.skipTo(at, ")")
	}
	return p.seesLink(at)
}

var brackets = map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

// skipTo looks ahead for a symbol, past whatever stands in brackets. It stops too where its own brackets close.
func (p *parser) skipTo(ahead int, symbol string) int {
	for open := 0; p.peek(ahead).kind != endToken; ahead++ {
		if t := p.peek(ahead); t.kind == symbolToken {
			if open += brackets[t.text]; open < 0 || open == 0 && t.text == symbol && brackets[symbol] == 0 {
				break
			}
		}
	}
	return ahead
}

func (p *parser) seesLink(closing int) bool {
	at := closing + 1
	if p.sees(at, "<") {
		at++
	}
	return p.sees(closing, ")") && (p.sees(at, "-", "[") || p.sees(at, "-", "-", ">") || p.sees(at, "-", "-", "("))
}

// A matchParser reads the pattern of one match.
type matchParser struct {
	*parser
	*Match
	first  int  // the first slot that it declares
	closed bool // It may not name new variables.
}

func (p *parser) newMatch() *matchParser {
	return &matchParser{parser: p, Match: &Match{}, first: len(p.kinds)}
}

func (m *matchParser) finish() *Match {
	used := Uses(m.Conditions...).With(m.Nodes...)
	if m.Search != nil {
		used = used.Or(Uses(m.Search.Vector)).With(m.Search.Score)
	}
	for _, link := range m.Links {
		used = used.With(link.Variable)
	}
	for _, path := range m.Paths {
		used = used.With(path.Variable)
	}
	m.Outer = used.before(m.first)
	m.Declared = used.Minus(m.Outer)
	return m.Match
}

func (p *parser) patternCondition() Expr {
	defer p.enter()()
	m := p.newMatch()
	m.closed = true
	m.path()
	return &Subquery{Match: m.finish()}
}

// subquery reads EXISTS { … } or COUNT { … }.
func (p *parser) subquery() Expr {
	defer p.enter()()
	counts := p.sees(0, "COUNT")
	p.next()
	p.expect("{")
	p.accept("MATCH")
	m := p.newMatch()
	m.paths()
	if m.where(); p.peek(0).kind == wordToken {
		p.unsupported(p.peek(0).text + " in a subquery")
	}
	p.expect("}")
	return &Subquery{m.finish(), counts}
}

func (m *matchParser) where() {
	if m.accept("WHERE") {
		m.require(m.expression())
	}
}

func (m *matchParser) require(condition Expr) { m.Conditions = Conjuncts(m.Conditions, condition) }

func (m *matchParser) paths() {
	for more := true; more; more = m.accept(",") {
		if !m.peek(0).isName() || !m.sees(1, "=") {
			m.path()
			continue
		}
		at, name, firstLink := m.peek(0).at, m.newName(), len(m.Links)
		m.expect("=")
		operands := []Expr{m.path()}
		for i := firstLink; i < len(m.Links); i++ {
			m.Links[i].Read, operands = true, append(operands, m.Links[i].Variable)
		}
		if _, taken := m.scope[name]; taken {
			m.failAt(at, "%s is already defined", name)
		}
		m.Paths = append(m.Paths, Item{m.declare(name, otherKind), Operation{makePath, operands, at}})
	}
}

// path returns its first node.
func (m *matchParser) path() Variable {
	for _, selector := range []string{"shortestPath", "allShortestPaths", "SHORTEST", "ANY", "ALL", "REPEATABLE", "DIFFERENT"} {
		if m.sees(0, selector) {
			m.unsupported(selector)
		}
	}
	first := m.node()
	for left := first; m.sees(0, "-") || m.sees(0, "<", "-"); {
		left = m.link(left)
	}
	if m.sees(0, "(") {
		m.unsupported("a quantified path pattern")
	}
	return first
}

// element reads the name of a node or an edge, if it has one, and returns the variable if that exists.
func (m *matchParser) element(k kind) (v Variable, exists bool) {
	t := m.peek(0)
	if !t.isName() || m.sees(0, "WHERE") {
		return Variable{}, false
	}
	if v, exists = m.scope[m.name("the name of a variable")]; m.err != nil {
		return Variable{}, false
	} else if !exists && m.closed {
		m.failAt(t.at, "%s is not defined; a pattern in an expression cannot name new variables, but one in EXISTS { … } can", t.text)
	} else if exists && m.kinds[v.Slot] != k && m.kinds[v.Slot] != unknownKind {
		m.failAt(t.at, "%s is already defined as something else", t.text)
	}
	return Variable{t.text, v.Slot}, exists
}

func (m *matchParser) node() Variable {
	if m.expect("("); m.sees(0, "(") {
		m.unsupported("a quantified path pattern")
	}
	v, exists := m.element(nodeKind)
	if !exists {
		v = m.declare(v.Name, nodeKind)
	}
	if !slices.Contains(m.Nodes, v) {
		m.Nodes = append(m.Nodes, v)
	}
	if m.accept(":") {
		m.require(m.labels(v))
	}
	m.properties(v, m.require)
	m.where()
	m.expect(")")
	return v
}

func (m *matchParser) properties(of Variable, require func(Expr)) {
	if m.sees(0, "$") {
		m.unsupported("a parameter in place of a pattern's properties")
	}
	if m.sees(0, "{") {
		m.entries(func(key string, at Position) { require(m.relate(at, Equal, Property{of, key, at}, m.expression())) })
	}
}

// link reads an edge and the node after it, which it returns.
func (m *matchParser) link(left Variable) Variable {
	link := Link{Left: left, MinHops: 1, MaxHops: 1}
	leftward := m.accept("<")
	if m.expect("-"); m.accept("[") {
		m.linkDetails(&link)
		m.expect("]")
	} else {
		link.Variable = m.declare("", edgeKind)
	}
	m.expect("-")
	if rightward := m.accept(">"); rightward && !leftward {
		link.Direction = kv.Out
	} else if leftward && !rightward {
		link.Direction = kv.In
	}
	if m.sees(0, "{") || m.sees(0, "+") || m.sees(0, "*") {
		m.failAt(m.peek(0).at, "a quantified relationship is not supported; give the hops as -[*1..3]-")
	}
	link.Right = m.node()
	m.Links = append(m.Links, link)
	return link.Right
}

func (m *matchParser) linkDetails(link *Link) {
	at := m.peek(0).at
	named, exists := m.element(edgeKind)
	for more := m.accept(":"); more; more = m.accept("|", ":") || m.accept("|") {
		if m.sees(0, "!") {
			m.unsupported("a type expression with !")
		}
		link.Types = append(link.Types, m.name("an edge type"))
	}
	k := edgeKind
	if link.IsList = m.sees(0, "*"); link.IsList {
		link.MinHops, link.MaxHops = m.hops()
		k = otherKind
	}
	switch {
	case !exists:
		link.Variable = m.declare(named.Name, k)
	case named.Slot >= m.first || link.IsList:
		m.failAt(at, "%s is already defined", named.Name)
	default:
		link.Variable = m.declare("", k)
		m.require(Operation{Equal, []Expr{link.Variable, named}, at})
		// That follows, but lets a plan start from the edge's ends.
		ends := m.apply(at, makeList, m.apply(at, "startnode", named), m.apply(at, "endnode", named))
		m.require(Operation{In, []Expr{link.Left, ends}, at})
	}
	link.Read = named.Name != "" || !m.sees(0, "]")
	switch {
	case !link.IsList:
		m.properties(link.Variable, m.require)
		m.where()
	case m.sees(0, "WHERE"):
		m.failAt(m.peek(0).at, "WHERE in a path of several hops is not supported; write all(e IN edges WHERE …)")
	case link.Read:
		edge := m.declare("", edgeKind)
		m.properties(edge, func(test Expr) {
			outer := Uses(test).Minus(Uses(edge)).With(link.Variable)
			m.require(&Loop{Op: All, Item: edge, List: link.Variable, Where: test, Outer: outer, At: at})
		})
	}
}

func (p *parser) hops() (least, most int) {
	at := p.next().at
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
	if most == -2 {
		p.failAt(at, "a path without an upper bound is not supported; give the hops as *1..N, with N at most %d", MaxHops)
	} else if least < 0 || most < least || most > MaxHops {
		p.failAt(at, "give the hops as *1..N, with N at most %d", MaxHops)
	}
	return least, most
}
