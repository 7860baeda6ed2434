package eval

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A Task is a use of vectors that can be scored.
type Task interface {
	// run names the metrics, and scores every entrant and the task's own baselines once for each repeat.
	run(context.Context, *study) error
}

// Options are the choices that every task has.
type Options struct {
	// Embeddings are compared on the nodes for which all of them have a vector.
	Embeddings []Embedding
	// AllNodes compares them on all nodes instead, with a missing vector counted as zero.
	AllNodes bool
	// Sweep, if it names a setting, trains each embedding that has it once for each value.
	Sweep Sweep
	// Features names the node properties behind the feature baselines. Nil means "features", if there is one.
	Features    []string
	NoBaselines bool
	// Seed decides the splits and the baselines. Each embedding has its own.
	Seed      uint64
	Resources walkers.Resources
}

// A Result is a table of scores.
type Result struct {
	Metrics []string
	Rows    []Row // the embeddings in the order given, and then the baselines; again for each part
	// Notes say, in sentences, how the data was split and what was left out.
	Notes []string
}

// A Row is how one embedding or baseline did. Its figures are percentages, averaged over the repeats.
type Row struct {
	Name     string
	Value    any // of the swept setting, or nil
	Baseline bool
	// Part is empty for all tested links. Otherwise it is [NewPairs], or "type " and the name of one.
	Part string
	// Coverage is the share of the task's nodes that it knows anything about.
	Coverage float64
	Scores   []float64 // by metric
	// Deviations are the scores' standard deviations over the repeats, or nil if there was only one.
	Deviations []float64
}

// Run scores embeddings on a task. One seed gives the same result on any number of threads.
func Run(ctx context.Context, s *kv.Snapshot, task Task, options Options) (Result, error) {
	if task == nil || len(options.Embeddings) == 0 {
		return Result{}, refusal.Errorf("an evaluation needs a task and at least one embedding")
	}
	options.Resources.Threads = parallel.Threads(options.Resources.Threads)
	st := &study{Options: options, snapshot: s, team: linalg.Team{Threads: options.Resources.Threads}}
	var err error
	if st.candidates, err = candidatesOf(s, options.Embeddings, options.Sweep); err != nil {
		return Result{}, err
	}
	if st.Features == nil {
		st.Features = features.Imported(s)
	}
	if err := task.run(ctx, st); err != nil {
		return Result{}, err
	}
	return st.result(), nil
}

// The purposes for which random streams are drawn from the seed.
const (
	splitStream = iota + 1
	pairStream
	userStream
	clusterStream
	baselineStream
)

// A study is one call of Run.
type study struct {
	Options
	snapshot   *kv.Snapshot
	team       linalg.Team
	candidates []candidate

	metrics, notes []string
	tallies        []*tally
}

// A tally collects a row's figures over the repeats.
type tally struct {
	row       Row
	coverages []float64
	scores    [][]float64 // by metric
}

func (st *study) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(st.notes, text) {
		st.notes = append(st.notes, text)
	}
}

// score records one repeat's scores, as fractions in the order of the metrics.
func (st *study) score(row Row, scores ...float64) {
	at := slices.IndexFunc(st.tallies, func(t *tally) bool {
		return t.row.Name == row.Name && t.row.Baseline == row.Baseline && t.row.Part == row.Part && fmt.Sprint(t.row.Value) == fmt.Sprint(row.Value)
	})
	if at < 0 {
		at, st.tallies = len(st.tallies), append(st.tallies, &tally{row: row, scores: make([][]float64, len(scores))})
	}
	t := st.tallies[at]
	t.coverages = append(t.coverages, row.Coverage)
	for metric, score := range scores {
		t.scores[metric] = append(t.scores[metric], 100*score)
	}
}

func (st *study) result() Result {
	result := Result{Metrics: st.metrics, Notes: st.notes}
	for _, t := range st.tallies {
		row := t.row
		row.Coverage = stat.Mean(t.coverages, nil)
		for _, scores := range t.scores {
			mean, deviation := stat.MeanStdDev(scores, nil)
			if row.Scores = append(row.Scores, mean); len(scores) > 1 {
				row.Deviations = append(row.Deviations, deviation)
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return result
}

// baseline is the row of a baseline that has an answer for every node.
func baseline(name string) Row { return Row{Name: name, Baseline: true, Coverage: 100} }
