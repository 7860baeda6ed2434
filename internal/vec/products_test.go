package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestProductsMatchPlainSumsAtEveryLength(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for dim := 1; dim <= 300; dim++ {
			rows, count := 1+dim%11, 1+dim%7
			a, b := randomTable(r, 16, 16, 1), randomTable(r, count, dim, 1)
			left := []Factor{{a.Data, 16, 1}, {a.Data, 1, 16}}[dim%2]
			product := randomTable(r, rows+1, dim, 1) // The last row is a guard.
			combined, want := Table{slices.Clone(product.Data), b.Stride}, slices.Clone(product.Data)
			for i := range rows {
				var listed []uint32
				var weights []float32
				for k := range count {
					listed, weights = append(listed, uint32(k)), append(weights, left.Data[i*left.RowStep+k*left.Step])
					for j, x := range b.Row(uint32(k)) {
						want[i*b.Stride+j] += weights[k] * x
					}
				}
				b.Combine(combined.Row(uint32(i)), listed, weights)
			}
			Table{product.Data[:rows*b.Stride], b.Stride}.Multiply(left, b)
			near := func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-4 }
			if !slices.EqualFunc(product.Data, want, near) || !slices.EqualFunc(combined.Data, want, near) {
				t.Fatalf("%d × %d times %d × %d is wrong", rows, count, count, dim)
			}
		}
	})
}
