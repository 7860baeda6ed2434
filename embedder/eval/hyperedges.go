package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Hyperedges tells each held-out hyperedge from five that do not exist, in which one member is swapped for a node of
// the same labels. It reports what [Links] does. Its fields are those of Links, but by default it trains on 80%.
type Hyperedges Links

const (
	falsePerHyperedge = 5
	// maxTestedMembers keeps the cost linear, since a score may take every pair of members.
	maxTestedMembers = 100
)

type hyperedge struct {
	node    uint32
	members []uint32 // distinct and ascending
	key     string   // the same for the same members
	typ     string
	moment  moment
	part    part
	isAsked bool
}

func keyOf(members []uint32) string { return fmt.Sprint(slices.Sorted(slices.Values(members))) }

func (task Hyperedges) run(ctx context.Context, st *study) error {
	property, err := task.Split.property()
	if err := cmp.Or(err, checkMetric(task.Metric), st.refuseSeenEdges()); err != nil {
		return err
	}
	all, err := st.readHyperedges(ctx, task.Types, property)
	if err != nil {
		return err
	}
	st.metrics, task.Split.Train = []string{"auc", "average_precision"}, cmp.Or(task.Split.Train, 0.8)
	for repeat := range cmp.Or(task.Split.Repeats, 1) {
		parted, cut, err := st.partHyperedges(slices.Clone(all), task.Split, property, repeat)
		if err != nil {
			return err
		}
		hidden, members := roaring.New(), roaring.New()
		for _, h := range parted {
			if h.part > trainPart {
				hidden.Add(h.node)
			}
			if h.isAsked {
				members.AddMany(h.members)
			}
		}
		hide := func(owner uint32, arc kv.Arc) bool {
			from, _ := arc.Ends(owner)
			return hidden.Contains(from) || momentOf(arc) >= cut
		}
		err = st.snapshot.Without(hide, func(s *kv.Snapshot) error {
			f, err := st.gather(ctx, s, members)
			if err != nil {
				return err
			}
			return st.judgeHyperedges(ctx, f, task.Metric, parted, repeat)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (st *study) readHyperedges(ctx context.Context, types []string, splitProperty string) (all []hyperedge, err error) {
	s, known := st.snapshot, map[string]int64{}
	if s.Stats().Hyperedges == 0 {
		return nil, refusal.Errorf("the database has no hyperedges")
	}
	err = s.Arcs(0, math.MaxUint32-1, kv.Out, []string{kv.MemberType}, func(node uint32, arcs []kv.Arc) error {
		if len(all) == 0 || all[len(all)-1].node != node {
			stored, err := s.NodeAt(node)
			if err != nil {
				return err
			}
			typ, _ := stored.Props["type"].(string)
			known[typ]++
			all = append(all, hyperedge{
				node: node, typ: typ, moment: momentOf(arcs[0]), part: partOf(stored.Props[splitProperty]),
				isAsked: len(types) == 0 || slices.Contains(types, typ),
			})
		}
		for _, arc := range arcs {
			all[len(all)-1].members = append(all[len(all)-1].members, arc.Node)
		}
		return ctx.Err()
	})
	for i := range all {
		h := &all[i]
		h.members = slices.Compact(h.members)
		if h.key, h.isAsked = keyOf(h.members), h.isAsked && len(h.members) > 1; h.isAsked && len(h.members) > maxTestedMembers {
			h.isAsked = false
			st.note("Hyperedges of more than %d members are not tested.", maxTestedMembers)
		}
	}
	delete(known, "")
	return all, cmp.Or(err, refusal.CheckKnown("hyperedge has the type", types, known))
}

// partHyperedges gives each its part. As with edges, those with the same members are hidden together, unless a mark or
// an earlier time keeps one. Nothing from cut on may be trained on.
func (st *study) partHyperedges(all []hyperedge, split Split, property string, repeat int) (_ []hyperedge, cut moment, err error) {
	var keys []string
	var moments []moment
	held, isGiven, cut := map[string]bool{}, false, moment(math.MaxInt64)
	for _, h := range all {
		if h.isAsked {
			keys, moments, isGiven = append(keys, h.key), append(moments, h.moment), isGiven || h.part == testPart
		}
		if h.part > trainPart {
			held[h.key] = true
		}
	}
	switch {
	case isGiven:
		st.note("The split in %q holds out hyperedges with %d different sets of members.", property, len(held))
	case split.Property != "":
		err = refusal.Errorf("no hyperedge has %q = \"test\"", property)
	case split.ByTime:
		cut, err = st.cutInTime(moments, split.Train, "hyperedges")
	default:
		var test []int
		keys, held = slices.Compact(slices.Sorted(slices.Values(keys))), map[string]bool{}
		_, test, err = st.shuffled(len(keys), split.Train, repeat, "different hyperedges")
		st.noteRandom(split, len(test), len(keys), "different hyperedges", moments)
		for _, key := range pick(keys, test) {
			held[key] = true
		}
	}
	for i := range all {
		switch h := &all[i]; {
		case isGiven && h.part == unmarked && held[h.key]:
			h.part = validationPart
		case !isGiven && (held[h.key] || h.moment >= cut):
			h.part = testPart
		case !isGiven:
			h.part = trainPart
		}
	}
	return all, cut, err
}

func (st *study) judgeHyperedges(ctx context.Context, f *field, metric kv.Metric, all []hyperedge, repeat int) error {
	peers, err := st.peers(ctx, f, roaring.New())
	if err != nil {
		return err
	}
	exists, trained := map[string]bool{}, linalg.NewSparse(len(f.nodes))
	for _, h := range all {
		exists[h.key] = true
		for i := 0; i < len(h.members) && h.part <= trainPart; i++ {
			if place := f.places(h.members[i]); place != nil {
				trained.Add(uint32(place[0]), 1)
			}
		}
		trained.EndRow()
	}
	memberships := trained.Transposed()
	together := func(a, b int) float64 {
		count := 0
		eachShared(memberships, a, b, func(uint32, int, int) { count++ })
		return math.Log1p(float64(count))
	}
	var questions []question
	r := st.random(pairStream, repeat)
	for _, h := range all {
		q := question{places: f.places(h.members...), typ: h.typ, isTrue: true}
		if h.part != testPart || !h.isAsked || q.places == nil {
			continue
		}
		q.isNew = q.meanOfPairs(together) == 0
		questions = append(questions, q)
		for made, tries := 0, 0; made < falsePerHyperedge && tries < attempts; tries++ {
			places, slot := slices.Clone(q.places), r.IntN(len(q.places))
			places[slot] = peers[places[slot]][r.IntN(len(peers[places[slot]]))]
			if !slices.Contains(q.places, places[slot]) && !exists[keyOf(pick(f.nodes, places))] {
				questions, made = append(questions, question{places, q.typ, false, q.isNew}), made+1
			}
		}
	}
	if len(questions) > 0 && !slices.ContainsFunc(questions, func(q question) bool { return !q.isTrue }) {
		return refusal.Errorf("nearly every swap of a member gives a hyperedge that exists, so there is nothing to tell them from")
	}
	degree := func(place int) float64 {
		hyperedges, _ := memberships.Row(place)
		return math.Log1p(float64(len(hyperedges)))
	}
	return st.tellApart(ctx, f, metric, questions, []count{
		{"pair counts", func(q question) float64 { return q.meanOfPairs(together) }},
		{"degree", func(q question) float64 {
			return q.meanOfPairs(func(a, b int) float64 { return degree(a) + degree(b) })
		}},
	})
}
