package embedder

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/linalg"
)

// The entries of a node's reputation in a signed graph. The log odds that an edge is positive are about the lenience of
// its source plus the standing of its target. Each is followed by the logarithms of the counts of positive and
// negative edges that it comes from.
const (
	lenience        = 0
	standing        = 3
	reputationWidth = 6
)

const reputationSweeps = 12

// usualReputation is half the log odds that a rating is positive.
func usualReputation(ratings linalg.Sparse) float32 {
	positive := 0
	for _, weight := range ratings.Values {
		if weight > 0 {
			positive++
		}
	}
	return float32(math.Log(float64(positive+1)/float64(len(ratings.Values)-positive+1)) / 2)
}

// reputations fits each vertex's lenience to the ratings that it has given, and its standing to those that it has got.
func (j *job) reputations(ctx context.Context, given, got linalg.Sparse) (linalg.Dense, error) {
	usual := usualReputation(given)
	reputations := linalg.NewDense(given.Rows(), reputationWidth)
	for sweep := 0; sweep < reputationSweeps && ctx.Err() == nil; sweep++ {
		for _, half := range []struct {
			ratings    linalg.Sparse
			own, other int
		}{{got, standing, lenience}, {given, lenience, standing}} {
			j.team().EachRow(given.Rows(), func(vertex int) {
				others, weights := half.ratings.Row(vertex)
				refit(reputations.At(vertex)[half.own:], usual, weights, func(i int) float32 { return reputations.At(int(others[i]))[half.other] })
			})
		}
	}
	return reputations, ctx.Err()
}

// refit moves half of a reputation a step of Newton's method toward the one that best explains some ratings, given the
// other end's part in each. It is held to the usual value by a standard normal prior.
func refit(half []float32, usual float32, weights []float32, other func(i int) float32) {
	slope, curvature, positive := float64(usual-half[0]), 1.0, 0.0
	for i, weight := range weights {
		chance := 1 / (1 + math.Exp(float64(-half[0]-other(i))))
		if slope, curvature = slope-chance, curvature+chance*(1-chance); weight > 0 {
			positive++
		}
	}
	half[0] += float32(max(-1, min((slope+positive)/curvature, 1)))
	half[1], half[2] = float32(math.Log(positive+0.5)), float32(math.Log(float64(len(weights))-positive+0.5))
}
