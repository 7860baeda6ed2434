package eval

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/kv"
)

// points is a matrix whose first columns are dense and whose others are sparse, so that embeddings, features and the
// two joined are scored by the same code. Either part may have no columns.
type points struct {
	dense  linalg.Dense
	sparse linalg.Sparse
}

// densePoints has a row for each of nodes, which is zero for one without a vector.
func densePoints(vectors kv.Vectors, nodes []uint32) points {
	p := points{linalg.NewDense(len(nodes), vectors.Dim), linalg.Sparse{Starts: make([]int, len(nodes)+1)}}
	for row, node := range nodes {
		if at, found := slices.BinarySearch(vectors.Nodes, node); found {
			copy(p.dense.At(row), vectors.Row(at))
		}
	}
	return p
}

// sparsePoints drops the columns that no row uses, since models have weights for every column.
func sparsePoints(m linalg.Sparse) points {
	used := slices.Compact(slices.Sorted(slices.Values(m.Columns)))
	columns := make([]uint32, len(m.Columns))
	for i, column := range m.Columns {
		at, _ := slices.BinarySearch(used, column)
		columns[i] = uint32(at)
	}
	m.Cols, m.Columns = len(used), columns
	return points{linalg.Dense{Rows: m.Rows()}, m}
}

func (p points) rows() int { return p.dense.Rows }
func (p points) cols() int { return p.dense.Cols + p.sparse.Cols }

// pick returns a copy of some rows.
func (p points) pick(rows []int) points {
	picked := points{linalg.Dense{Rows: len(rows)}, linalg.NewSparse(p.sparse.Cols)}
	if p.dense.Cols > 0 {
		picked.dense = linalg.NewDense(len(rows), p.dense.Cols)
	}
	for i, row := range rows {
		copy(picked.dense.At(i), p.dense.At(row))
		columns, values := p.sparse.Row(row)
		for k, column := range columns {
			picked.sparse.Add(column, values[k])
		}
		picked.sparse.EndRow()
	}
	return picked
}

func (p points) dot(a, b int) float64 {
	sum := float64(f32.DotProduct(p.dense.At(a), p.dense.At(b)))
	_, left := p.sparse.Row(a)
	_, right := p.sparse.Row(b)
	eachShared(p.sparse, a, b, func(_ uint32, i, j int) { sum += float64(left[i]) * float64(right[j]) })
	return sum
}

// eachShared visits the columns that two rows both have, with their positions in each. Columns must ascend.
func eachShared(m linalg.Sparse, a, b int, visit func(column uint32, i, j int)) {
	left, _ := m.Row(a)
	right, _ := m.Row(b)
	if len(left) > len(right) { // Searching the longer row keeps a hub cheap.
		eachShared(m, b, a, func(column uint32, j, i int) { visit(column, i, j) })
		return
	}
	for i, column := range left {
		if j, found := slices.BinarySearch(right, column); found {
			visit(column, i, j)
		}
	}
}

func (p points) length(row int) float64 { return math.Sqrt(p.dot(row, row)) }

// divided returns a copy in which each row is divided by a number, or is left as it is if that is zero.
func (p points) divided(by func(row int) float64) points {
	factors := make([]float32, p.rows())
	if p.dense.Cols > 0 {
		p.dense = p.dense.Clone()
	}
	for row := range factors {
		factors[row] = 1
		if divisor := by(row); divisor > 1e-18 {
			factors[row] = float32(1 / divisor)
		}
		f32.Scale(p.dense.At(row), p.dense.At(row), factors[row])
	}
	p.sparse = p.sparse.Mapped(func(row int, _ uint32, value float32) float32 { return value * factors[row] })
	return p
}

// unit returns a copy whose rows have length 1, unless they are zero.
func (p points) unit() points { return p.divided(p.length) }

// unitOnAverage returns a copy whose rows' mean length is 1.
func (p points) unitOnAverage() points {
	mean := 0.0
	for row := range p.rows() {
		mean += p.length(row) / float64(p.rows())
	}
	return p.divided(func(int) float64 { return mean })
}

// asColumns returns some rows, transposed.
func (p points) asColumns(rows ...int) linalg.Dense {
	m := linalg.NewDense(p.cols(), len(rows))
	for i, row := range rows {
		for k, value := range p.dense.At(row) {
			m.At(k)[i] = value
		}
		columns, values := p.sparse.Row(row)
		for k, column := range columns {
			m.At(p.dense.Cols + int(column))[i] = values[k]
		}
	}
	return m
}

// mul sets product to p·w.
func (p points) mul(team linalg.Team, product, w linalg.Dense) {
	team.MulSparse(product, p.sparse, w.Slice(p.dense.Cols, p.cols()))
	if p.dense.Cols > 0 {
		team.AddMul(product, p.dense, w.Slice(0, p.dense.Cols))
	}
}

// transposedMul returns a function that sets product to pᵀ·g.
func (p points) transposedMul(team linalg.Team) func(product, g linalg.Dense) {
	flipped := p.sparse.Transposed()
	return func(product, g linalg.Dense) {
		if p.dense.Cols > 0 {
			copy(product.Data, team.Gram(p.dense, g).Data)
		}
		team.MulSparse(product.Slice(p.dense.Cols, p.cols()), flipped, g)
	}
}
