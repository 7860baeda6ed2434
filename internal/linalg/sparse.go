package linalg

import (
	"slices"

	"github.com/cairn/cairn/internal/vec"
)

// Sparse is a matrix in compressed rows.
type Sparse struct {
	Cols    int
	Starts  []int // for each row, and once more at the end
	Columns []uint32
	Values  []float32
}

// Rows returns the number of rows.
func (m Sparse) Rows() int { return len(m.Starts) - 1 }

// Row returns the entries of a row.
func (m Sparse) Row(row int) (columns []uint32, values []float32) {
	from, to := m.Starts[row], m.Starts[row+1]
	return m.Columns[from:to:to], m.Values[from:to:to]
}

// Slice returns the rows from first up to end, which share m's memory. Columns and Values still hold those of all rows.
func (m Sparse) Slice(first, end int) Sparse {
	m.Starts = m.Starts[first : end+1]
	return m
}

// NewSparse returns a matrix without rows. Add entries, and end each row.
func NewSparse(cols int) Sparse { return Sparse{Cols: cols, Starts: []int{0}} }

// Add puts an entry in the row that is open.
func (m *Sparse) Add(column uint32, value float32) {
	m.Columns, m.Values = append(m.Columns, column), append(m.Values, value)
}

// AddRow puts many entries in the row that is open.
func (m *Sparse) AddRow(columns []uint32, values []float32) {
	m.Columns, m.Values = append(m.Columns, columns...), append(m.Values, values...)
}

// EndRow closes the open row.
func (m *Sparse) EndRow() { m.Starts = append(m.Starts, len(m.Columns)) }

// RowSums returns the sum of each row.
func (m Sparse) RowSums() []float64 {
	sums := make([]float64, m.Rows())
	for row := range sums {
		_, values := m.Row(row)
		for _, value := range values {
			sums[row] += float64(value)
		}
	}
	return sums
}

// Mapped returns a matrix with the same entries, whose values change gives. The two share their structure.
func (m Sparse) Mapped(change func(row int, column uint32, value float32) float32) Sparse {
	m.Values = slices.Clone(m.Values)
	for row := range m.Rows() {
		columns, values := m.Row(row)
		for i, column := range columns {
			values[i] = change(row, column, values[i])
		}
	}
	return m
}

// Transposed returns a copy with rows for columns.
func (m Sparse) Transposed() Sparse {
	own := m.Columns[m.Starts[0]:m.Starts[m.Rows()]]
	flipped := Sparse{m.Rows(), make([]int, m.Cols+2), make([]uint32, len(own)), make([]float32, len(own))}
	for _, column := range own {
		flipped.Starts[column+2]++
	}
	for i := 2; i < len(flipped.Starts); i++ {
		flipped.Starts[i] += flipped.Starts[i-1]
	}
	for row := range m.Rows() {
		columns, values := m.Row(row)
		for i, column := range columns {
			at := &flipped.Starts[column+1]
			flipped.Columns[*at], flipped.Values[*at] = uint32(row), values[i]
			*at++
		}
	}
	flipped.Starts = flipped.Starts[:m.Cols+1]
	return flipped
}

// PickRows returns a copy of some rows.
func (t Team) PickRows(m Sparse, rows []uint32) Sparse {
	picked := Sparse{Cols: m.Cols, Starts: make([]int, len(rows)+1)}
	for i, row := range rows {
		picked.Starts[i+1] = picked.Starts[i] + m.Starts[row+1] - m.Starts[row]
	}
	picked.Columns, picked.Values = make([]uint32, picked.Starts[len(rows)]), make([]float32, picked.Starts[len(rows)])
	t.EachRow(len(rows), func(i int) {
		columns, values := m.Row(int(rows[i]))
		copy(picked.Columns[picked.Starts[i]:], columns)
		copy(picked.Values[picked.Starts[i]:], values)
	})
	return picked
}

// MulSparse sets c to a·b.
func (t Team) MulSparse(c Dense, a Sparse, b Dense) { t.SparseProduct(vec.Set, c.Whole(), a, b) }

// AddMulSparse adds a·b to c.
func (t Team) AddMulSparse(c Dense, a Sparse, b Dense) {
	t.SparseProduct(vec.Add, c.Whole(), a, b)
}

// sparseRows is how many rows of a sparse product make a task.
const sparseRows = 128

// SparseProduct puts a·b in c.
func (t Team) SparseProduct(mode vec.Mode, c vec.Band, a Sparse, b Dense) {
	t.Blocks(c.Rows, sparseRows, func(_, from, to int) { a.Slice(from, to).combine(mode, c.Slice(from, to), b) })
}

// combine puts m·b in c, on one thread. From a b that is too large for the cache, it fetches rows ahead of their use.
func (m Sparse) combine(mode vec.Mode, c vec.Band, b Dense) {
	const cachedFloats, fetchedRows = 1 << 20, 24
	if len(b.Data) <= cachedFloats {
		c.Combine(mode, m.lists(), b.Table)
		return
	}
	for row, fetched := 0, m.Starts[0]; row < c.Rows; row++ {
		ahead := min(m.Starts[row+1]+fetchedRows/2, m.Starts[row]+fetchedRows, m.Starts[c.Rows])
		b.Prefetch(m.Columns[min(max(fetched, m.Starts[row]), ahead):ahead])
		fetched = ahead
		c.Slice(row, row+1).Combine(mode, m.Slice(row, row+1).lists(), b.Table)
	}
}

func (m Sparse) lists() vec.Lists {
	return vec.Lists{Starts: m.Starts, Columns: m.Columns, Values: m.Values}
}
