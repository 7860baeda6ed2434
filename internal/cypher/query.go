package cypher

import (
	"slices"
	"strings"
)

// Parse reads a query. Its errors are of the type [Error].
func Parse(source string, params map[string]any) (*Query, error) {
	p := newParser(source, params)
	q := &Query{Explain: p.accept("EXPLAIN")}
	for returned := false; !returned && p.err == nil; {
		var clause Clause
		switch {
		case p.accept("MATCH"):
			clause = p.match(false)
		case p.accept("OPTIONAL", "MATCH"):
			clause = p.match(true)
		case p.accept("UNWIND"):
			list := p.expression()
			p.expect("AS")
			clause = &Unwind{Item{p.declare(p.newName(), unknownKind), list}}
		case p.accept("WITH"):
			clause = p.projection(false)
		case p.accept("RETURN"):
			clause, returned = p.projection(true), true
		default:
			p.unexpectedClause("MATCH, OPTIONAL MATCH, UNWIND, WITH or RETURN")
		}
		q.Clauses = append(q.Clauses, clause)
	}
	if p.accept(";"); p.peek(0).kind != endToken {
		p.unexpectedClause("the end of the query")
	}
	return q, p.err
}

var (
	writingClauses = strings.Fields("ALTER COPY CREATE DELETE DETACH DROP FOREACH INSERT MERGE REMOVE SET")
	otherClauses   = strings.Fields("CALL CYPHER FILTER FINISH LET LOAD NEXT PROFILE SHOW START UNION USE USING YIELD")
)

func (p *parser) unexpectedClause(wanted string) {
	p.accept("OPTIONAL")
	t := p.peek(0)
	switch word := strings.ToUpper(t.text); {
	case t.kind == wordToken && slices.Contains(writingClauses, word):
		p.failAt(t.at, "%s is not supported: queries only read", word)
	case t.kind == wordToken && slices.Contains(otherClauses, word):
		p.unsupported(word)
	default:
		p.unexpected(wanted)
	}
}

func (p *parser) match(optional bool) *Match {
	m := p.newMatch()
	m.Optional = optional
	m.paths()
	if m.where(); p.sees(0, "SEARCH") {
		m.search()
		m.where()
	}
	return m.finish()
}

// search reads SEARCH node IN (VECTOR INDEX property FOR vector [WHERE condition] LIMIT k) [SCORE AS name].
func (m *matchParser) search() {
	s := &Search{At: m.next().at}
	at := m.peek(0).at
	if s.Node = m.variable(); s.Node.Slot < m.first || !slices.Contains(m.Nodes, s.Node) {
		m.failAt(at, "SEARCH needs a node that this MATCH introduces")
	}
	m.expect("IN")
	if m.expect("("); m.sees(0, "FULLTEXT") {
		m.unsupported("a FULLTEXT index")
	}
	m.expect("VECTOR")
	m.expect("INDEX")
	s.Property = m.name("the name of a vector property")
	m.expect("FOR")
	at, s.Vector = m.peek(0).at, m.expression()
	if used := Uses(s.Vector); used.Has(s.Node) || !used.Within(used.before(m.first).With(m.Nodes...)) {
		m.failAt(at, "of this MATCH, the vector to search for can read only the other nodes")
	}
	m.where()
	m.expect("LIMIT")
	s.Limit = m.count("LIMIT")
	m.expect(")")
	name := ""
	if m.accept("SCORE") {
		m.expect("AS")
		name = m.newName()
	}
	s.Score, m.Search = m.declare(name, otherKind), s
}

// count reads the number after a keyword such as LIMIT.
func (p *parser) count(keyword string) int64 {
	at := p.peek(0).at
	count, isWhole := p.constant(p.expression).(int64)
	if !isWhole || count < 0 {
		p.failAt(at, "%s needs a whole number that is not negative", keyword)
	}
	return count
}
