package linalg

import (
	"sync"

	"github.com/cairn/cairn/internal/vec"
)

// cacheFloats is how much of the right factor is used at a time, so that it stays in the first-level cache.
const cacheFloats = 6 << 10

// product puts a·b in c, on one thread.
func product(mode vec.Mode, c Dense, a vec.Factor, b Dense) {
	if b.Rows == 0 && mode == vec.Set {
		clear(c.Data)
	}
	depth := max(cacheFloats/b.Stride, 32)
	for k := 0; k < b.Rows && c.Rows > 0; k, mode = k+depth, vec.Add {
		c.Whole().Multiply(mode, vec.Factor{Data: a.Data[k*a.Step:], RowStep: a.RowStep, Step: a.Step}, b.Slice(k, min(k+depth, b.Rows)).Table)
	}
}

func (m Dense) factor() vec.Factor { return vec.Factor{Data: m.Data, RowStep: m.Stride, Step: 1} }

// productRows is how many rows of a product make a task.
const productRows = 64

// Mul sets c to a·b.
func (t Team) Mul(c, a, b Dense) { t.Product(vec.Set, c, a, b) }

// AddMul adds a·b to c.
func (t Team) AddMul(c, a, b Dense) { t.Product(vec.Add, c, a, b) }

// Product puts a·b in c.
func (t Team) Product(mode vec.Mode, c, a, b Dense) {
	t.Blocks(c.Rows, productRows, func(_, from, to int) { product(mode, c.Slice(from, to), a.Slice(from, to).factor(), b) })
}

// Gram returns aᵀ·b, for two tall matrices.
func (t Team) Gram(a, b Dense) Dense {
	c := NewDense(a.Cols, b.Cols)
	t.SetGram(c, a, b)
	return c
}

// SetGram sets c to aᵀ·b.
func (t Team) SetGram(c, a, b Dense) {
	t.sumParts(c, b.Rows, func(part Dense, from, to int) {
		product(vec.Set, part, vec.Factor{Data: a.Slice(from, to).Data, RowStep: 1, Step: a.Stride}, b.Slice(from, to))
	})
}

// spareParts keeps the *Dense that sumParts works in, so that a step of training does not allocate them afresh.
var spareParts = sync.Pool{New: func() any { return new(Dense) }}

// sumParts has set write a matrix like sum for each of a few equal ranges that cover rows, and adds those in order.
func (t Team) sumParts(sum Dense, rows int, set func(part Dense, from, to int)) {
	const maxParts, leastRows = 32, 384
	count := 1
	for count < maxParts && rows >= 2*count*leastRows { // A power of two is shared evenly by most machines.
		count *= 2
	}
	spare := spareParts.Get().(*Dense)
	defer spareParts.Put(spare)
	if len(spare.Data) < (count-1)*len(sum.Data) {
		*spare = NewDense((count-1)*sum.Rows, sum.Cols)
	}
	part := func(i int) Dense {
		if i == 0 {
			return sum
		}
		return Dense{vec.Table{Data: spare.Data[(i-1)*len(sum.Data):][:len(sum.Data)], Stride: sum.Stride}, sum.Rows, sum.Cols}
	}
	t.Blocks(count, 1, func(_, i, _ int) { set(part(i), i*rows/count, (i+1)*rows/count) })
	for i := 1; i < count; i++ {
		Team{Threads: 1}.AddScaled(sum, 1, part(i))
	}
}
