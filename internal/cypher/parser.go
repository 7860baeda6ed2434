package cypher

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on a query.
const (
	MaxBytes     = 64 << 10
	MaxDepth     = 100 // of expressions, and of values
	MaxHops      = 10
	MaxVariables = 512 // with the columns, and the nodes and edges that have no name

	maxConstantBytes = 256 << 20
)

// ParseCondition reads an expression about one node, which has the slot 0.
func ParseCondition(source, node string, params map[string]any) (Expr, error) {
	p := newParser(source, params)
	p.declare(node, nodeKind)
	expr := p.expression()
	if p.peek(0).kind != endToken {
		p.unexpected("an operator or the end")
	}
	return expr, p.err
}

// A parser descends by precedence. After its first error it sees only the end of the input, so the rules need not
// check for one.
type parser struct {
	source   string
	params   map[string]any // as they were given
	values   map[string]any // of the parameters that have been used
	tokens   []token
	lastEnd  int // of the last token that was taken
	depth    int
	branches int // how many CASEs are open
	err      error
	folder   *Env // computes the constant parts

	scope    map[string]Variable
	kinds    []kind    // by slot
	grouping *grouping // nil where no aggregate may stand
}

func newParser(source string, params map[string]any) *parser {
	p := &parser{source: source, params: params, values: map[string]any{}, scope: map[string]Variable{}}
	p.folder = NewEnv(context.Background(), nil, maxConstantBytes)
	if len(source) > MaxBytes {
		p.err = Errorf("the text has %d bytes; the limit is %d, so pass long lists as parameters", len(source), MaxBytes)
	} else if !utf8.ValidString(source) {
		p.err = Errorf("the text is not UTF-8")
	}
	p.lex()
	return p
}

func (p *parser) failAt(at Position, format string, args ...any) {
	if p.err == nil {
		p.err = at.Place(Errorf(format, args...))
	}
}

// unsupported refuses Cypher that is outside the subset.
func (p *parser) unsupported(what string) { p.failAt(p.peek(0).at, "%s is not supported", what) }

func (p *parser) unexpected(wanted string) {
	if t := p.peek(0); t.kind == endToken {
		p.failAt(t.at, "expected %s, but the text ends", wanted)
	} else {
		p.failAt(t.at, "expected %s, not %.40q", wanted, t.text)
	}
}

var noToken token

func (p *parser) peek(ahead int) *token {
	if p.err != nil || ahead >= len(p.tokens) {
		return &noToken
	}
	return &p.tokens[ahead]
}

func (p *parser) next() *token {
	t := p.peek(0)
	if t.kind != endToken {
		p.tokens, p.lastEnd = p.tokens[1:], t.end
	}
	return t
}

// sees reports whether the tokens from ahead on are these keywords or symbols.
func (p *parser) sees(ahead int, texts ...string) bool {
	for i, text := range texts {
		if t := p.peek(ahead + i); t.kind != wordToken && t.kind != symbolToken || !strings.EqualFold(t.text, text) {
			return false
		}
	}
	return true
}

func (p *parser) accept(texts ...string) bool {
	if !p.sees(0, texts...) {
		return false
	}
	for range texts {
		p.next()
	}
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(fmt.Sprintf("%q", text))
	}
}

// acceptOp takes any of ops.
func (p *parser) acceptOp(ops ...Op) (Op, bool) {
	for _, op := range ops {
		if first, second, twoWords := strings.Cut(string(op), " "); twoWords && p.accept(first, second) || !twoWords && p.accept(first) {
			return op, true
		}
	}
	return "", false
}

func (p *parser) name(what string) string {
	if t := p.peek(0); !t.isName() || t.text == "" {
		p.unexpected(what)
	}
	return p.next().text
}

// apply makes an operation, or its value if its operands are constant.
func (p *parser) apply(at Position, op Op, operands ...Expr) Expr {
	operation := Operation{op, operands, at}
	if p.err != nil || functions[op].grows || slices.ContainsFunc(operands, func(e Expr) bool { _, constant := e.(Literal); return !constant }) {
		return operation
	}
	for _, operand := range operands { // That bounds the time too, which no context does here.
		if err := p.folder.spendOn(operand.(Literal).Value); err != nil {
			p.failAt(at, "%v", err)
			return operation
		}
	}
	value, err := p.folder.Eval(operation)
	if err != nil && p.branches > 0 { // It is an error only if its branch is taken.
		return operation
	}
	p.err = err
	return Literal{value}
}

// nested parses something that may contain itself.
func (p *parser) nested(rule func() Expr) Expr {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > MaxDepth {
		p.failAt(p.peek(0).at, "the expression nests more than %d deep", MaxDepth)
		return Literal{}
	}
	return rule()
}

// chain parses operands that are joined, from the left, by any of ops.
func (p *parser) chain(operand func() Expr, ops ...Op) Expr {
	left := operand()
	for {
		at := p.peek(0).at
		op, found := p.acceptOp(ops...)
		if !found {
			return left
		}
		left = p.apply(at, op, left, operand())
	}
}

// since returns the text from a token up to the last that was taken.
func (p *parser) since(first *token) string { return p.source[first.start:max(first.start, p.lastEnd)] }
