package nn

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/vec"
)

// A loss returns its value, and adds its gradient to that of its input.

// A Target is rows T whose products TTᵀ the products of other rows should match.
type Target struct {
	rows   *Value
	weight float64
	square float64 // ‖TᵀT‖²
}

// NewTarget takes a constant or a sparse input.
func (t *Tape) NewTarget(rows *Value, weight float64) Target {
	if rows.sparse == nil {
		return Target{rows, weight, sumOfSquares(t.Gram(rows.Dense, rows.Dense))}
	}
	// TᵀT can be huge, so it is summed a row at a time.
	target, flipped, sums := Target{rows, weight, 0}, rows.sparse.Transposed(), make([]float64, rows.Cols)
	eachProduct := func(column int, visit func(other uint32, product float32)) {
		holders, entries := flipped.Row(column)
		for i, holder := range holders {
			others, values := rows.sparse.Row(int(holder))
			for j, other := range others {
				visit(other, entries[i]*values[j])
			}
		}
	}
	for column := range rows.Cols {
		eachProduct(column, func(other uint32, product float32) { sums[other] += float64(product) })
		eachProduct(column, func(other uint32, _ float32) { target.square, sums[other] = target.square+sums[other]*sums[other], 0 })
	}
	return target
}

func sumOfSquares(m linalg.Dense) (sum float64) {
	for part := range slices.Chunk(m.Data, 512) { // Longer sums would lose digits in float32.
		sum += float64(f32.SumOfSquares(part))
	}
	return sum
}

// SimilarityLoss is the weighted sum over targets of ‖ZZᵀ − TTᵀ‖ / n, or with squared of its square. It never forms
// those n-by-n matrices, since
//
//	‖ZZᵀ − TTᵀ‖² = ‖ZᵀZ‖² − 2‖TᵀZ‖² + ‖TᵀT‖²
func (t *Tape) SimilarityLoss(z *Value, targets []Target, squared bool) (loss float64) {
	own := t.gram(z.Dense, z.Dense)
	ownSquare, pairs, ownSlope := sumOfSquares(own), float64(z.Rows)*float64(z.Rows), 0.0
	crosses := make([]linalg.Dense, len(targets))
	for i, target := range targets {
		if rows := target.rows; rows.sparse == nil {
			crosses[i] = t.gram(rows.Dense, z.Dense)
		} else {
			crosses[i] = t.matrix(rows.Cols, z.Cols)
			rows.sparse.transpose(t.Team).product(t.Team, vec.Set, crosses[i].Whole(), z.Dense)
		}
		term, slope := max(ownSquare-2*sumOfSquares(crosses[i])+target.square, 0)/pairs, 4*target.weight/pairs
		if !squared {
			term = math.Sqrt(term)
			slope /= 2 * max(term, 1e-6)
		}
		loss, ownSlope = loss+target.weight*term, ownSlope+slope
		f32.Scale(crosses[i].Data, crosses[i].Data, float32(-slope))
	}
	f32.Scale(own.Data, own.Data, float32(ownSlope))
	t.putGrad(z, func(mode vec.Mode, into linalg.Dense) {
		t.Blocks(z.Rows, taskRows, func(_, from, to int) { // Rows gain all their terms while they are in cache.
			sum := into.Slice(from, to)
			alone.Product(mode, sum, z.Slice(from, to), own)
			for i, target := range targets {
				if rows := target.rows; rows.sparse == nil {
					alone.AddMul(sum, rows.Slice(from, to), crosses[i])
				} else {
					alone.AddMulSparse(sum, rows.sparse.Slice(from, to), crosses[i])
				}
			}
		})
	})
	return loss
}

// A Pair is two rows whose product should be high if Weight is positive, and low if it is negative.
type Pair struct {
	A, B   uint32
	Weight float32
}

// PairLoss is the sum over pairs of −|w|·log σ(sign(w)·a·b).
func (t *Tape) PairLoss(z *Value, pairs []Pair) (loss float64) {
	const taskPairs = 4096
	// As a matrix, each pair is a row with two entries, whose transpose sorts the pairs by the rows that they move.
	ends := linalg.Sparse{Cols: z.Rows, Starts: make([]int, len(pairs)+1), Columns: make([]uint32, 2*len(pairs)), Values: make([]float32, 2*len(pairs))}
	losses := make([]float64, len(pairs)/taskPairs+1)
	t.Blocks(len(pairs), taskPairs, func(_, from, to int) {
		for i, pair := range pairs[from:to] {
			weight := float64(pair.Weight)
			margin := math.Copysign(1, weight) * float64(f32.DotProduct(z.At(int(pair.A)), z.At(int(pair.B))))
			odds := math.Exp(min(-margin, 50))
			losses[from/taskPairs] += math.Abs(weight) * math.Log1p(odds)
			slope, at := -float32(weight*odds/(1+odds)), 2*(from+i)
			ends.Starts[from+i+1], ends.Columns[at], ends.Columns[at+1], ends.Values[at], ends.Values[at+1] = at+2, pair.A, pair.B, slope, slope
		}
	})
	moves := ends.Transposed()
	for row := range z.Rows {
		others, _ := moves.Row(row)
		for i, pair := range others {
			others[i] = pairs[pair].A ^ pairs[pair].B ^ uint32(row)
		}
	}
	t.putGrad(z, func(mode vec.Mode, into linalg.Dense) { t.SparseProduct(mode, into.Whole(), moves, z.Dense) })
	for _, part := range losses {
		loss += part
	}
	return loss
}

// DivergenceLoss is weight times the summed Kullback-Leibler divergence of normal distributions from the standard one.
func (t *Tape) DivergenceLoss(mean, deviation *Value, weight float64) float64 {
	sum := sumOfSquares(mean.Dense) + sumOfSquares(deviation.Dense) - float64(mean.Rows*mean.Cols)
	t.addGrad(mean, func(into linalg.Dense) { t.AddScaled(into, float32(weight), mean.Dense) })
	t.addGrad(deviation, func(into linalg.Dense) {
		buffer := make([]float32, deviation.Cols)
		for row := range deviation.Rows {
			f32.Log(buffer, deviation.At(row))
			sum -= 2 * float64(f32.Sum(buffer))
			f32.Reciprocal(buffer, deviation.At(row))
			f32.Sub(buffer, deviation.At(row), buffer)
			f32.AddScaled(into.At(row), float32(weight), buffer)
		}
	})
	return weight * sum / 2
}
