package eval

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Links tells held-out edges from as many pairs that have no edge. It reports the area under the ROC curve and the
// average precision: of all, of the [NewPairs], and of each type.
type Links struct {
	// Types are the edges to predict. Training sees the other types too.
	Types []string
	// Split defaults to one random split with 90% for training.
	Split Split
	// Metric is [kv.Cosine] or [kv.Dot]. By default each method gives its own score.
	Metric kv.Metric
}

func (task Links) run(ctx context.Context, st *study) error {
	if err := checkMetric(task.Metric); err != nil {
		return err
	}
	st.metrics = []string{"auc", "average_precision"}
	return st.eachTrial(ctx, task.Types, task.Split, 0.9, func(t trial) error {
		questions, err := st.askForLinks(ctx, t)
		if err != nil {
			return err
		}
		counts := []count{
			{"common neighbours", func(q question) float64 { return t.adamicAdar(q.places[0], q.places[1]) }},
			{"degree", func(q question) float64 {
				return float64(len(t.neighbors(q.places[0]))) * float64(len(t.neighbors(q.places[1])))
			}},
		}
		if slices.ContainsFunc(questions, func(q question) bool { return !q.isNew }) {
			counts = append(counts, count{"edges in training", func(q question) float64 { return t.edgesBetween(q.places[0], q.places[1]) }})
		}
		return st.tellApart(ctx, t.field, task.Metric, questions, counts)
	})
}

// askForLinks asks once about each held-out pair and type, and for each about a random pair without an edge. Its ends
// are of the same kinds, or else telling a user from a product would pass for predicting links.
func (st *study) askForLinks(ctx context.Context, t trial) (questions []question, _ error) {
	side := &t.edges.sources
	if side.Intersects(&t.edges.targets) {
		side = roaring.New()
	}
	peers, err := st.peers(ctx, t.field, side)
	if err != nil {
		return nil, err
	}
	type typedPair struct {
		pair
		typ string
	}
	r, asked := st.random(pairStream, t.repeat), map[typedPair]bool{}
	for _, one := range t.test {
		ends, link := t.places(one.source, one.Node), typedPair{one.pair().undirected(), st.snapshot.EdgeType(one.Arc)}
		if ends == nil || asked[link] {
			continue
		}
		q := question{places: ends, typ: link.typ, isTrue: true, isNew: t.edgesBetween(ends[0], ends[1]) == 0}
		questions, asked[link] = append(questions, q), true
		left, right := peers[ends[0]], peers[ends[1]]
		for range attempts {
			if a, b := left[r.IntN(len(left))], right[r.IntN(len(right))]; a != b && !t.edges.directed.eitherWay(t.nodes[a], t.nodes[b]) {
				q.places, q.isTrue = []int{a, b}, false
				questions = append(questions, q)
				break
			}
		}
	}
	if len(questions) > 0 && len(questions) == len(asked) {
		return nil, refusal.Errorf("nearly every pair of nodes has an edge, so there is nothing to tell edges from")
	}
	return questions, nil
}

// edgesBetween counts the training edges that join two places.
func (f *field) edgesBetween(a, b int) float64 {
	neighbors, counts := f.adjacency.Row(int(f.vertices[a]))
	if at, found := slices.BinarySearch(neighbors, f.vertices[b]); found {
		return float64(counts[at])
	}
	return 0
}

// adamicAdar counts the neighbours that two places share, each by 1/log of its degree.
func (f *field) adamicAdar(a, b int) (sum float64) {
	eachShared(f.adjacency, int(f.vertices[a]), int(f.vertices[b]), func(shared uint32, _, _ int) {
		neighbors, _ := f.adjacency.Row(int(shared))
		sum += 1 / math.Log(float64(len(neighbors)))
	})
	return sum
}
