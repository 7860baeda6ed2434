package cypher

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/kv"
)

// A Node is the number of a node.
type Node uint32

// An Edge is an edge as either of its ends sees it.
type Edge struct {
	Owner uint32
	Arc   kv.Arc
}

// ID is the same from both ends.
func (e Edge) ID() kv.EdgeID { return e.Arc.EdgeID(e.Owner) }

// Ends returns the source and the target.
func (e Edge) Ends() (from, to Node) {
	source, target := e.Arc.Ends(e.Owner)
	return Node(source), Node(target)
}

// A Path has one more node than edges.
type Path struct {
	Nodes []Node
	Edges []Edge
}

func joinPath(start Node, links []any) Path {
	path := Path{Nodes: []Node{start}}
	for _, link := range links {
		edges, isList := link.([]any)
		if !isList {
			edges = []any{link}
		}
		for _, edge := range edges {
			from, to := edge.(Edge).Ends()
			if to == path.Nodes[len(path.Edges)] {
				to = from
			}
			path.Nodes, path.Edges = append(path.Nodes, to), append(path.Edges, edge.(Edge))
		}
	}
	return path
}

// Describe names a value and its kind, for messages.
func Describe(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return fmt.Sprintf("the text %.40q", value)
	case int64, float64:
		return fmt.Sprint("the number ", value)
	case bool:
		return fmt.Sprint(value)
	}
	return []string{"a map", "a node", "an edge", "a list", "a path", "a vector", "a time"}[rank(value)]
}

// Equals is Cypher's "=": true, false, or nil if that depends on a null. Values of different kinds are not equal.
func Equals(a, b any) any {
	if a == nil || b == nil {
		return nil
	}
	var all any = true
	differ := func(a, b any) bool {
		equal, known := Equals(a, b).(bool)
		if !known {
			all = nil
		}
		return known && !equal
	}
	switch a := a.(type) {
	case []any:
		b, isList := b.([]any)
		if !isList || !slices.EqualFunc(a, b, func(a, b any) bool { return !differ(a, b) }) {
			return false
		}
		return all
	case map[string]any:
		b, isMap := b.(map[string]any)
		if !isMap || !maps.EqualFunc(a, b, func(a, b any) bool { return !differ(a, b) }) {
			return false
		}
		return all
	case Node:
		return b == a
	case Edge:
		b, isEdge := b.(Edge)
		return isEdge && a.ID() == b.ID()
	case Path, []float32, kv.Sparse:
		return Order(a, b) == 0
	}
	sign, ordered := compare(a, b)
	return ordered && sign == 0
}

func order(op Op, a, b any) any {
	sign, ordered := compare(a, b)
	switch {
	case !ordered:
		return nil
	case sign == 0:
		return op == LessOrEqual || op == GreaterOrEqual
	}
	return sign < 0 == (op == Less || op == LessOrEqual)
}

// compare orders two values of one kind.
func compare(a, b any) (sign int, ordered bool) {
	switch a := a.(type) {
	case int64:
		if b, ok := b.(float64); ok {
			return compareMixed(a, b), true
		}
		return compareAs(a, b, cmp.Compare)
	case float64:
		if b, ok := b.(int64); ok {
			return -compareMixed(b, a), true
		}
		return compareAs(a, b, cmp.Compare)
	case string:
		return compareAs(a, b, strings.Compare)
	case time.Time:
		return compareAs(a, b, time.Time.Compare)
	case bool:
		return compareAs(a, b, func(a, b bool) int { return asBit(a) - asBit(b) })
	case []any:
		b, isList := b.([]any)
		for i := range min(len(a), len(b)) {
			if sign, ordered := compare(a[i], b[i]); sign != 0 || !ordered {
				return sign, ordered
			}
		}
		return cmp.Compare(len(a), len(b)), isList
	}
	return 0, false
}

func compareAs[T any](a T, b any, compare func(a, b T) int) (int, bool) {
	if b, ok := b.(T); ok {
		return compare(a, b), true
	}
	return 0, false
}

// compareMixed is exact even for integers that no float can hold.
func compareMixed(whole int64, number float64) int {
	if float64(whole) != number {
		return cmp.Compare(float64(whole), number)
	}
	return new(big.Float).SetInt64(whole).Cmp(big.NewFloat(number))
}

func asFloat(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	number, ok := value.(float64)
	return number, ok
}

func asBit(truth bool) int {
	if truth {
		return 1
	}
	return 0
}
