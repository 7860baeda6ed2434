package embedder

import (
	"context"

	"github.com/cairn/cairn/walkers"
)

// Node2Vec (Grover and Leskovec 2016) is [DeepWalk] on walks that remember their last step. A small P keeps a walk
// near its start, and a small Q drives it outward. Both default to 1, and the other fields are as in DeepWalk.
type Node2Vec struct {
	P         float64   `json:"p,omitempty"`
	Q         float64   `json:"q,omitempty"`
	Dim       int       `json:"dim,omitempty"`
	Walks     int       `json:"walks,omitempty"`
	Length    int       `json:"length,omitempty"`
	Window    int       `json:"window,omitempty"`
	Negatives int       `json:"negatives,omitempty"`
	Rate      float64   `json:"rate,omitempty"`
	Smoothing *float64  `json:"smoothing,omitempty"`
	Objective Objective `json:"objective,omitempty"`
}

// Name returns "node2vec".
func (Node2Vec) Name() string { return "node2vec" }

func (Node2Vec) defaults() Method {
	return overlaid[Node2Vec](DeepWalk{}.defaults(), Node2Vec{P: 1, Q: 1})
}

func (n Node2Vec) plan() walkers.Plan {
	return walkers.Plan{Rule: walkers.Node2Vec{P: n.P, Q: n.Q}, Walks: n.Walks, Length: n.Length}
}

func (n Node2Vec) embed(ctx context.Context, j *job) (*model, error) {
	return overlaid[DeepWalk](n).learn(ctx, j, n.plan())
}

func (n Node2Vec) memory(g extent) int64 { return overlaid[DeepWalk](n).memory(g) }

func (n Node2Vec) spool(g extent) int64 { return overlaid[DeepWalk](n).spool(g) }
