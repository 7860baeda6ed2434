package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
)

// A gmlReader reads GML: keys, each followed by a number, a string or a [list] of more keys.
type gmlReader struct {
	*source
	lines *lineReader
	rest  string // of the current line
	size  int    // of the current node or edge
}

func (s *source) readGML(visit func(*row) error) error {
	lines, err := s.lines()
	if err != nil {
		return err
	}
	g, graphs := &gmlReader{source: s, lines: lines}, 0
	err = g.list(0, func(key, token string) error {
		if key != "graph" || token != "[" {
			return g.value(token, 1, key, &record{})
		}
		if graphs++; graphs > 1 {
			return errors.New("the file holds more than one graph")
		}
		return g.graph(visit)
	})
	if err == nil && graphs == 0 {
		err = errors.New("not GML: there is no graph [ ... ]")
	}
	return cmp.Or(lines.failure(), atLine(lines.number, err))
}

var gmlKinds = map[string]Kind{"node": Nodes, "edge": Edges}

func (g *gmlReader) graph(visit func(*row) error) error {
	return g.list(1, func(key, token string) error {
		r := record{kind: gmlKinds[key], line: g.lines.number}
		if g.size = 0; r.kind == "" || token != "[" {
			return g.value(token, 2, key, &r)
		}
		if err := g.list(2, func(key, token string) error { return g.value(token, 3, key, &r) }); err != nil {
			return err
		}
		r.joinRepeats()
		for i, name := range r.names {
			_, isText := r.values[i].(string)
			switch {
			case name == "label": // a display name
				r.names[i] = propertyPrefix + name
			case name == "value" && r.kind == Edges && !isText && !slices.Contains(r.names, "weight") && g.Weight == "":
				r.names[i] = "weight"
			}
		}
		return g.visitRecord(r, visit)
	})
}

// list passes each key and the first token of its value to visit, up to the closing bracket.
func (g *gmlReader) list(depth int, visit func(key, token string) error) error {
	if depth > MaxNesting {
		return errNesting
	}
	for {
		key, err := g.token()
		switch {
		case err != nil:
			return err
		case key == "" && depth == 0, key == "]" && depth > 0:
			return nil
		case key == "":
			return errCutShort
		case !hasLetter(key[:1]) && key[0] != '_':
			return fmt.Errorf("%.40q stands where a GML key should", key)
		}
		token, err := g.token()
		if err == nil && (token == "" || token == "]") {
			err = fmt.Errorf("the key %.40q has no value", key)
		}
		if err == nil {
			err = visit(key, token)
		}
		if err != nil {
			return err
		}
	}
}

// value adds a value to a record. The keys of a list become names such as graphics.x.
func (g *gmlReader) value(token string, depth int, name string, to *record) error {
	if g.size += len(name) + len(token); g.size > MaxRowBytes {
		return errLongRow
	}
	if token == "[" {
		return g.list(depth, func(key, token string) error { return g.value(token, depth+1, name+"."+key, to) })
	}
	whole, isWhole := wholeNumber(token)
	number, isNumber := plainNumber(token)
	switch {
	case token[0] == '"':
		to.add(name, html.UnescapeString(token[1:]))
	case depth == 3 && (name == "id" || name == "source" || name == "target"), looksLikeCode(token):
		to.add(name, token)
	case isWhole:
		to.add(name, whole)
	case isNumber:
		to.add(name, number)
	case strings.EqualFold(token, "nan"):
	default:
		return fmt.Errorf("the value of %.40s is %.40q, which is neither a finite number nor in quotes", name, token)
	}
	return nil
}

// token returns "" at the end of the file. A string keeps its opening quote.
func (g *gmlReader) token() (string, error) {
	for g.rest = trimStart(g.rest); g.rest == "" || g.rest[0] == '#'; g.rest = trimStart(g.rest) {
		var more bool
		if g.rest, more = g.lines.next(); !more {
			return "", nil
		}
	}
	if g.rest[0] == '"' {
		text, rest, err := unquote(g.rest[1:], g.lines.next)
		if g.rest = rest; err != nil {
			return "", errors.New("a quotation mark is never closed")
		}
		return `"` + text, nil
	}
	end := strings.IndexAny(g.rest, " \t[]\"")
	if end < 0 {
		end = len(g.rest)
	}
	token := g.rest[:max(end, 1)]
	g.rest = g.rest[len(token):]
	return token, nil
}

func trimStart(text string) string { return strings.TrimLeft(text, " \t") }

// joinRepeats makes a list of the values of a name that comes more than once.
func (r *record) joinRepeats() {
	joined, places := record{kind: r.kind, line: r.line}, map[string]int{}
	for i, name := range r.names {
		at, again := places[name]
		if !again {
			places[name] = len(joined.names)
			joined.add(name, r.values[i])
			continue
		}
		list, isList := joined.values[at].([]any)
		if !isList {
			list = []any{joined.values[at]}
		}
		joined.values[at] = append(list, r.values[i])
	}
	*r = joined
}
