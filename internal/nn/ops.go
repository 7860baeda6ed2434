package nn

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/vec"
)

// Linear returns x·w.
func (t *Tape) Linear(x, w *Value) *Value {
	if x.sparse != nil {
		return t.Spread(x.sparse, w)
	}
	out := t.matrix(x.Rows, w.Cols)
	t.Mul(out, x.Dense, w.Dense)
	return t.result(out, func(grad linalg.Dense) {
		if w.learns {
			t.passGrad(w, t.gram(x.Dense, grad))
		}
		t.putGrad(x, func(mode vec.Mode, into linalg.Dense) { t.Product(mode, into, grad, w.Transposed()) })
	}, x, w)
}

// gram returns aᵀ·b.
func (t *Tape) gram(a, b linalg.Dense) linalg.Dense {
	product := t.matrix(a.Cols, b.Cols)
	t.SetGram(product, a, b)
	return product
}

// Spread returns a·x.
func (t *Tape) Spread(a *Operator, x *Value) *Value {
	out := t.matrix(a.Rows(), x.Cols)
	t.MulSparse(out, a.Sparse, x.Dense)
	return t.result(out, func(grad linalg.Dense) {
		t.putGrad(x, func(mode vec.Mode, into linalg.Dense) { a.transpose(t.Team).product(t.Team, mode, into.Whole(), grad) })
	}, x)
}

// Head returns the first rows of x.
func (t *Tape) Head(x *Value, rows int) *Value {
	switch {
	case rows == x.Rows:
		return x
	case x.sparse != nil:
		return SparseInput(x.sparse.Slice(0, rows))
	}
	return t.result(x.Slice(0, rows), func(grad linalg.Dense) {
		t.addGrad(x, func(into linalg.Dense) { t.AddScaled(into.Slice(0, rows), 1, grad) })
	}, x)
}

// Add returns a + b.
func (t *Tape) Add(a, b *Value) *Value {
	out := t.matrix(a.Rows, a.Cols)
	t.elements(out, func(from, to int) { f32.Add(out.Data[from:to], a.Data[from:to], b.Data[from:to]) })
	return t.result(out, func(grad linalg.Dense) {
		t.addGrad(b, func(into linalg.Dense) { t.AddScaled(into, 1, grad) })
		t.passGrad(a, grad)
	}, a, b)
}

// Shift returns x with a constant added to every entry.
func (t *Tape) Shift(x *Value, by float32) *Value {
	out := t.matrix(x.Rows, x.Cols)
	t.EachRow(x.Rows, func(row int) { f32.AddScalar(out.At(row), x.At(row), by) })
	return t.result(out, func(grad linalg.Dense) { t.passGrad(x, grad) }, x)
}

// Times returns the product of a and b, entry by entry.
func (t *Tape) Times(a, b *Value) *Value {
	out := t.matrix(a.Rows, a.Cols)
	t.elements(out, func(from, to int) { f32.Mul(out.Data[from:to], a.Data[from:to], b.Data[from:to]) })
	return t.result(out, func(grad linalg.Dense) {
		for _, pair := range [][2]*Value{{a, b}, {b, a}} {
			t.addGrad(pair[0], func(into linalg.Dense) {
				t.elements(into, func(from, to int) { f32.MulAdd(into.Data[from:to], grad.Data[from:to], pair[1].Data[from:to]) })
			})
		}
	}, a, b)
}

// Rectify returns the ReLU of x. It takes over the memory of x, which nothing else may use.
func (t *Tape) Rectify(x *Value) *Value {
	gate := func(m linalg.Dense) {
		t.Blocks(x.Rows, taskRows, func(_, from, to int) {
			part := m.Slice(from, to).Whole()
			part.Gate(part, x.Slice(from, to).Whole())
		})
	}
	gate(x.Dense)
	return t.result(x.Dense, func(grad linalg.Dense) {
		gate(grad)
		t.passGrad(x, grad)
	}, x)
}

// An Activation is a function of each entry, with its slope in terms of its result.
type Activation struct{ apply, slope func(to, from []float32) }

// The activations.
var (
	Exp = Activation{func(to, x []float32) {
		f32.Clamp(to, x, -30, 30)
		f32.ExpInPlace(to)
	}, func(to, y []float32) { copy(to, y) }}
	sigmoid = Activation{f32.Sigmoid, func(to, y []float32) {
		f32.Mul(to, y, y)
		f32.Sub(to, y, to)
	}}
	tanh = Activation{f32.Tanh, func(to, y []float32) {
		f32.Mul(to, y, y)
		f32.Scale(to, to, -1)
		f32.AddScalar(to, to, 1)
	}}
)

// Activate returns f of each entry.
func (t *Tape) Activate(x *Value, f Activation) *Value {
	out := t.matrix(x.Rows, x.Cols)
	t.EachRow(x.Rows, func(row int) { f.apply(out.At(row), x.At(row)) })
	return t.result(out, func(grad linalg.Dense) {
		t.Blocks(x.Rows, taskRows, func(_, from, to int) {
			slope := make([]float32, x.Cols)
			for row := from; row < to; row++ {
				f.slope(slope, out.At(row))
				f32.Mul(grad.At(row), grad.At(row), slope)
			}
		})
		t.passGrad(x, grad)
	}, x)
}

// UnitRows returns x with each row that is not zero scaled to unit length.
func (t *Tape) UnitRows(x *Value) *Value {
	out, scales := t.matrix(x.Rows, x.Cols), make([]float32, x.Rows)
	t.Blocks(x.Rows, taskRows, func(_, from, to int) {
		for row := from; row < to; row++ { // In a loop of their own, the roots overlap.
			if square := f32.SumOfSquares(x.At(row)); !(square <= 1e-24) {
				scales[row] = 1 / float32(math.Sqrt(float64(square)))
			}
		}
		for row := from; row < to; row++ {
			f32.Scale(out.At(row), x.At(row), scales[row])
		}
	})
	return t.result(out, func(grad linalg.Dense) {
		t.Blocks(x.Rows, taskRows, func(_, from, to int) {
			var along [taskRows]float32
			for row := from; row < to; row++ {
				along[row-from] = f32.DotProduct(grad.At(row), out.At(row))
			}
			for row := from; row < to; row++ {
				f32.AddScaled(grad.At(row), -along[row-from], out.At(row))
				f32.Scale(grad.At(row), grad.At(row), scales[row])
			}
		})
		t.passGrad(x, grad)
	}, x)
}

// Centered returns x less its mean row.
func (t *Tape) Centered(x *Value) *Value {
	out := t.matrix(x.Rows, x.Cols)
	t.elements(out, func(from, to int) { copy(out.Data[from:to], x.Data[from:to]) })
	t.Center(out)
	return t.result(out, func(grad linalg.Dense) {
		t.Center(grad)
		t.passGrad(x, grad)
	}, x)
}

// maxOver returns, for each row of links, the largest of each entry among the rows of x that it names, and 0.
func (t *Tape) maxOver(links linalg.Sparse, x *Value) *Value {
	out := t.zeros(links.Rows(), x.Cols)
	winners := make([]uint32, out.Rows*out.Cols)
	t.EachRow(out.Rows, func(row int) {
		sources, _ := links.Row(row)
		best, won := out.At(row), winners[row*out.Cols:][:out.Cols]
		for _, source := range sources {
			for k, entry := range x.At(int(source)) {
				if entry > best[k] {
					best[k], won[k] = entry, source
				}
			}
		}
	})
	return t.result(out, func(grad linalg.Dense) {
		t.addGrad(x, func(into linalg.Dense) {
			t.Blocks(out.Cols, 64, func(_, from, to int) { // By columns, so that no two tasks add to one entry.
				for row := range out.Rows {
					for k := from; k < to; k++ {
						if out.At(row)[k] > 0 {
							into.At(int(winners[row*out.Cols+k]))[k] += grad.At(row)[k]
						}
					}
				}
			})
		})
	}, x)
}

// attend returns, for each row i of links, the mean of the rows j of x that it names, weighted by the link's value
// times exp(leakyReLU(scores[i][0] + scores[j][1])).
func (t *Tape) attend(links linalg.Sparse, scores, x *Value) *Value {
	const leak = 0.2
	raw := func(row int, source uint32) float32 { return scores.At(row)[0] + scores.At(int(source))[1] }
	shares := links
	shares.Values = make([]float32, len(links.Values))
	t.EachRow(links.Rows(), func(row int) {
		sources, weights := links.Row(row)
		_, own := shares.Row(row)
		for i, source := range sources {
			own[i] = max(raw(row, source), leak*raw(row, source)) + float32(math.Log(float64(weights[i])))
		}
		f32.AddScalar(own, own, -f32.Max(own))
		f32.ExpInPlace(own)
		f32.Scale(own, own, 1/f32.Sum(own))
	})
	mean := t.Spread(&Operator{Sparse: shares}, x)
	return t.result(mean.Dense, func(grad linalg.Dense) {
		mean.grad = grad
		slopes := make([]float32, len(shares.Values))
		t.EachRow(links.Rows(), func(row int) {
			sources, own := shares.Row(row)
			level := f32.DotProduct(grad.At(row), mean.At(row))
			for i, source := range sources {
				slope := own[i] * (f32.DotProduct(grad.At(row), x.At(int(source))) - level)
				if raw(row, source) < 0 {
					slope *= leak
				}
				slopes[links.Starts[row]+i] = slope
			}
		})
		t.addGrad(scores, func(into linalg.Dense) {
			for row := range links.Rows() {
				for at := links.Starts[row]; at < links.Starts[row+1]; at++ {
					into.At(row)[0] += slopes[at]
					into.At(int(links.Columns[at]))[1] += slopes[at]
				}
			}
		})
	}, scores, x)
}
