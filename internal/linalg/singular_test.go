package linalg

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// decaying returns a matrix of the given rank, whose singular values fall by about the given ratio each.
func decaying(rows, cols, rank int, ratio float64) Dense {
	team := Team{Threads: 1}
	left, m := team.Random(rows, rank, 1, 1), NewDense(rows, cols)
	for i := range rows {
		for j := range rank {
			left.At(i)[j] *= float32(math.Pow(ratio, float64(j)))
		}
	}
	team.Mul(m, left, team.Random(rank, cols, 1, 2))
	return m
}

func sparseOf(m Dense) Sparse {
	sparse := NewSparse(m.Cols)
	for row := range m.Rows {
		for column, x := range m.At(row) {
			sparse.Add(uint32(column), x)
		}
		sparse.EndRow()
	}
	return sparse
}

func TestOrthonormalizeKeepsTheSpanAndZeroesTheRest(t *testing.T) {
	for _, test := range []struct {
		rows, cols, rank int
		ratio            float64
	}{{900, 40, 40, 1}, {900, 20, 60, 0.7}, {900, 40, 7, 1}, {5, 40, 5, 1}, {1, 1, 1, 1}} {
		team := Team{Threads: 3}
		m := decaying(test.rows, test.cols, test.rank, test.ratio)
		q, back := m.Clone(), m.Clone()
		team.Orthonormalize(q)
		want := mat.NewDense(test.cols, test.cols, nil)
		for j := range min(test.rank, test.cols) {
			want.Set(j, j, 1)
		}
		team.Mul(back, q, team.Gram(q, m))
		if !mat.EqualApprox(team.Gram(q, q).Gonum(), want, 1e-4) || !mat.EqualApprox(back.Gonum(), m.Gonum(), 1e-3) {
			t.Errorf("%+v: the columns are not an orthonormal basis of the same space", test)
		}
	}
}

func TestRightSingularMatchesADenseSVD(t *testing.T) {
	const asked = 12
	for _, shape := range [][3]int{{700, 90, 80}, {60, 700, 50}, {700, 90, 4}, {3, 5, 3}} {
		m := decaying(shape[0], shape[1], shape[2], 0.8)
		basis, values, err := Team{Threads: 1}.RightSingular(t.Context(), sparseOf(m), asked, 2, 1)
		again, _, _ := Team{Threads: 4}.RightSingular(t.Context(), sparseOf(m), asked, 2, 1)
		var svd mat.SVD
		if err != nil || !svd.Factorize(m.Gonum(), mat.SVDThin) || !slices.Equal(basis.Data, again.Data) {
			t.Fatalf("%v: it fails or depends on the threads: %v", shape, err)
		}
		var exact mat.Dense
		svd.VTo(&exact)
		for j, value := range values {
			column := basis.Gonum().ColView(j)
			if j >= shape[2] {
				if value != 0 || mat.Norm(column, 2) != 0 {
					t.Errorf("%v: column %d is beyond the rank, and is not zero", shape, j)
				}
			} else if want, cosine := svd.Values(nil)[j], mat.Dot(column, exact.ColView(j)); math.Abs(float64(value)/want-1) > 1e-3 || math.Abs(math.Abs(cosine)-1) > 1e-3 {
				t.Errorf("%v: value %d is %g, not %g, and its vector's cosine is %g", shape, j, value, want, cosine)
			}
		}
	}
}
