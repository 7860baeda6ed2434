package vec

// Combine adds to sum, which is padded like a row, the given rows times their weights. The rows must lie within the
// table: the kernels do not check.
func (t Table) Combine(sum []float32, rows []uint32, weights []float32) {
	if len(rows) > 0 {
		active.combine(t, sum[:t.Stride], rows, weights[:len(rows)])
	}
}

func combinePortable(t Table, sum []float32, rows []uint32, weights []float32) {
	for i, row := range rows {
		for k, x := range t.Row(row)[:len(sum)] {
			sum[k] += weights[i] * x
		}
	}
}

// A Factor is the left side of a product. Its entry (i, k) is Data[i*RowStep + k*Step], so a transpose costs nothing.
type Factor struct {
	Data          []float32
	RowStep, Step int
}

// Multiply adds a·b to t, in which b has the same stride. The lengths of t and b give the shape.
func (t Table) Multiply(a Factor, b Table) {
	rows, count := len(t.Data)/t.Stride, len(b.Data)/t.Stride
	if rows == 0 || count == 0 {
		return
	}
	_ = a.Data[(rows-1)*a.RowStep+(count-1)*a.Step]
	for row := 0; row < rows; {
		c, left := t.Data[row*t.Stride:], Factor{a.Data[row*a.RowStep:], a.RowStep, a.Step}
		if rows-row >= 4 {
			active.multiply(c, t.Stride, left, b)
			row += 4
		} else { // The kernel does this one row four times over, with the same result.
			left.RowStep = 0
			active.multiply(c, 0, left, b)
			row++
		}
	}
}

// multiplyPortable does four rows of c, which are cStep apart.
func multiplyPortable(c []float32, cStep int, a Factor, b Table) {
	for row := range 1 + 3*min(cStep, 1) {
		sum := c[row*cStep:][:b.Stride]
		for k := range len(b.Data) / b.Stride {
			left := a.Data[row*a.RowStep+k*a.Step]
			for j, x := range b.Row(uint32(k))[:len(sum)] {
				sum[j] += left * x
			}
		}
	}
}
