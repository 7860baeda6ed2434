package walkers

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// layered is the walk of struc2vec, which follows no edges of the graph.
type layered struct {
	layers int
	stay   float32
	stops  []stop         // by vertex, then layer
	cells  []random.Alias // by layer, then as targets; Other is a vertex
	pairs  linalg.Sparse
}

// A stop is a vertex in a layer.
type stop struct {
	start, count uint32  // of its targets
	up           float32 // the chance that a change of layer leads up
}

// Layered returns the rule of struc2vec (Ribeiro et al. 2017) over layers of distances g, which share one symmetric
// structure and never fall from a layer to the next. With the chance stay, a walk steps within its layer by the weights
// exp(−g). Otherwise it changes layer: down with weight 1, or up with weight log(Γ + e), where Γ counts the vertex's
// weights that are above the layer's mean. It starts in the lowest layer.
//
// steps is the sum over the layers of the chances of each step.
func Layered(distances []linalg.Sparse, stay float64) (rule Rule, steps linalg.Sparse) {
	pairs := distances[0]
	pairs.Values = make([]float32, len(pairs.Columns))
	l := &layered{layers: len(distances), stay: float32(stay), pairs: pairs}
	l.stops, l.cells = make([]stop, pairs.Rows()*l.layers), make([]random.Alias, len(pairs.Columns)*l.layers)
	var builder random.AliasBuilder
	var weights []float32
	for k, layer := range distances {
		typical := typicalDistance(layer)
		for vertex := range pairs.Rows() {
			targets, row := layer.Row(vertex)
			nearest := closest(layer, vertex)
			if nearest > math.MaxFloat32 {
				continue
			}
			heavy := 0.0
			weights = weights[:0]
			for _, distance := range row {
				if weights = append(weights, float32(math.Exp(float64(nearest-distance)))); distance < typical {
					heavy++
				}
			}
			_, chances := pairs.Row(vertex)
			f32.AddScaled(chances, 1/f32.Sum(weights), weights)
			cells := l.cells[k*len(pairs.Columns)+pairs.Starts[vertex]:][:len(row)]
			builder.Build(cells, weights)
			for i := range cells {
				cells[i].Other = targets[cells[i].Other]
			}
			s := stop{start: uint32(pairs.Starts[vertex]), count: uint32(len(row))}
			if k+1 < l.layers && closest(distances[k+1], vertex) <= math.MaxFloat32 {
				up := math.Log(heavy + math.E)
				s.up = float32(up / (up + float64(min(k, 1))))
			}
			l.stops[vertex*l.layers+k] = s
		}
	}
	return l, pairs
}

func closest(layer linalg.Sparse, vertex int) float32 {
	if _, row := layer.Row(vertex); len(row) > 0 {
		return slices.Min(row)
	}
	return float32(math.Inf(1))
}

// typicalDistance returns the distance whose weight is the layer's mean.
func typicalDistance(layer linalg.Sparse) float32 {
	sum, count := 0.0, 0.0
	for _, distance := range layer.Values {
		if distance <= math.MaxFloat32 {
			sum, count = sum+math.Exp(-float64(distance)), count+1
		}
	}
	return float32(-math.Log(sum / count))
}

func (*layered) check() error { return nil }

func (l *layered) move(c *crew) error {
	var layers, cells [crewSize]int
	walkers := c.walkers
	if len(l.pairs.Columns) == 0 { // The only vertex has no other to be like.
		for len(c.walkers) > 0 {
			c.end(0)
		}
		return nil
	}
	for range c.steps {
		var stops [crewSize]stop
		for i := range walkers {
			stops[i] = l.stops[int(walkers[i].here)*l.layers+layers[i]]
		}
		for i := range walkers {
			w, s := &walkers[i], stops[i]
			for w.random.Float32() >= l.stay {
				layers[i] = max(0, layers[i]+2*int(oneIf(w.random.Float32() < s.up))-1)
				s = l.stops[int(w.here)*l.layers+layers[i]]
			}
			offset, coin := w.random.Below(s.count)
			w.slot, w.coin = s.start+offset, coin
			cells[i] = layers[i]*len(l.pairs.Columns) + int(w.slot)
		}
		for i := range walkers {
			w := &walkers[i]
			w.here, w.at = l.cells[cells[i]].Choose(l.pairs.Columns[w.slot], w.coin), w.at+1
			c.record(w)
		}
	}
	return nil
}
