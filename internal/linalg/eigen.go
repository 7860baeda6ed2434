package linalg

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// EigenRounds bounds the rounds of [Team.TopEigen], and so its time.
const EigenRounds = 6

// TopEigen is [Eigen] for a sparse symmetric matrix whose eigenvalues lie from −1 to 1. It tells done of the rounds
// that it has finished or will not need. Where the eigenvalues crowd, it may end with vectors that mix near ones.
//
// It is subspace iteration with a Chebyshev filter (Zhou and Saad 2007), whose error falls with the root of the gap.
func (t Team) TopEigen(ctx context.Context, a Sparse, count int, seed random.Stream, done func(rounds int)) (vectors Dense, values []float32, err error) {
	const tolerance = 1e-6
	width := Oversampled(count + count/16)
	if a.Rows() <= 2*width {
		done(EigenRounds)
		return Eigen(a.Dense(), count)
	}
	block, spare := t.Random(a.Rows(), width, 1, seed), NewDense(a.Rows(), width)
	top, cut, last := 1.0, 0.0, float32(math.Inf(-1))
	for round := range EigenRounds {
		if block, spare, err = t.filter(ctx, a, block, spare, cut, top); err != nil {
			return Dense{}, nil, err
		}
		t.Orthonormalize(block)
		t.MulSparse(spare, a, block)
		var rotation Dense
		if rotation, values, err = Eigen(t.Gram(block, spare), width); err != nil {
			return Dense{}, nil, err
		}
		t.Transform(block, rotation)
		if values[count-1]-last < tolerance {
			done(EigenRounds - round)
			break
		}
		done(1)
		top, cut, last = float64(values[0]), max(float64(values[width-1]), -0.9), values[count-1]
	}
	return block.firstColumns(count), values[:count], nil
}

// filter multiplies block by a Chebyshev polynomial of a that is small from −1 to cut and grows fast above. It uses up
// block and spare, and returns the one with the result first.
func (t Team) filter(ctx context.Context, a Sparse, block, spare Dense, cut, top float64) (result, other Dense, err error) {
	// Beyond maxGrowth, the top vectors would drown the others in float32.
	const maxGrowth, maxDegree = 1e4, 24
	middle, radius := (cut-1)/2, (cut+1)/2
	degree := int(max(1, min(maxDegree, math.Acosh(maxGrowth)/math.Acosh(max(1, (top-middle)/radius)))))
	doubled := a.Mapped(func(_ int, _ uint32, value float32) float32 { return value * float32(2/radius) })
	for step := range degree {
		if err := ctx.Err(); err != nil {
			return Dense{}, Dense{}, err
		}
		t.Blocks(a.Rows(), sparseRows, func(_, from, to int) { // Tₖ₊₁ = 2x·Tₖ − Tₖ₋₁
			sums := spare.Slice(from, to)
			if step == 0 {
				clear(sums.Data)
			}
			f32.Neg(sums.Data, sums.Data)
			f32.AddScaled(sums.Data, float32(-2*middle/radius), block.Slice(from, to).Data)
			doubled.Slice(from, to).combine(vec.Add, sums.Whole(), block)
		})
		if block, spare = spare, block; step == 0 {
			f32.Scale(block.Data, block.Data, 0.5)
		}
	}
	return block, spare, nil
}

func (m Dense) firstColumns(count int) Dense {
	first := NewDense(m.Rows, count)
	for row := range m.Rows {
		copy(first.At(row), m.At(row))
	}
	return first
}

// Dense returns the matrix with its zeros.
func (m Sparse) Dense() Dense {
	full := NewDense(m.Rows(), m.Cols)
	for row := range full.Rows {
		columns, values := m.Row(row)
		for i, column := range columns {
			full.At(row)[column] += values[i]
		}
	}
	return full
}
