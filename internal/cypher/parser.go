package cypher

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/refusal"
)

// Limits on an expression.
const (
	MaxBytes = 64 << 10
	MaxDepth = 100
	MaxHops  = 10
)

// A Scope is what an expression may name.
type Scope struct {
	Variables []string
	Params    map[string]any
}

// Parse reads an expression. An error gives the line and column.
func Parse(source string, scope Scope) (Expr, error) {
	if len(source) > MaxBytes {
		return nil, refusal.Errorf("the expression has %d bytes; the limit is %d, so pass long lists as parameters", len(source), MaxBytes)
	}
	if !utf8.ValidString(source) {
		return nil, refusal.Errorf("the expression is not UTF-8")
	}
	p := &parser{source: source, scope: scope}
	p.lex()
	expr := p.expression()
	if p.peek(0).kind != endToken {
		p.unexpected("an operator or the end")
	}
	return expr, p.err
}

// A parser descends by precedence. After its first error it sees only the end of the input, so the rules need not
// check for one.
type parser struct {
	source string
	scope  Scope
	tokens []token
	depth  int
	err    error
}

func (p *parser) failAt(offset int, format string, args ...any) {
	if p.err == nil {
		before := p.source[:offset]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		p.err = refusal.Errorf("line %d, column %d: %s", strings.Count(before, "\n")+1, column, fmt.Sprintf(format, args...))
	}
}

func (p *parser) unexpected(wanted string) {
	if t := p.peek(0); t.kind == endToken {
		p.failAt(t.offset, "expected %s, but the text ends", wanted)
	} else {
		p.failAt(t.offset, "expected %s, not %.40q", wanted, t.text)
	}
}

func (p *parser) peek(ahead int) token {
	if p.err != nil || ahead >= len(p.tokens) {
		return token{offset: len(p.source)}
	}
	return p.tokens[ahead]
}

func (p *parser) next() token {
	t := p.peek(0)
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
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
	p.tokens = p.tokens[len(texts):]
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(fmt.Sprintf("%q", text))
	}
}

// acceptOp takes any of ops.
func (p *parser) acceptOp(ops ...Op) (Op, bool) {
	at := slices.IndexFunc(ops, func(op Op) bool { return p.accept(strings.Fields(string(op))...) })
	if at < 0 {
		return "", false
	}
	return ops[at], true
}

func (p *parser) name(what string) string {
	if kind := p.peek(0).kind; kind != wordToken && kind != quotedToken {
		p.unexpected(what)
	}
	return p.next().text
}

// apply makes an operation, or its value if its operands are constant. offset is for errors.
func (p *parser) apply(offset int, op Op, operands ...Expr) Expr {
	operation := Operation{op, operands}
	if slices.ContainsFunc(operands, func(e Expr) bool { _, constant := e.(Literal); return !constant }) {
		return operation
	}
	value, err := Eval(operation, nil)
	if err != nil {
		p.failAt(offset, "%v", err)
	}
	return Literal{value}
}

// nested parses something that may contain itself.
func (p *parser) nested(rule func() Expr) Expr {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > MaxDepth {
		p.failAt(p.peek(0).offset, "the expression nests more than %d deep", MaxDepth)
		return Literal{}
	}
	return rule()
}

// chain parses operands that are joined, from the left, by any of ops.
func (p *parser) chain(operand func() Expr, ops ...Op) Expr {
	left := operand()
	for {
		offset := p.peek(0).offset
		op, found := p.acceptOp(ops...)
		if !found {
			return left
		}
		left = p.apply(offset, op, left, operand())
	}
}
