package embedder

import (
	"fmt"
	"math"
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
	const dim, length, window, negatives, rate, tries = 16, 6, 3, 4, 1e-4, 3000
	for _, plain := range []bool{false, true} {
		sg := newSkipGram(nil, window, negatives, plain)
		start, r := vec.NewTable(2*length, dim), random.New(1)
		for i := range start.Data {
			start.Data[i] = r.Float32() - 0.5
		}
		want := make([]float64, len(start.Data))
		pull := func(center, context uint32, weight, label float64) {
			u, c, score := start.Row(center), start.Row(context), float64(sg.offset)
			for k := range u {
				score += float64(u[k] * c[k])
			}
			for k := range u {
				slope := weight * (label - 1/(1+math.Exp(-score)))
				want[int(center)*dim+k] += slope * float64(c[k])
				want[int(context)*dim+k] += slope * float64(u[k])
			}
		}
		for i := range uint32(length) {
			for j := range uint32(length) {
				if gap := max(i, j) - min(i, j); gap > 0 && gap <= window {
					chance := float64(window-gap+1) / window
					pull(centerRow(i), contextRow(j), chance, 1)
					for negative := range uint32(length) {
						pull(centerRow(i), contextRow(negative), chance*negatives/length, 0)
					}
				}
			}
		}
		got, table := make([]float64, len(want)), vec.NewTable(2*length, dim)
		for try := range uint64(tries) {
			walk := task{random: random.New(try), rate: rate}
			for range sg.pool {
				negative, _ := walk.random.Below(length)
				walk.rows = append(walk.rows, contextRow(negative))
			}
			for _, row := range []func(uint32) uint32{centerRow, contextRow} {
				for vertex := range uint32(length) {
					walk.rows = append(walk.rows, row(vertex))
				}
			}
			copy(table.Data, start.Data)
			sg.train(&walk, table)
			for i := range got {
				got[i] += float64(table.Data[i]-start.Data[i]) / rate / tries
			}
		}
		for i := range got {
			if math.Abs(got[i]-want[i]) > 0.1 {
				t.Fatalf("plain=%v: entry %d moves by %.3f, but the gradient is %.3f", plain, i, got[i], want[i])
			}
		}
	}
}
