// Package nn is the graph neural networks that the encoder methods share: operations that record how to pass gradients
// back, the layers made of them, and Adam. Results do not depend on the number of threads.
package nn

import (
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/vec"
)

// A Value is a matrix in a computation.
type Value struct {
	linalg.Dense
	// sparse stands in for Dense in an input, which only [Tape.Linear] can take.
	sparse *Operator
	// learns says that a parameter is behind it, so that its gradient is wanted.
	learns bool
	grad   linalg.Dense
}

// Constant wraps a matrix that is not learned.
func Constant(m linalg.Dense) *Value { return &Value{Dense: m} }

// SparseInput wraps the features that a first layer takes.
func SparseInput(m linalg.Sparse) *Value {
	return &Value{Dense: linalg.Dense{Rows: m.Rows(), Cols: m.Cols}, sparse: &Operator{Sparse: m}}
}

// Select returns some rows of a constant or an input. Nil means all.
func (t *Tape) Select(v *Value, rows []uint32) *Value {
	switch {
	case rows == nil:
		return v
	case v.sparse != nil:
		return SparseInput(t.PickRows(v.sparse.Sparse, rows))
	}
	picked := t.matrix(len(rows), v.Cols)
	t.EachRow(len(rows), func(i int) { copy(picked.At(i), v.At(int(rows[i]))) })
	return Constant(picked)
}

// A Tape records a computation, so that [Tape.Backward] can run it in reverse.
type Tape struct {
	linalg.Team
	steps      []func()
	used, free []linalg.Dense // so that an epoch allocates nothing that the last one did
}

// taskRows is how many rows make a task.
const taskRows = 64

// alone runs operations within a task.
var alone = linalg.Team{Threads: 1}

// matrix returns memory that lasts until Reset. Its padding is zero, and the rest is anything.
func (t *Tape) matrix(rows, cols int) linalg.Dense {
	best := -1
	for i, m := range t.free {
		if m.Cols == cols && m.Rows >= rows && m.Rows <= 2*rows && (best < 0 || m.Rows < t.free[best].Rows) {
			best = i
		}
	}
	if best < 0 {
		t.used = append(t.used, linalg.NewDense(rows+rows/8, cols)) // Sampled batches vary in size.
	} else {
		t.used = append(t.used, t.free[best])
		t.free = slices.Delete(t.free, best, best+1)
	}
	return t.used[len(t.used)-1].Slice(0, rows)
}

func (t *Tape) zeros(rows, cols int) linalg.Dense {
	m := t.matrix(rows, cols)
	t.elements(m, func(from, to int) { clear(m.Data[from:to]) })
	return m
}

// elements cuts a matrix's data, padding included, into tasks that fit in cache.
func (t *Tape) elements(m linalg.Dense, task func(from, to int)) {
	t.Blocks(len(m.Data), 1<<15, func(_, from, to int) { task(from, to) })
}

// Reset forgets the computation, and takes back the memory of its values.
func (t *Tape) Reset() {
	t.steps, t.free, t.used = t.steps[:0], append(t.free[:0], t.used...), t.used[:0]
}

// result makes the value of an operation on inputs. back is called with its gradient, if it gets one.
func (t *Tape) result(m linalg.Dense, back func(grad linalg.Dense), inputs ...*Value) *Value {
	v := &Value{Dense: m, learns: slices.ContainsFunc(inputs, func(input *Value) bool { return input.learns })}
	t.steps = append(t.steps, func() {
		if v.grad.Data != nil {
			back(v.grad)
		}
	})
	return v
}

// addGrad has add put a term into the gradient of v, if that is wanted.
func (t *Tape) addGrad(v *Value, add func(grad linalg.Dense)) {
	if !v.learns {
		return
	}
	if v.grad.Data == nil {
		v.grad = t.zeros(v.Rows, v.Cols)
	}
	add(v.grad)
}

// putGrad is addGrad for a term that can be set as well as added, which spares clearing for the first.
func (t *Tape) putGrad(v *Value, put func(mode vec.Mode, grad linalg.Dense)) {
	if v.learns && v.grad.Data == nil {
		v.grad = t.matrix(v.Rows, v.Cols)
		put(vec.Set, v.grad)
	} else if v.learns {
		put(vec.Add, v.grad)
	}
}

// passGrad is addGrad for a term that nothing else needs any more, so that v can take it over.
func (t *Tape) passGrad(v *Value, term linalg.Dense) {
	if v.learns && v.grad.Data == nil {
		v.grad = term
	} else {
		t.addGrad(v, func(grad linalg.Dense) { t.AddScaled(grad, 1, term) })
	}
}

// Backward passes the gradients that losses have set back to the parameters.
func (t *Tape) Backward() {
	for _, step := range slices.Backward(t.steps) {
		step()
	}
}
