package cypher

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // a name in backticks
	stringToken
	numberToken
	symbolToken
)

type token struct {
	kind       tokenKind
	text       string
	start, end int
	at         Position
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

var pairs = []string{"<=", ">=", "<>", "!=", "=~", ".."}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (p *parser) lex() {
	p.tokens = make([]token, 0, min(len(p.source)/2, 256))
	last := token{at: Position{1, 1}}
	for at := 0; p.err == nil; {
		rest := strings.TrimLeftFunc(p.source[at:], unicode.IsSpace)
		at = len(p.source) - len(rest)
		first, size := utf8.DecodeRuneInString(rest)
		t := token{kind: symbolToken, text: rest[:size], start: at, at: last.at.after(p.source[last.start:at])}
		switch last = t; {
		case rest == "":
			t.kind = endToken
			p.tokens = append(p.tokens, t)
			return
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			at += len(line)
			continue
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if at += len(comment) + 4; !closed {
				p.failAt(t.at, "this comment is never closed")
			}
			continue
		case first == '\'' || first == '"' || first == '`':
			size = p.quoted(&t)
		case isDigit(rest, 0) || first == '.' && isDigit(rest, 1):
			size = numberLength(rest)
			t.kind, t.text = numberToken, rest[:size]
		case isWordRune(first):
			size = len(rest) - len(strings.TrimLeftFunc(rest, isWordRune))
			t.kind, t.text = wordToken, rest[:size]
		case slices.Contains(pairs, rest[:min(2, len(rest))]):
			t.text, size = rest[:2], 2
		}
		at += size
		t.end = at
		p.tokens = append(p.tokens, t)
	}
}

func (at Position) after(text string) Position {
	for _, r := range text {
		if at.Column++; r == '\n' {
			at = Position{at.Line + 1, 1}
		}
	}
	return at
}

func isDigit(text string, at int) bool { return at < len(text) && text[at] >= '0' && text[at] <= '9' }

func numberLength(text string) (end int) {
	digits := func() {
		for isDigit(text, end) {
			end++
		}
	}
	if digits(); isDigit(text, end+1) && text[end] == '.' {
		end++
		digits()
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		if signed := text[end+1] == '-' || text[end+1] == '+'; isDigit(text, end+1) || signed && isDigit(text, end+2) {
			end += 2
			digits()
		}
	}
	return end
}

// quoted reads a string, which has backslash escapes, or a name in backticks, which doubles them.
func (p *parser) quoted(t *token) (size int) {
	quote, rest := p.source[t.start], p.source[t.start+1:]
	if t.kind = stringToken; quote == '`' {
		t.kind = quotedToken
	}
	var text strings.Builder
	for rest != "" {
		switch {
		case quote == '`' && strings.HasPrefix(rest, "``"), quote != '`' && (strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`)):
			text.WriteByte(rest[1])
			rest = rest[2:]
		case rest[0] == quote:
			t.text = text.String()
			return len(p.source) - len(rest) + 1 - t.start
		case rest[0] == '\\' && quote != '`':
			r, _, tail, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				p.failAt(t.at.after(p.source[t.start:len(p.source)-len(rest)]), `this is not an escape; write a backslash as \\`)
				return 1
			}
			text.WriteRune(r)
			rest = tail
		default:
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	p.failAt(t.at, "this quote is never closed")
	return 1
}
