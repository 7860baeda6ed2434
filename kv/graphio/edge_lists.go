package graphio

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/cairn/cairn/kv"
)

// readKonect reads a table whose columns the format fixes. The two sides of a bipartite graph each count from 1.
func (s *source) readKonect(visit func(*row) error) error {
	err := s.eachLine(func(_ int, line string) error {
		if strings.HasPrefix(strings.TrimLeft(line, "% "), "bip") {
			s.FromSpace, s.ToSpace = cmp.Or(s.FromSpace, "left"), cmp.Or(s.ToSpace, "right")
		}
		return errEnough
	})
	if err != nil {
		return err
	}
	s.implied, s.Delimiter, s.TimeUnit = []string{"src", "dst", "weight", "time"}, "space", cmp.Or(s.TimeUnit, "s")
	return s.readTable(visit)
}

// readCites reads LINQS citations, in which the cited paper comes first.
func (s *source) readCites(visit func(*row) error) error {
	s.implied = []string{"dst", "src"}
	return s.readTable(visit)
}

// readNetworkX reads what write_edgelist writes by default: two ends and a Python dict.
func (s *source) readNetworkX(visit func(*row) error) error {
	return s.eachLine(func(number int, line string) error {
		before, dict, found := strings.Cut(line, " {")
		if !found && isMarked(line) {
			return nil
		}
		ends := strings.Fields(before)
		if len(ends) != 2 || !found {
			return errors.New("the line is not two ids and a dict, as in: a b {'weight': 2}")
		}
		edge := record{Edges, number, []string{"src", "dst"}, []any{ends[0], ends[1]}}
		attributes, err := parseJSONObject(pythonWord.ReplaceAllStringFunc("{"+dict, pythonAsJSON))
		if err == nil {
			err = edge.addObject("", attributes)
		}
		if err != nil {
			return err
		}
		return s.visitRecord(edge, visit)
	})
}

var pythonWord = regexp.MustCompile(`'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|True|False|None|nan`)

func pythonAsJSON(word string) string {
	switch word[0] {
	case '\'':
		return `"` + pythonEscapes.Replace(word[1:len(word)-1]) + `"`
	case '"':
		return word
	case 'N', 'n':
		return "null"
	}
	return strings.ToLower(word)
}

var pythonEscapes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `"`, `\"`, `\x`, `\u00`)

func (r *reading) endSpaces() (from, to string) {
	return cmp.Or(r.FromSpace, r.IDSpace), cmp.Or(r.ToSpace, r.IDSpace)
}

// importAdjacency reads lines of a node and its neighbours.
func (r *reading) importAdjacency() error {
	fromSpace, toSpace := r.endSpaces()
	r.usedSpaces = []string{fromSpace, toSpace}
	separators := " \t,;"
	if r.Delimiter != "" {
		separators = string(r.delimiters())
	}
	err := r.eachLine(func(number int, line string) error {
		if isComment(line) || isMarked(line) && r.report.Rows == 0 {
			return nil
		}
		r.report.Rows++
		edge := kv.Edge{}
		for id := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
			if id = trimBlanks(id); edge.From == "" {
				edge.From = inSpace(fromSpace, strings.TrimSuffix(id, ":"))
				continue
			}
			if edge.To = inSpace(toSpace, id); id == "#" {
				edge.To = ""
				break
			}
			if err := r.addEdge(number, &edge); err != nil {
				return err
			}
		}
		if edge.To != "" {
			return nil
		}
		return r.ensureNode(number, edge.From)
	})
	return r.orEmpty(err)
}

// ensureNode is for a node that has no edges in a format that does not list nodes.
func (r *reading) ensureNode(line int, id string) error {
	err := r.queue.drain()
	if err == nil && r.options.Strict {
		err = r.requireListed(line, id)
	}
	if err != nil {
		return err
	}
	return r.loader.PutNode(kv.Node{ID: id})
}

func numberedID(space string, number int64) string {
	return inSpace(space, strconv.FormatInt(number, 10))
}
