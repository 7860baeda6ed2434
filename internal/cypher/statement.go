package cypher

import "strings"

// CutStatement cuts text after its first semicolon that is in no string, name or comment. blank says that there are only
// comments before that, or in all of text if there is none.
func CutStatement(text string) (statement, rest string, found, blank bool) {
	p := &parser{source: text}
	p.lex()
	for i, t := range p.tokens {
		if t.kind == symbolToken && t.text == ";" {
			return text[:t.end], text[t.end:], true, i == 0
		}
	}
	return text, "", false, p.err == nil && len(p.tokens) == 1
}

// OneLine returns a statement without its comments and line breaks.
func OneLine(text string) string {
	p := &parser{source: text}
	if p.lex(); p.err != nil || !strings.Contains(strings.TrimSpace(text), "\n") {
		return strings.ReplaceAll(strings.TrimSpace(text), "\n", " ")
	}
	var line strings.Builder
	for i, t := range p.tokens[:len(p.tokens)-1] {
		if i > 0 && t.start > p.tokens[i-1].end {
			line.WriteByte(' ')
		}
		line.WriteString(strings.ReplaceAll(text[t.start:t.end], "\n", `\n`))
	}
	return line.String()
}
