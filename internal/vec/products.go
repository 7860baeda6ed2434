package vec

// A Band is the same columns of consecutive rows of a table: Width floats, a whole number of cache lines, every Step.
type Band struct {
	Data              []float32
	Rows, Width, Step int
}

// Band returns the columns from first up to end. Both are multiples of a cache line.
func (t Table) Band(first, end int) Band {
	return Band{t.Data[min(first, len(t.Data)):], len(t.Data) / t.Stride, end - first, t.Stride}
}

// Whole returns all the columns.
func (t Table) Whole() Band { return t.Band(0, t.Stride) }

// Slice returns the rows from first up to end.
func (c Band) Slice(first, end int) Band {
	if first == end {
		return Band{nil, 0, c.Width, c.Step}
	}
	return Band{c.Data[first*c.Step : (end-1)*c.Step+c.Width], end - first, c.Width, c.Step}
}

// Row returns a row.
func (c Band) Row(row int) []float32 { return c.Data[row*c.Step:][:c.Width] }

// A Mode says what a product does with the numbers that are where it goes.
type Mode bool

// The modes.
const (
	Set Mode = false
	Add Mode = true
)

// Lists is the left side of a sparse product. Row i has the entries from Starts[i] up to Starts[i+1].
type Lists struct {
	Starts  []int
	Columns []uint32
	Values  []float32
}

// Combine puts a·b in c, which is as wide as b. The columns of a must be rows of b: the kernels do not check.
func (c Band) Combine(mode Mode, a Lists, b Table) {
	if c.Rows > 0 {
		end := a.Starts[c.Rows]
		active.combine(c.Slice(0, c.Rows), mode, Lists{a.Starts, a.Columns[:end], a.Values[:end]}, b)
	}
}

func combinePortable(c Band, mode Mode, a Lists, b Table) {
	for row := range c.Rows {
		sum := c.Row(row)
		if mode == Set {
			clear(sum)
		}
		for i := a.Starts[row]; i < a.Starts[row+1]; i++ {
			addScaled(sum, a.Values[i], b.Row(a.Columns[i]))
		}
	}
}

func addScaled(sum []float32, scale float32, term []float32) {
	for k, x := range term[:len(sum)] {
		sum[k] += scale * x
	}
}

// A Factor is the left side of a dense product. Its entry (i, k) is Data[i*RowStep + k*Step], so a transpose costs nothing.
type Factor struct {
	Data          []float32
	RowStep, Step int
}

// Multiply puts a·b in c, which is as wide as b. b has at least one row.
func (c Band) Multiply(mode Mode, a Factor, b Table) {
	if c.Rows == 0 {
		return
	}
	_ = a.Data[(c.Rows-1)*a.RowStep+(len(b.Data)/b.Stride-1)*a.Step]
	fours := c.Rows &^ 3
	if fours > 0 {
		active.multiply(c.Slice(0, fours), mode, a, b)
	}
	for row := fours; row < c.Rows; row++ { // The kernel does this one row four times over, with the same result.
		active.multiply(Band{c.Row(row), 1, c.Width, 0}, mode, Factor{a.Data[row*a.RowStep:], 0, a.Step}, b)
	}
}

func multiplyPortable(c Band, mode Mode, a Factor, b Table) {
	for row := range c.Rows {
		sum := c.Row(row)
		if mode == Set {
			clear(sum)
		}
		for k := range len(b.Data) / b.Stride {
			addScaled(sum, a.Data[row*a.RowStep+k*a.Step], b.Row(uint32(k)))
		}
	}
}
