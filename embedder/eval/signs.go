package eval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Signs tells the held-out edges of positive weight from those of negative weight. It reports what [Links] does, with
// the positive ones as the true cases. Its fields are those of Links, but by default it trains on 80%.
type Signs Links

func (task Signs) run(ctx context.Context, st *study) error {
	if err := checkMetric(task.Metric); err != nil {
		return err
	}
	if err := st.requireNegative(ctx, task.Types); err != nil {
		return err
	}
	st.metrics = []string{"auc", "average_precision"}
	return st.eachTrial(ctx, task.Types, task.Split, 0.8, func(t trial) error {
		var questions []question
		for _, one := range t.test {
			if ends := t.places(one.source, one.Node); ends != nil && one.Weight != 0 {
				questions = append(questions, question{ends, st.snapshot.EdgeType(one.Arc), one.Weight > 0, t.edgesBetween(ends[0], ends[1]) == 0})
			}
		}
		if len(questions) > 0 && !slices.ContainsFunc(questions, func(q question) bool { return q.isTrue != questions[0].isTrue }) {
			return refusal.Errorf("the %d edges to test all have the same sign; hold out more", len(questions))
		}
		return st.tellApart(ctx, t.field, task.Metric, questions, []count{{"counting signs", t.countSigns()}})
	})
}

// requireNegative spares the training of a graph that has no signs.
func (st *study) requireNegative(ctx context.Context, types []string) error {
	found := false
	err := st.snapshot.Arcs(0, math.MaxUint32-1, kv.Out, types, func(_ uint32, arcs []kv.Arc) error {
		found = found || slices.ContainsFunc(arcs, func(arc kv.Arc) bool { return arc.Weight < 0 })
		return ctx.Err()
	})
	if err == nil && !found {
		return cmp.Or(refusal.CheckKnown("edge has the type", types, st.snapshot.Stats().Types),
			refusal.Errorf("no edge has a negative weight, so there are no signs to predict"))
	}
	return err
}

// countSigns adds the log-odds that the source rates well and that the target is rated well. Each count starts at one
// edge, shared out as the signs are in the whole graph.
func (t trial) countSigns() func(question) float64 {
	given, received, all := map[uint32][2]float64{}, map[uint32][2]float64{}, [2]float64{1, 1}
	plus := func(counts [2]float64, weight float64) [2]float64 {
		if weight > 0 {
			counts[1]++
		} else if weight < 0 {
			counts[0]++
		}
		return counts
	}
	for one := range t.train {
		from, to := one.source, one.Node
		given[from], received[to], all = plus(given[from], one.Weight), plus(received[to], one.Weight), plus(all, one.Weight)
	}
	positive := all[1] / (all[0] + all[1])
	odds := func(counts [2]float64) float64 { return math.Log((counts[1] + positive) / (counts[0] + 1 - positive)) }
	return func(q question) float64 {
		return odds(given[t.nodes[q.places[0]]]) + odds(received[t.nodes[q.places[1]]])
	}
}
