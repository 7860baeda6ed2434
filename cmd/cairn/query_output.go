package main

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cairn/cairn/query"
)

// writeResult writes the rows of a query. A table shows nodes, edges and paths as Cypher writes them, and the other
// formats as JSON.
func writeResult(w io.Writer, format string, columns []string, rows iter.Seq2[[]any, error]) error {
	return rowWriters[format](w, columns, func(add addRow) error {
		for row, err := range rows {
			for i := 0; i < len(row) && format == tableFormat; i++ {
				if _, isText := row[i].(string); !isText && row[i] != nil {
					row[i] = cypherText(row[i])
				}
			}
			if err == nil {
				err = add(row...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func cypherText(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(value)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = cypherText(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		var entries []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, key+": "+cypherText(value[key]))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	case query.Node:
		return "(" + elementText(value.ID, value.Labels, value.Props) + ")"
	case query.Edge:
		return "(" + value.From + ")-" + edgeText(value) + "->(" + value.To + ")"
	case query.Path:
		text := []byte("(" + value.Nodes[0].ID + ")")
		for i, edge := range value.Edges {
			shape := "<-[:%s]-(%s)"
			if edge.From == value.Nodes[i].ID {
				shape = "-[:%s]->(%s)"
			}
			text = fmt.Appendf(text, shape, edge.Type, value.Nodes[i+1].ID)
		}
		return string(text)
	}
	return cellText(value)
}

func edgeText(edge query.Edge) string {
	props := map[string]any{}
	if maps.Copy(props, edge.Props); edge.Weight != nil {
		props["weight"] = *edge.Weight
	}
	if !edge.Time.IsZero() {
		props["time"] = edge.Time
	}
	return "[" + elementText("", []string{edge.Type}, props) + "]"
}

func elementText(id string, labels []string, props map[string]any) string {
	text := strings.Join(append([]string{id}, labels...), ":")
	if len(props) > 0 {
		text += " " + cypherText(props)
	}
	return text
}

// pointAt adds to a fault of a query the line that it is in, and a mark under its column.
func pointAt(text string, err error) error {
	const around = 50
	fault, isFault := errors.AsType[*query.Error](err)
	lines := strings.Split(text, "\n")
	if !isFault || fault.Line < 1 || fault.Line > len(lines) {
		return err
	}
	line := []rune(lines[fault.Line-1])
	for i, r := range line {
		if unicode.IsControl(r) {
			line[i] = ' '
		}
	}
	column := max(0, min(fault.Column-1, len(line)))
	start := max(0, column-around)
	return fmt.Errorf("%w\n  %s\n  %*s", err, string(line[start:min(len(line), column+around)]), column-start+1, "^")
}
