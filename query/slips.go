package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// idsAsText reads a whole number that stands for an id as its digits. Ids are text, so it could otherwise match no
// node, and under NOT would silently match all.
func idsAsText(expr cypher.Expr) (err error) {
	var asText func(value any) any
	asText = func(value any) any {
		switch value := value.(type) {
		case nil, string:
		case int64:
			return strconv.FormatInt(value, 10)
		case []any:
			texts := make([]any, len(value))
			for i := range value {
				texts[i] = asText(value[i])
			}
			return texts
		default:
			err = fmt.Errorf("an id is text, not %s; put it in quotes", cypher.Describe(value))
		}
		return value
	}
	cypher.Walk(expr, func(part cypher.Expr) {
		if pattern, ok := part.(*cypher.Pattern); ok && orient(pattern).anchored() {
			props := orient(pattern).other.Props
			props[idProperty] = asText(props[idProperty])
		}
		operation, _ := part.(cypher.Operation)
		if operation.Op != cypher.Equal && operation.Op != cypher.NotEqual && operation.Op != cypher.In {
			return
		}
		for i, operand := range operation.Operands {
			subject, _ := operation.Operands[1-i].(cypher.Property)
			if constant, ok := operand.(cypher.Literal); ok && subject.Key == idProperty {
				operation.Operands[i] = cypher.Literal{Value: asText(constant.Value)}
			}
		}
	})
	return err
}

// Doubts lists what may be slips in the search: names that the snapshot lacks, and constants of another kind than the
// property that they are compared with. They are no error, since the data may yet come, but they are the usual reason
// for a surprising answer.
func (s Search) Doubts(snapshot *kv.Snapshot) (doubts []string) {
	stats := snapshot.Stats()
	known := func(kind string, counts map[string]int64, names ...string) {
		for _, name := range names {
			if counts[name] == 0 && (kind != "property" || name != idProperty && !snapshot.HasVectors(name)) {
				doubts = append(doubts, fmt.Sprintf("the database has no %s %q", kind, name))
			}
		}
	}
	known("label", stats.Labels, s.labels...)
	known("property", stats.Properties, s.show...)
	known("edge type", stats.Types, slices.Concat(cmp.Or(s.within, &reach{}).types, cmp.Or(s.unlinked, &reach{}).types)...)
	for _, condition := range s.conditions {
		cypher.Walk(condition, func(part cypher.Expr) {
			switch part := part.(type) {
			case cypher.HasLabel:
				known("label", stats.Labels, part.Label)
			case cypher.Property:
				known("property", stats.Properties, part.Key)
			case *cypher.Pattern:
				known("edge type", stats.Types, part.Types...)
				if id, named := orient(part).other.Props[idProperty].(string); named {
					if _, err := snapshot.Number(id); err != nil {
						known("node", nil, id)
					}
				}
			}
			if t, ok := asTest(part); ok && len(t.values) > 0 && t.values[0] != nil && stats.Properties[t.key] > 0 {
				if sample := firstValue(snapshot, t.key); sample != nil && index.KindOf(sample) != index.KindOf(t.values[0]) {
					doubts = append(doubts, fmt.Sprintf("n.%s holds values such as %s, which never match %s", t.key, cypher.Describe(sample), cypher.Describe(t.values[0])))
				}
			}
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(doubts)))
}

func firstValue(s *kv.Snapshot, property string) (first any) {
	_ = s.PropertyValues(property, s.NodeSet(), func(_ uint32, value any) error { // A failure is the search's to report.
		first = value
		return errors.New("one is enough")
	})
	return first
}
