package random

import (
	"math"
	"testing"
)

func TestAliasTablesHoldTheirWeights(t *testing.T) {
	r := New(1)
	for size := 1; size < 200; size++ {
		weights, cells, total := make([]float32, size), make([]Alias, size), 0.0
		for i := range weights {
			if i == size/2 || r.Float32() < 0.7 {
				weights[i] = float32(math.Exp(20 * r.Float64()))
			}
			total += float64(weights[i])
		}
		new(AliasBuilder).Build(cells, weights)
		chances := make([]float64, size)
		for i, cell := range cells {
			chances[i] += float64(cell.Keep) / 0x1p32 / float64(size)
			chances[cell.Other] += (1 - float64(cell.Keep)/0x1p32) / float64(size)
			for _, coin := range []uint32{0, math.MaxUint32} {
				if weights[cell.Choose(uint32(i), coin)] == 0 {
					t.Fatalf("%d weights: the coin %d draws a zero", size, coin)
				}
			}
		}
		for i, chance := range chances {
			if want := float64(weights[i]) / total; math.Abs(chance-want) > 1e-9 {
				t.Fatalf("%d weights: item %d has the chance %g, want %g", size, i, chance, want)
			}
		}
	}
}
