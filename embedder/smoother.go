package embedder

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// A smoother reduces attributes to a few columns and averages them over the graph. Its other fields are fitted by its
// first use, on the whole graph.
type smoother struct {
	Basis        storedMatrix  `json:"basis"`
	Hops         int           `json:"hops"`
	ReducedMean  []float32     `json:"reduced_mean"`
	SmoothedMean []float32     `json:"smoothed_mean"`
	Stress       *storedMatrix `json:"stress"`
}

// smoothAttributes returns a fitted smoother, and what it makes of the attributes.
func (j *job) smoothAttributes(ctx context.Context, a attributes, dim, hops int) (*smoother, linalg.Dense, error) {
	basis, err := j.reduction(ctx, a.rows, dim)
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	j.reclaim()
	s := &smoother{Basis: storedMatrix{basis}, Hops: hops}
	return s, s.apply(ctx, j.team(), a.rows, a.graph.Block(nil, 0, nil).Symmetric().Sparse), ctx.Err()
}

// apply returns centred unit rows, unless ctx ends.
func (s *smoother) apply(ctx context.Context, team linalg.Team, rows, spread linalg.Sparse) linalg.Dense {
	reduced := linalg.NewDense(rows.Rows(), s.Basis.Cols)
	team.MulSparse(reduced, rows, s.Basis.Dense)
	team.Normalize(reduced)
	center(team, reduced, &s.ReducedMean)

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

	if s.Stress == nil {
		s.Stress = &storedMatrix{stressing(team.Gram(smoothed, smoothed))}
	}
	team.Transform(smoothed, s.Stress.Dense)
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
