package embedder

import (
	"context"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/walkers"
)

// DeepWalk (Perozzi et al. 2014) gives like vectors to nodes that random walks visit close together. It is the
// default method. A field left zero takes its default, shown beside it.
type DeepWalk struct {
	Dim       int     `json:"dim,omitempty"`       // 128
	Walks     int     `json:"walks,omitempty"`     // 10 from each node
	Length    int     `json:"length,omitempty"`    // 80 nodes
	Window    int     `json:"window,omitempty"`    // 10 steps each way
	Negatives int     `json:"negatives,omitempty"` // 5 for each pair
	Rate      float64 `json:"rate,omitempty"`      // 0.025, falling to zero
	// Smoothing is how far each vector is moved, twice after training, toward the mean of its neighbours'. Nil means
	// 0.5, and new(0.0) none.
	Smoothing *float64 `json:"smoothing,omitempty"`
	// Objective is [Sampling], the default, [Word2Vec] or [Hierarchical].
	Objective Objective `json:"objective,omitempty"`
}

// An Objective is what the walk methods optimise.
type Objective string

const (
	// Sampling is skip-gram with negative sampling, arranged for speed.
	Sampling Objective = "sampling"
	// Word2Vec is the same as the papers have it: each pair is a step with negatives of its own, and the result is the
	// center vectors. It is several times slower.
	Word2Vec Objective = "word2vec"
	// Hierarchical is softmax over a Huffman tree of the nodes. It draws no negatives, and is several times slower.
	Hierarchical Objective = "hierarchical"
)

const defaultNegatives = 5

// Name returns "deepwalk".
func (DeepWalk) Name() string { return "deepwalk" }

func (DeepWalk) defaults() Method {
	return DeepWalk{
		Dim: defaultDim, Walks: walkers.DefaultWalks, Length: walkers.DefaultLength,
		Window: 10, Negatives: defaultNegatives, Rate: 0.025, Smoothing: new(0.5), Objective: Sampling,
	}
}

func (d DeepWalk) plan() walkers.Plan { return walkers.Plan{Walks: d.Walks, Length: d.Length} }

func (d DeepWalk) embed(ctx context.Context, j *job) (*model, error) {
	return d.learn(ctx, j, d.plan())
}

// learn trains d's objective on any walks along the edges, and smooths the result.
func (d DeepWalk) learn(ctx context.Context, j *job, plan walkers.Plan) (*model, error) {
	m, err := d.fit(ctx, j, plan)
	if err != nil {
		return nil, err
	}
	return m, m.smooth(ctx, j.graph, float32(*d.Smoothing))
}

// fit trains d's objective on any walks.
func (d DeepWalk) fit(ctx context.Context, j *job, plan walkers.Plan) (*model, error) {
	if d.Objective == Hierarchical && d.Negatives != defaultNegatives {
		return nil, refusal.Errorf("the %s objective does not use the setting \"negatives\"", Hierarchical)
	}
	m, err := d.train(ctx, j, plan)
	if err != nil || d.Objective != Sampling {
		return m, err
	}
	return m, m.addContexts(ctx, j)
}

func (d DeepWalk) train(ctx context.Context, j *job, plan walkers.Plan) (*model, error) {
	plain := d.Objective == Word2Vec
	if j.partitions > 0 {
		return j.trainFromDisk(ctx, course{
			stage: "training", dim: d.Dim, rate: d.Rate, negatives: d.Negatives, plain: plain,
			window: d.Window, passes: plan.Walks, write: j.walkPasses(plan, 1),
		})
	}
	counts, err := frequencies(ctx, j.graph, j.seed, plan)
	if err != nil {
		return nil, err
	}
	if d.Objective == Hierarchical {
		return trainOnWalks(ctx, j, plan, newTreeSoftmax(counts, d.Window), d.Dim, d.Rate)
	}
	return trainOnWalks(ctx, j, plan, newSkipGram(counts, d.Window, d.Negatives, plain), d.Dim, d.Rate)
}

func (d DeepWalk) memory(g extent) int64 { return g.training(d.Dim) }

func (d DeepWalk) spool(g extent) int64 {
	if d.Objective == Hierarchical {
		return 0
	}
	return g.vertices * int64(d.Length+1)
}
