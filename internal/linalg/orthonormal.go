package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/vec"
)

// Transform sets m to m·by, for a square matrix by.
func (t Team) Transform(m, by Dense) {
	copies := make([]Dense, max(t.Threads, 1))
	t.Blocks(m.Rows, productRows, func(worker, from, to int) {
		if copies[worker].Rows == 0 {
			copies[worker] = NewDense(productRows, m.Cols)
		}
		block := m.Slice(from, to)
		copy(copies[worker].Data, block.Data)
		product(vec.Set, block, copies[worker].factor(), by)
	})
}

// Orthonormalize makes the columns of m orthonormal, as Gram–Schmidt would. A column that lies in the span of those
// before it, to five digits, becomes zero.
func (t Team) Orthonormalize(m Dense) {
	// It is Cholesky QR. A Gram matrix in float32 resolves only three digits, so the first pass is damped, and does no
	// more than spread out the columns for the next.
	const damping, negligible, wellSpread = 1e-4, 1e-6, 0.1
	pass := func(damping, least float64) float64 {
		by, smallest := whitening(t.Gram(m, m).Gonum(), damping, least)
		t.Transform(m, by)
		return smallest
	}
	if m.Rows > 0 && m.Cols > 0 {
		pass(damping, 0)
		if pass(0, negligible) < wellSpread {
			pass(0, wellSpread)
		}
	}
}

// whitening returns the inverse of the upper Cholesky factor of gram, whose diagonal it first raises by the share
// damping, and the smallest pivot that it used. Columns whose pivots do not exceed least are left out, and are zero.
func whitening(gram *mat.Dense, damping, least float64) (inverse Dense, smallest float64) {
	size, _ := gram.Dims()
	factor, inverted := mat.NewDense(size, size, nil), mat.NewDense(size, size, nil) // both transposed
	smallest = math.Inf(1)
	for j := range size {
		above, column := factor.RawRowView(j), inverted.RawRowView(j)
		for i := range j {
			above[i] = (gram.At(i, j) - floats.Dot(factor.RawRowView(i)[:i], above[:i])) * inverted.At(i, i)
		}
		pivot := gram.At(j, j)*(1+damping) - floats.Dot(above, above)
		if pivot <= least {
			continue
		}
		smallest, column[j] = min(smallest, pivot), 1
		for i := range j {
			floats.AddScaled(column, -above[i], inverted.RawRowView(i))
		}
		floats.Scale(1/math.Sqrt(pivot), column)
	}
	return FromGonum(inverted.T()), smallest
}
