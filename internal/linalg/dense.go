// Package linalg is the float32 matrix algebra that the methods share: tall dense matrices, sparse ones, and their
// products, threaded and on the kernels of package vec. Work is cut by size alone, so results do not depend on the
// number of threads. Shapes are the caller's to get right. Small dense work, in float64, is gonum's.
package linalg

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// Dense is a matrix by rows. The padding of each row must stay zero.
type Dense struct {
	vec.Table
	Rows, Cols int
}

// NewDense returns a matrix of zeros.
func NewDense(rows, cols int) Dense { return Dense{vec.NewTable(rows, cols), rows, cols} }

// At returns a row without its padding.
func (m Dense) At(row int) []float32 { return m.Data[row*m.Stride:][:m.Cols:m.Cols] }

// Slice returns the rows from first up to end, which share m's memory.
func (m Dense) Slice(first, end int) Dense {
	return Dense{vec.Table{Data: m.Data[first*m.Stride : end*m.Stride], Stride: m.Stride}, end - first, m.Cols}
}

// Narrowed returns a matrix of fewer columns in m's memory, to be overwritten, padding included.
func (m Dense) Narrowed(cols int) Dense {
	stride := vec.Stride(cols)
	return Dense{vec.Table{Data: m.Data[:m.Rows*stride], Stride: stride}, m.Rows, cols}
}

// Clone returns a copy.
func (m Dense) Clone() Dense {
	clone := NewDense(m.Rows, m.Cols)
	copy(clone.Data, m.Data)
	return clone
}

// Transposed returns a copy with rows for columns. It is for small matrices.
func (m Dense) Transposed() Dense {
	const line = 16 // Each cache line is written whole. Long rows would otherwise evict each other's.
	flipped := NewDense(m.Cols, m.Rows)
	for top := 0; top < m.Rows; top += line {
		for j := range m.Cols {
			to, from := flipped.At(j)[top:min(top+line, m.Rows)], m.Data[top*m.Stride+j:]
			for i := range to {
				to[i] = from[i*m.Stride]
			}
		}
	}
	return flipped
}

// FromGonum converts a matrix.
func FromGonum(from mat.Matrix) Dense {
	m := NewDense(from.Dims())
	for i := range m.Rows {
		for j := range m.Cols {
			m.At(i)[j] = float32(from.At(i, j))
		}
	}
	return m
}

// Gonum converts the matrix.
func (m Dense) Gonum() *mat.Dense {
	to := mat.NewDense(m.Rows, m.Cols, nil)
	for i := range m.Rows {
		for j, x := range m.At(i) {
			to.Set(i, j, float64(x))
		}
	}
	return to
}

// A Team runs matrix operations. None takes long, so callers look at their context in between.
type Team struct {
	Threads int
	crew    *parallel.Crew
}

// Awake returns a team for a long run of short operations. Only one goroutine may use it, and never from within a task.
func (t Team) Awake() Team { return Team{t.Threads, parallel.NewCrew(t.Threads)} }

// Blocks calls task, in parallel, for consecutive ranges of at most size that cover count. worker is below Threads.
func (t Team) Blocks(count, size int, task func(worker, from, to int)) {
	if count <= size {
		task(0, 0, count)
		return
	}
	if t.crew != nil {
		t.crew.For((count+size-1)/size, func(worker, i int) { task(worker, i*size, min(count, (i+1)*size)) })
		return
	}
	_ = parallel.Ranges(context.Background(), t.Threads, count, size, func(worker, from, to int) error { // It cannot fail.
		task(worker, from, to)
		return nil
	})
}

// blockRows is how many rows make a task.
const blockRows = 256

// EachRow calls visit for every row number below count, in parallel.
func (t Team) EachRow(count int, visit func(row int)) {
	t.Blocks(count, blockRows, func(_, from, to int) {
		for row := from; row < to; row++ {
			visit(row)
		}
	})
}

// Random returns a matrix of numbers spread evenly from −size to size.
func (t Team) Random(rows, cols int, size float32, seed random.Stream) Dense {
	m := NewDense(rows, cols)
	t.EachRow(rows, func(row int) { Randomize(m.At(row), size, random.New(uint64(seed), uint64(row))) })
	return m
}

// Randomize fills a vector evenly from −size to size.
func Randomize(vector []float32, size float32, r random.Stream) {
	for k := range vector {
		vector[k] = (2*r.Float32() - 1) * size
	}
}

// Normalize scales each row that is not zero to unit length.
func (t Team) Normalize(m Dense) { t.EachRow(m.Rows, func(row int) { Normalize(m.At(row)) }) }

// Normalize scales a vector that is not zero to unit length, and returns the length that it had.
func Normalize(vector []float32) float32 {
	length := float32(math.Sqrt(float64(f32.SumOfSquares(vector))))
	if length > 1e-18 {
		f32.Scale(vector, vector, 1/length)
	}
	return length
}

// AddScaled adds scale·from to a matrix of the same shape.
func (t Team) AddScaled(to Dense, scale float32, from Dense) {
	t.Blocks(to.Rows, blockRows, func(_, first, end int) {
		f32.AddScaled(to.Slice(first, end).Data, scale, from.Slice(first, end).Data)
	})
}

// ColumnSums returns the sum of the rows.
func (t Team) ColumnSums(m Dense) []float32 {
	ones, sums := vec.Factor{Data: []float32{1}}, NewDense(1, m.Cols)
	t.sumParts(sums, m.Rows, func(part Dense, from, to int) { product(vec.Set, part, ones, m.Slice(from, to)) })
	return sums.At(0)
}

// Center subtracts the mean row from each.
func (t Team) Center(m Dense) {
	sums := t.ColumnSums(m)
	t.EachRow(m.Rows, func(row int) { f32.AddScaled(m.At(row), -1/float32(m.Rows), sums) })
}
