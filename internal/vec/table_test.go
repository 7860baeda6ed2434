package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
)

func randomTable(r *rand.Rand, rows, dim int, scale float64) Table {
	t := NewTable(rows, dim)
	for row := range uint32(rows) {
		for k := range dim {
			t.Row(row)[k] = float32(r.NormFloat64() * scale)
		}
	}
	return t
}

// eachSet runs test with each kernel set that the processor has as the active one.
func eachSet(t *testing.T, test func(t *testing.T)) {
	defer func(was kernelSet) { active = was }(active)
	for _, active = range available {
		t.Run(active.name, test)
	}
}

func TestTrainMatchesReferenceAtEveryLength(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for dim := 1; dim <= 2*MaxPairs; dim++ {
			// Odd rows are never listed. They guard the others.
			table := randomTable(r, 41, dim, []float64{0.1, 0.5, 2}[dim%3])
			pairs := Pairs{Len: dim % (MaxPairs + 1), Offset: float32(dim % 2)}
			for i := range pairs.Len {
				pairs.Rows[i], pairs.Weights[i] = 2+2*r.Uint32N(20), float32(r.NormFloat64()/20)
			}
			before, want := slices.Clone(table.Data), Table{slices.Clone(table.Data), table.Stride}
			trainPortable(want, 0, new(pairs))
			table.Train(0, &pairs)
			for i, got := range table.Data {
				untouched := i/table.Stride%2 == 1 || i%table.Stride >= dim
				if untouched && got != before[i] || !(math.Abs(float64(got-want.Data[i])) < 1e-3) {
					t.Fatalf("%d dimensions, %d pairs: entry %d is %v, want %v", dim, pairs.Len, i, got, want.Data[i])
				}
			}
		}
	})
}

func TestTrainFollowsTheGradient(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		table := randomTable(rand.New(rand.NewPCG(2, 2)), 4, lineFloats, 0.5)
		pairs := Pairs{Len: 3, Offset: -0.5, Rows: [MaxPairs + 4]uint32{1, 2, 3}, Weights: [MaxPairs]float32{0.5, -0.25, 1}}
		var before []float64
		for _, x := range table.Data {
			before = append(before, float64(x))
		}
		gradient := fd.Gradient(nil, func(x []float64) (sum float64) {
			for i, row := range pairs.Rows[:pairs.Len] {
				dot, weight := float64(pairs.Offset), float64(pairs.Weights[i])
				for k := range lineFloats {
					dot += x[k] * x[int(row)*lineFloats+k]
				}
				sum -= math.Abs(weight) * math.Log1p(math.Exp(-math.Copysign(1, weight)*dot))
			}
			return sum
		}, before, &fd.Settings{Formula: fd.Central})
		table.Train(0, &pairs)
		for i, after := range table.Data {
			if step := float64(after) - before[i]; math.Abs(step-gradient[i]) > 1e-4 {
				t.Fatalf("entry %d moved by %v, but the gradient is %v", i, step, gradient[i])
			}
		}
	})
}

func BenchmarkTrain(b *testing.B) {
	table, pairs := randomTable(rand.New(rand.NewPCG(1, 1)), 17, 128, 0.1), Pairs{Len: 16}
	for i := range pairs.Len {
		pairs.Rows[i], pairs.Weights[i] = uint32(i+1), 1e-6
	}
	for _, set := range available {
		b.Run(set.name, func(b *testing.B) {
			for b.Loop() {
				set.train(table, 0, &pairs)
			}
		})
	}
}
