package cypher

import (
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
	kind   tokenKind
	text   string
	offset int
}

var pairs = []string{"<=", ">=", "<>", "!=", "=~", ".."}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (p *parser) lex() {
	for at := 0; p.err == nil; {
		rest := strings.TrimLeftFunc(p.source[at:], unicode.IsSpace)
		at = len(p.source) - len(rest)
		first, size := utf8.DecodeRuneInString(rest)
		t := token{symbolToken, rest[:size], at}
		switch {
		case rest == "":
			p.tokens = append(p.tokens, token{endToken, "", at})
			return
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			at += len(line)
			continue
		case first == '\'' || first == '"' || first == '`':
			t, size = p.quoted(at)
		case isDigit(rest, 0) || first == '.' && isDigit(rest, 1):
			size = numberLength(rest)
			t = token{numberToken, rest[:size], at}
		case isWordRune(first):
			size = len(rest) - len(strings.TrimLeftFunc(rest, isWordRune))
			t = token{wordToken, rest[:size], at}
		}
		for _, pair := range pairs {
			if strings.HasPrefix(rest, pair) {
				t.text, size = pair, len(pair)
			}
		}
		p.tokens, at = append(p.tokens, t), at+size
	}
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
func (p *parser) quoted(start int) (t token, size int) {
	quote, rest := p.source[start], p.source[start+1:]
	if t = (token{stringToken, "", start}); quote == '`' {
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
			return t, len(p.source) - len(rest) + 1 - start
		case rest[0] == '\\' && quote != '`':
			r, _, tail, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				p.failAt(len(p.source)-len(rest), `this is not an escape; write a backslash as \\`)
				return t, 1
			}
			text.WriteRune(r)
			rest = tail
		default:
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	p.failAt(start, "this quote is never closed")
	return t, 1
}
