package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/kv"
)

// NewPairs is the [Row.Part] of the tested links of which no two nodes were joined in training. Memory alone predicts
// the others, so this part shows what a method adds.
const NewPairs = "new pairs"

const (
	// attempts bounds the search for a link that does not exist.
	attempts = 100
	// maxTypes is how many types are reported apart.
	maxTypes = 20
)

// A question is whether an edge or hyperedge exists, or is positive. A made-up one is of the type and the novelty of
// the true one that it stands beside.
type question struct {
	places        []int
	typ           string
	isTrue, isNew bool
}

// A count is a baseline that answers from the training graph alone.
type count struct {
	name  string
	score func(question) float64
}

// metric returns what to compare the entrant's points by, or "" to ask its model.
func (e entrant) metric(asked kv.Metric) kv.Metric {
	if asked != "" || e.scorer == nil {
		return cmp.Or(asked, kv.Cosine)
	}
	return e.scorer.Metric()
}

// tellApart scores how well every entrant and count ranks the true questions above the others.
func (st *study) tellApart(ctx context.Context, f *field, metric kv.Metric, questions []question, counts []count) error {
	if len(questions) == 0 {
		return errNothingToTest
	}
	var rows []Row
	var scorers []func(question) (float64, error)
	for _, e := range f.entrants {
		rows, scorers = append(rows, e.row), append(scorers, f.scorer(e, metric))
	}
	for i := 0; i < len(counts) && !st.NoBaselines; i++ {
		rows = append(rows, baseline(counts[i].name))
		scorers = append(scorers, func(q question) (float64, error) { return counts[i].score(q), nil })
	}
	answers := make([][]float64, len(rows))
	for i, score := range scorers {
		var err error
		if answers[i], err = st.answer(ctx, questions, score); err != nil {
			return fmt.Errorf("%s: %w", rows[i].Name, err)
		}
	}
	for _, part := range st.partsOf(questions) {
		for i := 0; i < len(rows) && len(part.right) > 0 && len(part.wrong) > 0; i++ {
			auc, precision := separation(pick(answers[i], slices.Concat(part.right, part.wrong)), len(part.right))
			rows[i].Part = part.name
			st.score(rows[i], auc, precision)
		}
	}
	return nil
}

func (f *field) scorer(e entrant, metric kv.Metric) func(question) (float64, error) {
	if metric = e.metric(metric); metric != "" {
		x := e.points.under(metric)
		return func(q question) (float64, error) { return q.meanOfPairs(x.dot), nil }
	}
	return func(q question) (float64, error) {
		score, err := e.scorer.ScoreNodes(pick(f.nodes, q.places), q.typ)
		return float64(score), err
	}
}

func (q question) meanOfPairs(score func(a, b int) float64) (mean float64) {
	for i, b := range q.places {
		for _, a := range q.places[:i] {
			mean += score(a, b)
		}
	}
	return mean / float64(len(q.places)*(len(q.places)-1)/2)
}

// answer gives what a model cannot score the median of the rest, which is no opinion either way.
func (st *study) answer(ctx context.Context, questions []question, score func(question) (float64, error)) ([]float64, error) {
	answers := make([]float64, len(questions))
	err := parallel.Ranges(ctx, st.team.Threads, len(questions), 256, func(_, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			if answers[i], err = score(questions[i]); errors.Is(err, kv.ErrNoVector) {
				answers[i], err = math.NaN(), nil
			}
		}
		return err
	})
	known := append(slices.DeleteFunc(slices.Sorted(slices.Values(answers)), math.IsNaN), 0)
	for i, answer := range answers {
		if math.IsNaN(answer) {
			answers[i] = known[(len(known)-1)/2]
		}
	}
	return answers, err
}

// A questionPart is the indexes of some true and some false questions.
type questionPart struct {
	name         string
	right, wrong []int
}

func (p *questionPart) add(index int, q question) {
	if q.isTrue {
		p.right = append(p.right, index)
	} else {
		p.wrong = append(p.wrong, index)
	}
}

// partsOf leaves out the parts that would repeat the whole.
func (st *study) partsOf(questions []question) []*questionPart {
	all, novel, byType := &questionPart{}, &questionPart{name: NewPairs}, map[string]*questionPart{}
	for i, q := range questions {
		if all.add(i, q); q.isNew {
			novel.add(i, q)
		}
		if byType[q.typ] == nil {
			byType[q.typ] = &questionPart{name: "type " + cmp.Or(q.typ, "(none)")}
		}
		byType[q.typ].add(i, q)
	}
	parts := []*questionPart{all}
	if len(novel.right)+len(novel.wrong) < len(questions) {
		parts = append(parts, novel)
	}
	types := slices.SortedFunc(maps.Values(byType), func(a, b *questionPart) int {
		return cmp.Or(cmp.Compare(len(b.right), len(a.right)), cmp.Compare(a.name, b.name))
	})
	if len(types) > 1 {
		parts = append(parts, types[:min(len(types), maxTypes)]...)
	}
	if len(st.tallies) == 0 { // Repeats differ a little, and one set of counts is enough.
		for _, p := range parts {
			st.note("Tested, %s: %d against %d.", cmp.Or(p.name, "all"), len(p.right), len(p.wrong))
		}
	}
	return parts
}

// peers returns, for each place, all those with the same labels that are on the same side.
func (st *study) peers(ctx context.Context, f *field, side *roaring.Bitmap) ([][]int, error) {
	kinds, byKind := make([]string, len(f.nodes)), map[string][]int{}
	for place, node := range f.nodes {
		labels, err := st.snapshot.Labels(node)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		kinds[place] = fmt.Sprintf("%q %t", labels, side.Contains(node))
		byKind[kinds[place]] = append(byKind[kinds[place]], place)
	}
	peers := make([][]int, len(f.nodes))
	for place, kind := range kinds {
		peers[place] = byKind[kind]
	}
	return peers, nil
}
