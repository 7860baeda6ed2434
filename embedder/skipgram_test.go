package embedder

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
)

func TestWalkMethodsFindCommunities(t *testing.T) {
	const groups = 10
	db := testgraph.Open(t, nil, testgraph.Communities(groups, 40, 5, 0.2))
	for _, method := range []Method{
		DeepWalk{},
		DeepWalk{Dim: 17, Objective: Word2Vec, Smoothing: new(0.0), Length: 40},
		DeepWalk{Dim: 32, Window: 40, Negatives: 30, Walks: 4},
		Node2Vec{P: 0.5, Q: 2, Dim: 32},
	} {
		if got := purity(embed(t, db, method, Replace()), groups); got < 0.95 {
			t.Errorf("%+v: %.2f of the nodes are nearest to their own group, where chance gives 0.1", method, got)
		}
	}
}

// Every task of a round uses the hubs' rows hundreds of times.
func TestHubsDoNotDiverge(t *testing.T) {
	edges := testgraph.Edges("hub0>hub1")
	for leaf := range 20_000 {
		edges = append(edges, kv.Edge{From: fmt.Sprint(leaf), To: fmt.Sprint("hub", leaf%2)})
	}
	vectors := embed(t, testgraph.Open(t, nil, edges), DeepWalk{Dim: 16, Walks: 1})
	if same, other := cosine(vectors["0"], vectors["2"]), cosine(vectors["0"], vectors["1"]); same < other+0.5 {
		t.Errorf("leaves of one hub score %.2f, and of two %.2f", same, other)
	}
}

// With a tiny rate, the mean step must be the gradient of the objective, summed over every pair and negative.
func TestSkipGramStepsAlongItsGradient(t *testing.T) {
	const length, window, negatives = 6, 3, 4
	for _, plain := range []bool{false, true} {
		sg := newSkipGram(slices.Repeat([]float64{1}, length), window, negatives, plain)
		got, want := slopes(2*length, 20_000, func(try int, table vec.Table) {
			walk := task{random: random.New(uint64(try)), rate: testRate}
			sg.list([]uint32{0, 1, 2, 3, 4, 5}, &walk)
			sg.train(&walk, table)
		}, func(x []float64) (sum float64) {
			score := func(i, j uint32) float64 { return rowDot(x, centerRow(i), contextRow(j)) + float64(sg.offset) }
			for pair := range uint32(length * length) {
				i, j := pair/length, pair%length
				if gap := max(i, j) - min(i, j); gap > 0 && gap <= window {
					chance := float64(window-gap+1) / window
					sum += chance * logSigmoid(score(i, j))
					for negative := range uint32(length) {
						sum += chance * negatives / length * logSigmoid(-score(i, negative))
					}
				}
			}
			return sum
		})
		wantSameSlopes(t, got, want)
	}
}
