package embedder

import (
	"math"
	"strconv"
	"testing"

	centrality "gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/stat"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestStatusOrdersByCentrality(t *testing.T) {
	const groups, size = 5, 40
	db, a := weighted(t, groups, size)
	graph := simple.NewWeightedDirectedGraph(0, 0)
	copyEdges(graph, a)
	ranks, degrees, age := centrality.PageRank(graph, 0.85, 1e-9), degreePower(a, 1), func(i int) float64 { return math.Sin(float64(i)) }
	testgraph.Must(t, db.Update(func(tx *kv.Tx) error {
		for i := range groups * size {
			testgraph.Must(t, tx.SetProps(strconv.Itoa(i), kv.Props{"age": age(i), "name": "x"}))
		}
		return nil
	}))
	for name, truth := range map[string]func(int) float64{
		PageRank: func(i int) float64 { return ranks[int64(i)] },
		Degree:   func(i int) float64 { return degrees.At(i, i) + float64(i)*1e-9 },
		"age":    age,
	} {
		var got, want []float64
		for id, vector := range embed(t, db, Status{Dim: 32, Centrality: name}) {
			got, want = append(got, float64(vector[0])), append(want, truth(number(id)))
		}
		if tau := stat.Kendall(got, want, nil); tau < 0.85 {
			t.Errorf("Kendall's tau with %s is %.2f", name, tau)
		}
	}
	for name, words := range map[string]string{"name": "not a number", "height": "no selected node"} {
		_, err := tryEmbed(t, db, Status{Centrality: name})
		testgraph.Fails(t, err, kv.ErrInvalid, words)
	}
}
