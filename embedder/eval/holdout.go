package eval

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A holdout is one choice of edges to hide from training, and of those among them to test.
type holdout struct {
	hides  func(owner uint32, arc kv.Arc) bool
	tested func(edge) bool // is asked only about hidden edges
}

// A trial is a holdout, and the embeddings made without its edges.
type trial struct {
	*field
	edges  *edges
	repeat int
	test   []edge
	hides  func(owner uint32, arc kv.Arc) bool
}

// train yields the task's edges that training sees.
func (t trial) train(yield func(edge) bool) {
	for _, one := range t.edges.list {
		if !t.hides(one.source, one.Arc) && !yield(one) {
			return
		}
	}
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
	split.Train = cmp.Or(split.Train, share)
	for repeat := range cmp.Or(split.Repeats, 1) {
		h, err := st.holdOut(e, split, property, repeat)
		if err != nil {
			return err
		}
		t := trial{edges: e, repeat: repeat, hides: h.hides}
		for _, one := range e.list {
			if h.hides(one.source, one.Arc) && h.tested(one) {
				t.test = append(t.test, one)
			}
		}
		err = st.snapshot.Without(h.hides, func(s *kv.Snapshot) (err error) {
			if t.field, err = st.gather(ctx, s, roaring.Or(&e.sources, &e.targets)); err != nil {
				return err
			}
			return judge(t)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// holdOut hides, with an edge, all others between its ends, or a reverse or parallel one would give it away. Only a
// mark or an earlier time keeps those.
func (st *study) holdOut(e *edges, split Split, property string, repeat int) (holdout, error) {
	isTest, all := func(one edge) bool { return one.part == testPart }, func(edge) bool { return true }
	if slices.ContainsFunc(e.list, isTest) {
		st.note("The split in %q holds out edges between %d pairs of nodes.", property, len(e.held))
		return holdout{func(owner uint32, arc kv.Arc) bool {
			return e.held.joins(owner, arc.Node) && !e.kept[arc.EdgeID(owner)]
		}, isTest}, nil
	} else if split.Property != "" {
		return holdout{}, refusal.Errorf("no edge has %q = \"test\"", property)
	}
	var pairs pairSet
	var moments []moment
	for _, one := range e.list {
		pairs, moments = append(pairs, one.pair().undirected()), append(moments, momentOf(one.Arc))
	}
	if split.ByTime {
		cut, err := st.cutInTime(moments, split.Train, "edges")
		return holdout{func(_ uint32, arc kv.Arc) bool { return momentOf(arc) >= cut }, all}, err
	}
	pairs = setOf(pairs)
	_, test, err := st.shuffled(len(pairs), split.Train, repeat, "linked pairs")
	st.noteRandom(split, len(test), len(pairs), "linked pairs", moments)
	hidden := setOf(pick(pairs, test))
	return holdout{func(owner uint32, arc kv.Arc) bool { return hidden.joins(owner, arc.Node) }, all}, err
}

func (st *study) noteRandom(split Split, held, all int, what string, moments []moment) {
	st.note("Random splits: %d, each with %d of %d %s held out.", cmp.Or(split.Repeats, 1), held, all, what)
	if slices.ContainsFunc(moments, func(at moment) bool { return at != timeless && at != moments[0] }) {
		st.note("These have times, so training sees the future; a split by time does not.")
	}
}

// cutInTime returns the first moment to hold out. What happens at one moment stays together.
func (st *study) cutInTime(moments []moment, share float64, what string) (moment, error) {
	moments = slices.DeleteFunc(moments, func(at moment) bool { return at == timeless })
	if slices.Sort(moments); len(moments) == 0 || moments[0] == moments[len(moments)-1] {
		return 0, refusal.Errorf("a split by time needs %s with different times; 'cairn import --time COLUMN' gives them theirs", what)
	}
	before, _ := slices.BinarySearch(moments, max(moments[int(float64(len(moments))*share)], moments[0]+1))
	cut := moments[before]
	st.note("The split by time holds out the %d of %d timed %s from %s on.",
		len(moments)-before, len(moments), what, time.UnixMicro(int64(cut)).UTC().Format(time.RFC3339))
	return cut, nil
}

// places returns where nodes are in the field, or nil unless all are.
func (f *field) places(nodes ...uint32) (places []int) {
	for _, node := range nodes {
		place, found := slices.BinarySearch(f.nodes, node)
		if !found {
			return nil
		}
		places = append(places, place)
	}
	return places
}

var errNothingToTest = refusal.Errorf("nothing that is held out has a vector for all of its nodes; train on a larger share")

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
