package embedder

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// smoothAttributes returns the attributes reduced to dim columns and averaged over the graph, centred and in unit
// rows, and the two linear maps that it used.
func (j *job) smoothAttributes(ctx context.Context, a attributes, dim, hops int) (linalg.Dense, []linalg.Dense, error) {
	team := j.team()
	basis, err := j.reduction(ctx, a.rows, dim)
	if err != nil {
		return linalg.Dense{}, nil, err
	}
	j.reclaim()
	reduced := linalg.NewDense(a.rows.Rows(), dim)
	team.MulSparse(reduced, a.rows, basis)
	team.Normalize(reduced)
	team.Center(reduced)

	// 2X + ÂX + Â²X + …, by Horner's rule.
	spread, smoothed, next := a.graph.Block(nil, 0, nil).Symmetric().Sparse, reduced.Clone(), linalg.NewDense(reduced.Rows, dim)
	for hop := 0; hop < hops && ctx.Err() == nil; hop++ {
		team.MulSparse(next, spread, smoothed)
		team.AddScaled(next, 1, reduced)
		smoothed, next = next, smoothed
	}
	team.AddScaled(smoothed, 1, reduced)
	team.Normalize(smoothed)
	team.Center(smoothed)

	stress := stressing(team.Gram(smoothed, smoothed))
	team.Transform(smoothed, stress)
	team.Normalize(smoothed)
	return smoothed, []linalg.Dense{basis, stress}, ctx.Err()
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
	const iterations = 3
	basis, _, err := j.team().RightSingular(ctx, weighted, rank, iterations, random.New(j.seed, initStream, 1))
	for column := range basis.Rows {
		for k := range basis.At(column) {
			basis.At(column)[k] *= weights[column]
		}
	}
	return basis, err
}

// stressing returns the map that stretches each principal direction by the root of its spread, given their Gram
// matrix. The directions that survive averaging over the graph are those that neighbours agree on.
func stressing(gram linalg.Dense) linalg.Dense {
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(mat.NewSymDense(gram.Rows, gram.Gonum().RawMatrix().Data), true) {
		return linalg.NewDense(gram.Rows, gram.Rows) // Only for what is not finite, which training then reports.
	}
	eigen.VectorsTo(&vectors)
	variances := eigen.Values(nil)
	vectors.Apply(func(_, k int, entry float64) float64 {
		return entry * math.Pow(max(variances[k], 0)/max(variances[len(variances)-1], 1e-30), 0.25)
	}, &vectors)
	return linalg.FromGonum(&vectors)
}
