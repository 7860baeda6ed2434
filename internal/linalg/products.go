package linalg

import "github.com/cairn/cairn/internal/vec"

// cacheFloats is how much of the right factor is used at a time, so that it stays in the first-level cache.
const cacheFloats = 6 << 10

// addProduct adds a·b to c, on one thread.
func addProduct(c Dense, a vec.Factor, b Dense) {
	depth := max(cacheFloats/b.Stride, 32)
	for k := 0; k < b.Rows && c.Rows > 0; k += depth {
		c.Multiply(vec.Factor{Data: a.Data[k*a.Step:], RowStep: a.RowStep, Step: a.Step}, b.Slice(k, min(k+depth, b.Rows)).Table)
	}
}

func (m Dense) factor() vec.Factor { return vec.Factor{Data: m.Data, RowStep: m.Stride, Step: 1} }

// productRows is how many rows of a product make a task.
const productRows = 64

// Mul sets c to a·b.
func (t Team) Mul(c, a, b Dense) {
	t.Blocks(c.Rows, productRows, func(_, from, to int) {
		clear(c.Slice(from, to).Data)
		addProduct(c.Slice(from, to), a.Slice(from, to).factor(), b)
	})
}

// AddMul adds a·b to c.
func (t Team) AddMul(c, a, b Dense) {
	t.Blocks(c.Rows, productRows, func(_, from, to int) { addProduct(c.Slice(from, to), a.Slice(from, to).factor(), b) })
}

// Gram returns aᵀ·b, for two tall matrices.
func (t Team) Gram(a, b Dense) Dense {
	return t.sumParts(a.Cols, b, func(part Dense, from, to int) {
		addProduct(part, vec.Factor{Data: a.Slice(from, to).Data, RowStep: 1, Step: a.Stride}, b.Slice(from, to))
	})
}

// sumParts has add fill a matrix of the given height for each of a few ranges of over's rows, and adds those in order.
func (t Team) sumParts(height int, over Dense, add func(part Dense, from, to int)) Dense {
	const maxParts, leastRows = 32, 512
	size := max(leastRows, (over.Rows+maxParts-1)/maxParts)
	parts := make([]Dense, max(1, (over.Rows+size-1)/size))
	t.Blocks(over.Rows, size, func(_, from, to int) {
		parts[from/size] = NewDense(height, over.Cols)
		add(parts[from/size], from, to)
	})
	for _, part := range parts[1:] {
		Team{Threads: 1}.AddScaled(parts[0], 1, part)
	}
	return parts[0]
}
