package embedder

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/refusal"
)

// FastRP (Chen et al. 2019) gives each node a sparse random vector, and averages those over its neighbours again and
// again. It trains nothing, and is the quickest method. A field left zero takes its default, shown beside it.
type FastRP struct {
	Dim int `json:"dim,omitempty"` // 128
	// Powers weighs the averages over one step, two steps and so on: 0, 0, 1, 2, … 10.
	Powers []float64 `json:"powers,omitempty"`
	// Equalization at 1 brings each average to unit length before it is weighed, as the paper does. At 0, the default,
	// the far ones fade by themselves in a graph that walks cross quickly.
	Equalization *float64 `json:"equalization,omitempty"`
	// Normalization is the power of its degree by which a node's random vector is scaled: −0.5.
	Normalization *float64 `json:"normalization,omitempty"`
	// Centering is the share of what all nodes' averages have in common that is taken from each: 1.
	Centering *float64 `json:"centering,omitempty"`
}

// Name returns "fastrp".
func (FastRP) Name() string { return "fastrp" }

func (FastRP) defaults() Method {
	return FastRP{
		Dim: defaultDim, Powers: []float64{0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
		Equalization: new(0.0), Normalization: new(-0.5), Centering: new(1.0),
	}
}

func (f FastRP) memory(g extent) int64 { return 3*g.table(f.Dim) + 3*g.matrix() }

func (f FastRP) embed(ctx context.Context, j *job) (*model, error) {
	const maxPowers = 100
	if len(f.Powers) == 0 || len(f.Powers) > maxPowers || slices.Min(f.Powers) < 0 || slices.Max(f.Powers) == 0 {
		return nil, refusal.Errorf("powers must be up to %d weights, none negative and one positive", maxPowers)
	}
	a, err := j.adjacency(ctx)
	if err != nil {
		return nil, err
	}
	team, steps, degrees := j.team(), transitions(withLoopsAtDeadEnds(a)), a.RowSums()
	power, next, sum := f.projection(j, degrees), linalg.NewDense(a.Rows(), f.Dim), linalg.NewDense(a.Rows(), f.Dim)
	meter := progress.Start(j.progress, "averaging", len(f.Powers))
	for _, weight := range f.Powers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		team.MulSparse(next, steps, power)
		if power, next = next, power; weight > 0 {
			share := weight / slices.Max(f.Powers)
			team.EachRow(a.Rows(), func(vertex int) {
				if length := math.Sqrt(float64(f32.SumOfSquares(power.At(vertex)))); length > 0 {
					f32.AddScaled(sum.At(vertex), float32(share/math.Pow(length, *f.Equalization)), power.At(vertex))
				}
			})
		}
		meter.Add(1)
	}
	team.Normalize(sum)
	return modelOf(sum, onAnArc(a)), nil
}

// projection returns the random vectors. A third of their entries are not zero (Achlioptas 2003), and at least one.
func (f FastRP) projection(j *job, degrees []float64) linalg.Dense {
	vectors := linalg.NewDense(len(degrees), f.Dim)
	j.team().EachRow(len(degrees), func(vertex int) {
		size := float32(1)
		if degrees[vertex] > 0 {
			size = float32(math.Pow(degrees[vertex], *f.Normalization))
		}
		r, row, faces := random.New(j.seed, initStream, uint64(vertex)), vectors.At(vertex), [6]float32{size, -size}
		for k := range row {
			face, _ := r.Below(uint32(len(faces)))
			row[k] = faces[face]
		}
		sure, sign := r.Below(uint32(f.Dim))
		row[sure] = faces[sign>>31]
	})
	// Averaging draws every vector toward the mean by degree, and leaves that mean as it is.
	mean, total := make([]float32, f.Dim), 0.0
	for vertex, degree := range degrees {
		f32.AddScaled(mean, float32(degree), vectors.At(vertex))
		total += degree
	}
	j.team().EachRow(len(degrees), func(vertex int) { f32.AddScaled(vectors.At(vertex), float32(-*f.Centering/total), mean) })
	return vectors
}

// withLoopsAtDeadEnds lets a walk stay where it cannot go on. Otherwise what leads there would average to zero.
func withLoopsAtDeadEnds(a linalg.Sparse) linalg.Sparse {
	looped := linalg.NewSparse(a.Cols)
	looped.Columns, looped.Values = make([]uint32, 0, len(a.Columns)), make([]float32, 0, len(a.Values))
	for vertex := range a.Rows() {
		targets, weights := a.Row(vertex)
		if looped.AddRow(targets, weights); len(targets) == 0 {
			looped.Add(uint32(vertex), 1)
		}
		looped.EndRow()
	}
	return looped
}
