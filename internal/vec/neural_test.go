package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGateMatchesReference(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for rows := 1; rows <= 9; rows++ {
			result := func(gate func(c, from, by Band)) []float32 {
				r, width := rand.New(rand.NewPCG(1, 1)), rows*lineFloats
				table, c := guarded(r, rows, width)
				from, by := randomTable(r, rows, width, 1), randomTable(r, rows, width+lineFloats, 1)
				copy(by.Data, []float32{0, float32(math.Copysign(0, -1)), float32(math.NaN()), math.SmallestNonzeroFloat32})
				gate(c, from.Whole(), by.Band(0, width))
				return table.Data
			}
			if !slices.Equal(result(Band.Gate), result(gatePortable)) {
				t.Fatalf("%d rows differ", rows)
			}
		}
	})
}

func TestAdamMatchesReference(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for width := lineFloats; width <= 100; width += lineFloats {
			result := func(step func(a *Adam, weights, gradients, means, squares []float32)) []float32 {
				table, state := guarded(rand.New(rand.NewPCG(1, 1)), 4, width)
				clear(state.Row(3))
				for range 3 {
					step(&Adam{MeanGain: 0.1, SquareGain: 0.3, Size: 0.02, Epsilon: 0.05}, state.Row(0), state.Row(1), state.Row(2), state.Row(3))
				}
				return table.Data
			}
			if !slices.EqualFunc(result((*Adam).Step), result(adamPortable), near) {
				t.Fatalf("%d weights differ", width)
			}
		}
	})
}
