package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

const (
	defaultTarget = "class"
	// labelTarget stands for the nodes' labels, unless a property has that name.
	labelTarget = "label"
	// maxClasses bounds classes and clusters, since every node has a score for each.
	maxClasses = 1000
)

// classes is the true classes of the nodes that have any, numbered from zero.
type classes struct {
	nodes   *roaring.Bitmap
	of      map[uint32][]int
	count   int
	several bool // whether any node has more than one
}

// readClasses reads the target property of the nodes that have any of labels.
func (st *study) readClasses(ctx context.Context, target string, labels []string) (*classes, error) {
	s, target := st.snapshot, cmp.Or(target, defaultTarget)
	if err := st.refuseSeenClasses(target); err != nil {
		return nil, err
	}
	nodes, err := nodesOf(s, labels)
	if err != nil {
		return nil, err
	}
	c, numbers := &classes{nodes: roaring.New(), of: map[uint32][]int{}}, map[string]int{}
	add := func(node uint32, value any) error {
		names, valid := classNames(value)
		if !valid {
			return refusal.Errorf("%q holds %.40s, which is not a class; classes are text, whole numbers or lists of them", target, fmt.Sprint(value))
		}
		for _, name := range names {
			if _, known := numbers[name]; !known {
				numbers[name] = len(numbers)
			}
			if !slices.Contains(c.of[node], numbers[name]) {
				c.of[node] = append(c.of[node], numbers[name])
				c.nodes.Add(node)
			}
		}
		if c.several = c.several || len(c.of[node]) > 1; len(numbers) > maxClasses {
			return refusal.Errorf("%q has more than %d different values, which is too many to be classes", target, maxClasses)
		}
		return ctx.Err()
	}
	switch {
	case s.Stats().Properties[target] > 0:
		err = s.PropertyValues(target, nodes, add)
	case target == labelTarget:
		err = eachLabel(s, nodes, add)
	default:
		err = refusal.CheckKnown("node has the property", []string{target}, s.Stats().Properties)
	}
	if c.count = len(numbers); err == nil && c.count < 2 {
		err = refusal.Errorf("%q must have at least two different values among these nodes, and has %d", target, c.count)
	}
	return c, err
}

func eachLabel(s *kv.Snapshot, nodes *roaring.Bitmap, visit func(node uint32, label any) error) error {
	for _, label := range slices.Sorted(maps.Keys(s.Stats().Labels)) {
		for node := range roaring.Values(roaring.And(nodes, s.NodeSet(label))) {
			if err := visit(node, label); err != nil {
				return err
			}
		}
	}
	return nil
}

// classNames reads a value as classes. Text holds several if they are joined by "|".
func classNames(value any) (names []string, valid bool) {
	switch value := value.(type) {
	case string:
		return strings.FieldsFunc(value, func(r rune) bool { return r == '|' }), true
	case bool, int64:
		return []string{fmt.Sprint(value)}, true
	case float64:
		return []string{fmt.Sprintf("%.0f", value)}, value == math.Trunc(value)
	case []any:
		for _, member := range value {
			more, valid := classNames(member)
			if !valid {
				return nil, false
			}
			names = append(names, more...)
		}
		return names, true
	}
	return nil, false
}

// at returns the classes of each of nodes.
func (c *classes) at(nodes []uint32) [][]int {
	truth := make([][]int, len(nodes))
	for place, node := range nodes {
		truth[place] = c.of[node]
	}
	return truth
}

func nodesOf(s *kv.Snapshot, labels []string) (*roaring.Bitmap, error) {
	return s.NodeSet(labels...), refusal.CheckKnown("node has the label", labels, s.Stats().Labels)
}
