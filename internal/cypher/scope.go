package cypher

import (
	"maps"
	"slices"
	"strings"
)

// A kind is what the parser knows of a variable's values.
type kind int

const (
	unknownKind kind = iota
	nodeKind
	edgeKind
	otherKind
)

// declare makes a variable, which hides any other of its name.
func (p *parser) declare(name string, k kind) Variable {
	if len(p.kinds) == MaxVariables {
		p.failAt(p.peek(0).at, "the query has more than %d variables, columns, nodes and edges", MaxVariables)
		return Variable{}
	}
	v := Variable{name, len(p.kinds)}
	if p.kinds = append(p.kinds, k); name != "" {
		p.scope[name] = v
	}
	return v
}

// newName reads the name of a variable that must not exist yet.
func (p *parser) newName() string {
	at, name := p.peek(0).at, p.name("the name of a variable")
	if _, taken := p.scope[name]; taken {
		p.failAt(at, "%s is already defined", name)
	}
	return name
}

// enter begins a part whose variables end with it, and that cannot hold an aggregate.
func (p *parser) enter() (leave func()) {
	scope, grouping := p.scope, p.grouping
	p.scope, p.grouping = maps.Clone(scope), nil
	return func() { p.scope, p.grouping = scope, grouping }
}

var keywords = strings.Fields("AND AS ELSE END LIMIT MATCH OR ORDER RETURN SKIP THEN UNWIND WHEN WHERE WITH")

func (p *parser) variable() Variable {
	t := p.peek(0)
	v, defined := p.scope[t.text]
	if !t.isName() || !defined && t.kind == wordToken && slices.Contains(keywords, strings.ToUpper(t.text)) {
		p.unexpected("a value")
	} else if !defined {
		p.failAt(t.at, "%s is not defined; %s", t.text, p.advice(t.text))
	}
	p.next()
	return v
}

func (p *parser) advice(undefined string) string {
	names := slices.Sorted(maps.Keys(p.scope))
	switch len(names) {
	case 0:
		return "write text in quotes"
	case 1:
		return "write a property as " + names[0] + "." + undefined + ", and text in quotes"
	}
	return "the variables here are " + strings.Join(names, ", ")
}

func (p *parser) kindOf(expr Expr) kind {
	if v, ok := expr.(Variable); ok && p.err == nil {
		return p.kinds[v.Slot]
	}
	return unknownKind
}
