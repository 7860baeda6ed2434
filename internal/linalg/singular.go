package linalg

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/random"
)

// ErrNotFinite means that a decomposition met numbers beyond the range of float32.
var ErrNotFinite = errors.New("the matrix holds numbers too large to decompose")

// Oversampled returns how many columns to iterate on, so that the first rank converge. It fills the last cache line.
func Oversampled(rank int) int { return (rank + 8 + 15) &^ 15 }

// RightSingular returns the leading right singular vectors of a, as the columns of basis, and their singular values,
// largest first. Beyond the rank of a, and where a value is under a thousandth of the first, both are zero.
//
// It is randomised subspace iteration (Halko et al. 2011): each of the iterations multiplies once more by aᵀa.
func (t Team) RightSingular(ctx context.Context, a Sparse, rank, iterations int, seed random.Stream) (basis Dense, values []float32, err error) {
	if a.Rows() == 0 || a.Cols == 0 {
		return NewDense(a.Cols, rank), make([]float32, rank), nil
	}
	flipped := a.Transposed()
	left := t.Random(a.Rows(), Oversampled(rank), 1, seed)
	right := NewDense(a.Cols, left.Cols)
	if err := t.iterate(ctx, iterations, right, func() { t.MulSparse(right, flipped, left) }, func() { t.MulSparse(left, a, right) }); err != nil {
		return Dense{}, nil, err
	}
	axes, values, err := t.PrincipalAxes(left, rank)
	if err != nil {
		return Dense{}, nil, err
	}
	basis = NewDense(a.Cols, rank)
	t.Mul(basis, right, axes)
	return basis, values, nil
}

// Reduced returns rows of fewer columns that have about the same products as those of m, if m is near that rank.
// Unlike [Team.PrincipalAxes], its cost is linear in the columns of m.
func (t Team) Reduced(ctx context.Context, m Dense, cols int, seed random.Stream) (Dense, error) {
	const iterations = 2
	left, right := t.Random(m.Rows, cols, 1, seed), NewDense(m.Cols, cols)
	return left, t.iterate(ctx, iterations, right, func() { t.SetGram(right, m, left) }, func() { t.Mul(left, m, right) })
}

// iterate is subspace iteration. setRight multiplies by a matrix's transpose, and setLeft by the matrix.
func (t Team) iterate(ctx context.Context, iterations int, right Dense, setRight, setLeft func()) error {
	for range iterations + 1 {
		if err := ctx.Err(); err != nil {
			return err
		}
		setRight()
		t.Orthonormalize(right)
		setLeft()
	}
	return nil
}

// PrincipalAxes is [Team.RightSingular] for a tall dense matrix of at least rank columns, and is exact.
func (t Team) PrincipalAxes(m Dense, rank int) (axes Dense, values []float32, err error) {
	const negligible = 1e-6
	axes, values, err = Eigen(t.Gram(m, m), rank)
	if err != nil {
		return Dense{}, nil, err
	}
	least := max(0, values[0]*negligible)
	for j, square := range values {
		if square <= least {
			square = 0
			for i := range axes.Rows {
				axes.At(i)[j] = 0
			}
		}
		values[j] = float32(math.Sqrt(float64(square)))
	}
	return axes, values, nil
}

// Eigen returns the count largest eigenvalues of a small symmetric matrix, in falling order, and their vectors as columns.
func Eigen(m Dense, count int) (vectors Dense, values []float32, err error) {
	wide := m.Gonum()
	var eigen mat.EigenSym
	if sum := mat.Sum(wide); math.IsNaN(sum) || math.IsInf(sum, 0) || !eigen.Factorize(mat.NewSymDense(m.Rows, wide.RawMatrix().Data), true) {
		return Dense{}, nil, ErrNotFinite
	}
	rising, columns := eigen.RawValues(), eigen.RawQ()
	vectors, values = NewDense(m.Rows, count), make([]float32, count)
	for j := range values {
		values[j] = float32(rising[m.Rows-1-j])
		for i := range m.Rows {
			vectors.At(i)[j] = float32(columns.At(i, m.Rows-1-j))
		}
	}
	return vectors, values, nil
}
