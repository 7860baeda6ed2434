package eval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A pair is a source in the high half and a target in the low, so that pairs sort as numbers.
type pair uint64

func pairOf(from, to uint32) pair { return pair(from)<<32 | pair(to) }

func (p pair) ends() (from, to uint32) { return uint32(p >> 32), uint32(p) }

// undirected is the same for a pair and its reverse.
func (p pair) undirected() pair {
	from, to := p.ends()
	return pairOf(min(from, to), max(from, to))
}

// A pairSet is sorted, without repeats.
type pairSet []pair

func setOf(pairs []pair) pairSet {
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

func (s pairSet) has(p pair) bool {
	_, found := slices.BinarySearch(s, p)
	return found
}

// joins reports whether a set of undirected pairs has two nodes.
func (s pairSet) joins(a, b uint32) bool { return s.has(pairOf(a, b).undirected()) }

// edges is the pairs of different nodes that the task's edges join.
type edges struct {
	directed, undirected pairSet
	nodes                *roaring.Bitmap
	// The undirected pairs that a given split marks.
	test, validation []pair
}

func (st *study) readEdges(ctx context.Context, types []string, splitProperty string) (*edges, error) {
	s := st.snapshot
	if err := refusal.CheckKnown("edge has the type", types, s.Stats().Types); err != nil {
		return nil, err
	}
	e, ordinary := &edges{nodes: roaring.New()}, s.NodeSet()
	err := s.Arcs(0, math.MaxUint32-1, kv.Out, types, func(node uint32, arcs []kv.Arc) error {
		for _, arc := range arcs {
			if arc.Node == node || !ordinary.Contains(node) || !ordinary.Contains(arc.Node) {
				continue
			}
			p := pairOf(node, arc.Node)
			e.directed, e.undirected = append(e.directed, p), append(e.undirected, p.undirected())
			e.nodes.Add(node)
			e.nodes.Add(arc.Node)
			if splitProperty == "" {
				continue
			}
			props, err := s.EdgeProps(node, arc)
			if err != nil {
				return err
			}
			if part := partOf(props[splitProperty]); part == testPart {
				e.test = append(e.test, p.undirected())
			} else if part == validationPart {
				e.validation = append(e.validation, p.undirected())
			}
		}
		return ctx.Err()
	})
	e.directed, e.undirected = setOf(e.directed), setOf(e.undirected)
	return e, err
}

// A trial is one choice of edges to hold out, and the embeddings made without them.
type trial struct {
	*field
	edges  *edges
	repeat int
	// Both are undirected. Every edge between a hidden pair is hidden, whatever its type or direction.
	test, hidden pairSet
}

// eachTrial holds out edges of the given types and calls judge, once for each repeat. share is the task's default.
func (st *study) eachTrial(ctx context.Context, types []string, split Split, share float64, judge func(trial) error) error {
	property, err := split.property()
	if err := cmp.Or(err, st.refuseSeenEdges()); err != nil {
		return err
	}
	e, err := st.readEdges(ctx, types, property)
	if err != nil {
		return err
	}
	if split.Property != "" && len(e.test) == 0 {
		return refusal.Errorf("no edge has %q = \"test\"", property)
	}
	for repeat := range cmp.Or(split.Repeats, 1) {
		t := trial{edges: e, repeat: repeat}
		if len(e.test) > 0 {
			t.hidden, t.test = setOf(slices.Concat(e.test, e.validation)), setOf(e.test)
			st.note("The split in %q: %d of %d linked pairs are held out.", property, len(t.hidden), len(e.undirected))
		} else {
			_, test, err := st.shuffled(len(e.undirected), cmp.Or(split.Train, share), repeat, "linked pairs")
			if err != nil {
				return err
			}
			t.test = setOf(pick(e.undirected, test))
			t.hidden = t.test
			st.note("Random splits: %d, each with %d of %d linked pairs held out.", cmp.Or(split.Repeats, 1), len(test), len(e.undirected))
		}
		if t.field, err = st.gather(ctx, e.nodes, t.hidden.joins); err != nil {
			return err
		}
		if err := judge(t); err != nil {
			return err
		}
	}
	return nil
}

// places returns where a pair's ends are in the field, if both are.
func (f *field) places(p pair) (places [2]int, found bool) {
	from, to := p.ends()
	a, hasFrom := slices.BinarySearch(f.nodes, from)
	b, hasTo := slices.BinarySearch(f.nodes, to)
	return [2]int{a, b}, hasFrom && hasTo
}

var errNothingToTest = refusal.Errorf("no held-out edge has a vector at both ends; train on a larger share of the edges")

func checkMetric(metric kv.Metric) error {
	if metric != "" && metric != kv.Cosine && metric != kv.Dot {
		return refusal.Errorf("the metric must be cosine or dot, not %q", string(metric))
	}
	return nil
}

// under returns the points whose dot products are the metric.
func (p points) under(metric kv.Metric) points {
	if metric == kv.Cosine {
		return p.unit()
	}
	return p
}
