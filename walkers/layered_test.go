package walkers

import (
	"math"
	"testing"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestLayeredWalksFollowTheirLaw(t *testing.T) {
	const stay, walks = 0.3, 40_000
	// Every pair of three vertices, in three layers. Vertex 0 has both its weights above the mean in layer 1.
	var layers []linalg.Sparse
	for _, g := range [][3]float32{{0, 1, 1}, {1.5, 1.5, 9}, {6, 2, 9}} {
		layers = append(layers, linalg.Sparse{
			Cols: 3, Starts: []int{0, 2, 4, 6}, Columns: []uint32{1, 2, 0, 2, 0, 1}, Values: []float32{g[0], g[1], g[0], g[2], g[1], g[2]},
		})
	}
	up, want := math.Log(2+math.E)/(math.Log(2+math.E)+1), 0.0
	for at := [3]float64{1}; at[0]+at[1]+at[2] > 1e-9; {
		for k, layer := range layers {
			want += stay * at[k] / (1 + math.Exp(float64(layer.Values[0]-layer.Values[1])))
		}
		at = [3]float64{(1 - stay) * at[1] * (1 - up), (1 - stay) * (at[0] + at[2]), (1 - stay) * at[1] * up}
	}
	rule, _ := Layered(layers, stay)
	testgraph.Must(t, testgraph.Open(t, nil, testgraph.Edges("a>b b>c")).View(func(s *kv.Snapshot) error {
		g, err := Open(t.Context(), s, Selection{}, Resources{})
		testgraph.Must(t, err)
		corpus, err := g.Walks(t.Context(), Plan{Rule: rule, Walks: walks, Length: 2})
		testgraph.Must(t, err)
		got := 0.0
		for walk, err := range corpus.All(t.Context()) {
			if testgraph.Must(t, err); walk[0] == "a" && walk[1] == "b" {
				got += 1.0 / walks
			}
		}
		if math.Abs(got-want) > 0.008 {
			t.Errorf("%.4f of the walks step from a to b, not %.4f", got, want)
		}
		return nil
	}))
}
