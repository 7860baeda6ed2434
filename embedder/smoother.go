package embedder

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// A smoother reduces attributes to a few columns and averages them over the graph. Its means are fitted by its first
// use, on the whole graph.
type smoother struct {
	Basis        storedMatrix `json:"basis"`
	Hops         int          `json:"hops"`
	ReducedMean  []float32    `json:"reduced_mean"`
	SmoothedMean []float32    `json:"smoothed_mean"`
}

// smoothAttributes returns a fitted smoother, and what it makes of the attributes.
//
// The directions that survive averaging over the graph are those that neighbours agree on. So a trial averages more
// of them than are wanted, and those that then vary most are kept, each stretched by the root of its spread.
func (j *job) smoothAttributes(ctx context.Context, a attributes, dim, hops int) (*smoother, linalg.Dense, error) {
	candidates, err := j.reduction(ctx, a.rows, trialColumns(dim))
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	j.reclaim()
	team, spread := j.team(), a.graph.Block(nil, 0, nil).Symmetric().Sparse
	trial := &smoother{Basis: storedMatrix{candidates}, Hops: hops}
	axes, spreads, err := team.PrincipalAxes(trial.apply(ctx, team, a.rows, spread), dim)
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	j.reclaim()
	for row := range axes.Rows {
		for k, own := range spreads {
			axes.At(row)[k] *= float32(math.Sqrt(float64(own / max(spreads[0], 1e-30))))
		}
	}
	s := &smoother{Basis: storedMatrix{linalg.NewDense(candidates.Rows, dim)}, Hops: hops}
	team.Mul(s.Basis.Dense, candidates, axes)
	return s, s.apply(ctx, team, a.rows, spread), ctx.Err()
}

func trialColumns(dim int) int { return dim + min(dim, 128) }

// apply returns centred unit rows, unless ctx ends.
func (s *smoother) apply(ctx context.Context, team linalg.Team, rows, spread linalg.Sparse) linalg.Dense {
	// A row that the basis holds little of stays short, or its noise would drown what its neighbours say.
	reduced := linalg.NewDense(rows.Rows(), s.Basis.Cols)
	team.MulSparse(reduced, rows, s.Basis.Dense)
	center(team, reduced, &s.ReducedMean)
	rounding := 1e-6 * f32.SumOfSquares(s.ReducedMean) // If all rows are alike, only that is left, and it must not grow.
	team.EachRow(reduced.Rows, func(row int) {
		if f32.SumOfSquares(reduced.At(row)) < rounding {
			clear(reduced.At(row))
		}
	})

	// 2X + ÂX + Â²X + …, by Horner's rule.
	smoothed, next := reduced.Clone(), linalg.NewDense(reduced.Rows, reduced.Cols)
	for hop := 0; hop < s.Hops && ctx.Err() == nil; hop++ {
		team.MulSparse(next, spread, smoothed)
		team.AddScaled(next, 1, reduced)
		smoothed, next = next, smoothed
	}
	team.AddScaled(smoothed, 1, reduced)
	team.Normalize(smoothed)
	center(team, smoothed, &s.SmoothedMean)
	team.Normalize(smoothed)
	return smoothed
}

// center subtracts a mean from each row. If there is none yet, it is that of the rows.
func center(team linalg.Team, m linalg.Dense, mean *[]float32) {
	if *mean == nil {
		*mean = team.ColumnSums(m)
		f32.Scale(*mean, *mean, 1/float32(m.Rows))
	}
	team.EachRow(m.Rows, func(row int) { f32.Sub(m.At(row), m.At(row), *mean) })
}

// reduction returns the map from features to their leading directions. Rare features count a little more.
func (j *job) reduction(ctx context.Context, rows linalg.Sparse, rank int) (linalg.Dense, error) {
	weights := make([]float32, rows.Cols)
	for _, column := range rows.Columns {
		weights[column]++
	}
	for column, holders := range weights {
		weights[column] = float32(math.Sqrt(1 + math.Log(float64(rows.Rows())/float64(max(holders, 1)))))
	}
	weighted := rows.Mapped(func(_ int, column uint32, value float32) float32 { return value * weights[column] })
	for row := range weighted.Rows() {
		_, values := weighted.Row(row)
		linalg.Normalize(values)
	}
	const iterations = 7 // The spectrum of words is flat, so the last directions settle slowly.
	basis, _, err := j.team().RightSingular(ctx, weighted, rank, iterations, random.New(j.seed, initStream, 1))
	for column := range basis.Rows {
		f32.Scale(basis.At(column), basis.At(column), weights[column])
	}
	return basis, err
}
