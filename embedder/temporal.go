package embedder

import (
	"context"

	"github.com/cairn/cairn/walkers"
)

// Temporal (CTDNE, Nguyen et al. 2018) is [DeepWalk] on walks whose edges follow each other in time, for telling who
// will be linked next. Walks leave out the edges without a time. Other fields are as in DeepWalk.
type Temporal struct {
	// Time names an edge property that holds a time or a number. It defaults to the edges' own times.
	Time      string   `json:"time,omitempty"`
	Next      Next     `json:"next,omitempty"`  // UniformNext
	Noise     Noise    `json:"noise,omitempty"` // EvenNoise
	Dim       int      `json:"dim,omitempty"`
	Walks     int      `json:"walks,omitempty"`
	Length    int      `json:"length,omitempty"`
	Window    int      `json:"window,omitempty"`
	Negatives int      `json:"negatives,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"` // 0.4
}

// A Next is how a walk of [Temporal] picks its next edge.
type Next string

const (
	// UniformNext takes any later edge alike.
	UniformNext Next = "uniform"
	// NearNext favours the edges that come soon.
	NearNext Next = "near"
)

// A Noise is how [Temporal] draws its negatives.
type Noise string

const (
	// EvenNoise draws all nodes alike. The vectors then keep how active each node is, which tells much of its future.
	EvenNoise Noise = "even"
	// FrequentNoise draws them by frequency^0.75, as the paper does.
	FrequentNoise Noise = "frequent"
)

// Name returns "temporal".
func (Temporal) Name() string { return "temporal" }

func (Temporal) defaults() Method {
	return overlaid[Temporal](DeepWalk{}.defaults(), Temporal{Time: walkers.OwnTime, Next: UniformNext, Noise: EvenNoise, Smoothing: new(0.4)})
}

func (t Temporal) plan() walkers.Plan {
	return walkers.Plan{Rule: walkers.Temporal{Time: t.Time, Near: t.Next == NearNext}, Walks: t.Walks, Length: t.Length}
}

func (t Temporal) embed(ctx context.Context, j *job) (*model, error) {
	m, err := t.train(ctx, j)
	if err == nil {
		err = m.addContexts(ctx, j)
	}
	if err != nil {
		return nil, err
	}
	return m, m.smooth(ctx, j.graph, float32(*t.Smoothing))
}

func (t Temporal) train(ctx context.Context, j *job) (*model, error) {
	if j.partitions > 0 {
		return j.trainFromDisk(ctx, course{
			stage: "training", dim: t.Dim, rate: t.Rate, negatives: t.Negatives, evenNoise: t.Noise == EvenNoise,
			window: t.Window, passes: t.Walks, write: j.walkPasses(t.plan(), 1),
		})
	}
	counts, err := frequencies(ctx, j.graph, j.seed, t.plan())
	if err != nil {
		return nil, err
	}
	for vertex := 0; vertex < len(counts) && t.Noise == EvenNoise; vertex++ {
		counts[vertex] = min(counts[vertex], 1)
	}
	goal := newSkipGram(counts, t.Window, t.Negatives, false)
	goal.pool /= 4 // Most walks have only a few nodes, and would not use a whole one.
	return trainOnWalks(ctx, j, t.plan(), goal, t.Dim, t.Rate)
}

func (t Temporal) memory(g extent) int64 { return g.training(t.Dim) }

func (t Temporal) spool(g extent) int64 { return g.vertices * int64(t.Length+2*walkers.MaxAttempts) }
