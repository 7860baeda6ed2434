package embedder

import (
	"context"
	"fmt"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/walkers"
)

// A walkGoal is an [objective] whose tasks are walks.
type walkGoal interface {
	// list appends to t.rows those that the walk trains.
	list(walk []uint32, t *task)
	train(t *task, table vec.Table)
	// maxRows bounds what list appends for a walk of the given length.
	maxRows(length int) int
}

// A vertex's two rows lie side by side, since a walk touches both.
func centerRow(vertex uint32) uint32  { return 2 * vertex }
func contextRow(vertex uint32) uint32 { return 2*vertex + 1 }

// newTraining returns a trainer with a center and a context row for each vertex, and the model that is its random
// centers. The rows of one more vertex, after the last, are for what an objective learns of the whole graph.
func newTraining(ctx context.Context, j *job, dim, taskRows int) (*trainer, *model, error) {
	tr := newTrainer(2*(j.graph.Len()+1), dim, taskRows, j.threads)
	m, err := j.randomStart(ctx, tr, j.graph.Len(), 2, dim, startSize(dim))
	return tr, m, err
}

// addContexts adds to each vector of a model from [newTraining] its context: they are two noisy estimates of one place.
func (m *model) addContexts(ctx context.Context, j *job) error {
	return m.editWith(ctx, j, m.spare(), func(_ uint32, center, context []float32) error {
		f32.Add(center, center, context)
		return nil
	})
}

// begin readies the task at a position among total, with a rate that falls to zero.
func (t *task) begin(seed uint64, rate float64, position, total int64) {
	t.random, t.rows = random.New(seed, taskStream, uint64(position)), t.rows[:0]
	t.rate = float32(rate * (1 - float64(position)/float64(total)))
}

// walkTasks makes a task of each walk of a wave.
type walkTasks struct {
	walkGoal
	seed    uint64
	rate    float64
	total   int64
	wave    *walkers.Wave
	skipped int // of the wave's walks, which a checkpoint already holds
}

func (w *walkTasks) draw(index int, t *task) {
	index += w.skipped
	t.begin(w.seed, w.rate, w.wave.First+int64(index), w.total)
	w.list(w.wave.Walk(index), t)
}

// trainOnWalks descends goal over the walks of a plan. A goal with a method begin sets first values through it.
func trainOnWalks(ctx context.Context, j *job, plan walkers.Plan, goal walkGoal, dim int, rate float64) (*model, error) {
	plan.Seed = j.seed
	corpus, err := j.graph.Walks(ctx, plan)
	if err != nil {
		return nil, err
	}
	tr, m, err := newTraining(ctx, j, dim, goal.maxRows(plan.Length))
	if err != nil {
		return nil, err
	}
	warmed := []*model{m, m.spare()}
	if _, is := goal.(*treeSoftmax); is { // Its other rows are not the vertices'.
		warmed = warmed[:1]
	}
	if err := j.warmStart(ctx, warmed...); err != nil {
		return nil, err
	}
	if starter, is := goal.(interface{ begin(*model) }); is {
		starter.begin(m)
	}
	tasks := &walkTasks{walkGoal: goal, seed: j.seed, rate: rate, total: corpus.Len()}
	stage, err := j.newStage(ctx, tasks.total, tr.store())
	if err != nil {
		return nil, err
	}
	meter := progress.Start(j.progress, "training", tasks.total)
	return m, corpus.Stream(ctx, func(wave *walkers.Wave) error {
		defer meter.Add(wave.Len())
		for i := range wave.Len() {
			markLearned(m.learned, wave.Walk(i))
		}
		tasks.wave, tasks.skipped = wave, int(min(max(stage.resumeAt-wave.First, 0), int64(wave.Len())))
		if err := tr.run(ctx, tasks, wave.Len()-tasks.skipped); err != nil {
			return err
		}
		return stage.reached(ctx, wave.First+int64(wave.Len()))
	})
}

func markLearned(learned []bool, record []uint32) {
	for i := 0; i < len(record) && len(record) > 1; i++ {
		learned[record[i]] = true
	}
}

// walkPasses is the [course.write] of a plan: in each pass, so many walks from each start.
func (j *job) walkPasses(plan walkers.Plan, walks int) func(context.Context, int, func([]uint32) error) error {
	return func(ctx context.Context, pass int, add func([]uint32) error) error {
		plan.Walks, plan.Seed = walks, uint64(random.New(j.seed, taskStream, uint64(pass)))
		corpus, err := j.graph.Walks(ctx, plan)
		if err != nil {
			return err
		}
		meter := progress.Start(j.progress, fmt.Sprint("walking for pass ", pass+1), corpus.Len())
		return corpus.Stream(ctx, func(wave *walkers.Wave) (err error) {
			for i := 0; i < wave.Len() && err == nil; i++ {
				err = add(wave.Walk(i))
			}
			meter.Add(wave.Len())
			return err
		})
	}
}

// frequencies counts the visits to each vertex in one walk from each.
func frequencies(ctx context.Context, graph *walkers.Graph, seed uint64, plan walkers.Plan) ([]float64, error) {
	plan.Seed, plan.Walks = seed, 1
	return visits(ctx, graph, plan)
}

func visits(ctx context.Context, graph *walkers.Graph, plan walkers.Plan) ([]float64, error) {
	corpus, err := graph.Walks(ctx, plan)
	if err != nil {
		return nil, err
	}
	counts := make([]float64, graph.Len())
	return counts, corpus.Stream(ctx, func(wave *walkers.Wave) error {
		for i := range wave.Len() {
			for _, vertex := range wave.Walk(i) {
				counts[vertex]++
			}
		}
		return nil
	})
}

// noise returns the distribution of negatives for the walks of a plan.
func noise(ctx context.Context, graph *walkers.Graph, plan walkers.Plan) ([]random.Alias, error) {
	counts, err := frequencies(ctx, graph, plan.Seed, plan)
	return aliasOf(counts, noisePower), err
}
