package linalg

import "slices"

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
	flipped := Sparse{m.Rows(), make([]int, m.Cols+2), make([]uint32, len(m.Columns)), make([]float32, len(m.Values))}
	for _, column := range m.Columns {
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

// MulSparse sets c to a·b.
func (t Team) MulSparse(c Dense, a Sparse, b Dense) {
	t.mulSparse(c, a, b, func(_ uint32, sum []float32) { clear(sum) })
}

// AddMulSparse adds a·b to c.
func (t Team) AddMulSparse(c Dense, a Sparse, b Dense) {
	t.mulSparse(c, a, b, func(uint32, []float32) {})
}

// mulSparse adds a·b to what start makes of each row of c.
func (t Team) mulSparse(c Dense, a Sparse, b Dense, start func(row uint32, sum []float32)) {
	const cachedFloats, fetchedRows = 1 << 20, 24
	t.Blocks(c.Rows, blockRows/2, func(_, from, to int) {
		fetched := a.Starts[from]
		for row := from; row < to; row++ {
			if len(b.Data) > cachedFloats {
				ahead := min(a.Starts[row+1]+fetchedRows/2, a.Starts[row]+fetchedRows, a.Starts[to])
				b.Prefetch(a.Columns[min(max(fetched, a.Starts[row]), ahead):ahead])
				fetched = ahead
			}
			sum := c.Row(uint32(row))
			start(uint32(row), sum)
			columns, values := a.Row(row)
			b.Combine(sum, columns, values)
		}
	})
}
