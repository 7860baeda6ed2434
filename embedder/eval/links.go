package eval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Links tells held-out edges from as many pairs that have no edge, by how alike the ends' vectors are. It reports the
// area under the ROC curve and the average precision. Direction is disregarded.
type Links struct {
	// Types are the edges to predict. Training sees the other types too.
	Types []string
	// Split defaults to one random split with 90% for training.
	Split Split
	// Metric is [kv.Cosine], the default, or [kv.Dot].
	Metric kv.Metric
}

func (task Links) run(ctx context.Context, st *study) error {
	if err := checkMetric(task.Metric); err != nil {
		return err
	}
	st.metrics = []string{"auc", "average_precision"}
	return st.eachTrial(ctx, task.Types, task.Split, 0.9, func(t trial) error {
		linked, unlinked, err := st.testPairs(ctx, t)
		if err != nil {
			return err
		}
		pairs := slices.Concat(linked, unlinked)
		judge := func(row Row, score func(a, b int) float64) {
			scores := make([]float64, len(pairs))
			st.team.EachRow(len(pairs), func(i int) { scores[i] = score(pairs[i][0], pairs[i][1]) })
			auc, precision := separation(scores, len(linked))
			st.score(row, auc, precision)
		}
		for _, e := range t.entrants {
			judge(e.row, e.points.under(cmp.Or(task.Metric, kv.Cosine)).dot)
		}
		if !st.NoBaselines {
			judge(baseline("common neighbours"), t.adamicAdar)
			judge(baseline("degree"), func(a, b int) float64 { return float64(len(t.neighbors(a))) * float64(len(t.neighbors(b))) })
		}
		return ctx.Err()
	})
}

// testPairs returns the places of the held-out pairs, and for each a random pair without an edge. Its ends have the
// same labels, or else telling a user from a product would pass for predicting links.
func (st *study) testPairs(ctx context.Context, t trial) (linked, unlinked [][2]int, err error) {
	kinds, peers := make([]string, len(t.nodes)), map[string][]int{}
	for place, node := range t.nodes {
		labels, err := st.snapshot.Labels(node)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		kinds[place] = strings.Join(labels, "\x00")
		peers[kinds[place]] = append(peers[kinds[place]], place)
	}
	const attempts = 100
	r := st.random(pairStream, t.repeat)
	for _, p := range t.test {
		ends, found := t.places(p)
		if !found {
			continue
		}
		linked = append(linked, ends)
		left, right := peers[kinds[ends[0]]], peers[kinds[ends[1]]]
		for range attempts {
			if a, b := left[r.IntN(len(left))], right[r.IntN(len(right))]; a != b && !t.edges.undirected.joins(t.nodes[a], t.nodes[b]) {
				unlinked = append(unlinked, [2]int{a, b})
				break
			}
		}
	}
	switch {
	case len(linked) == 0:
		return nil, nil, errNothingToTest
	case len(unlinked) == 0:
		return nil, nil, refusal.Errorf("nearly every pair of nodes has an edge, so there is nothing to tell edges from")
	}
	return linked, unlinked, nil
}

// adamicAdar counts the neighbours that two places share, each by 1/log of its degree.
func (f *field) adamicAdar(a, b int) (sum float64) {
	eachShared(f.adjacency, int(f.vertices[a]), int(f.vertices[b]), func(shared uint32, _, _ int) {
		neighbors, _ := f.adjacency.Row(int(shared))
		sum += 1 / math.Log(float64(len(neighbors)))
	})
	return sum
}
