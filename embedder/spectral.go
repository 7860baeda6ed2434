package embedder

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/partition"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// Spectral is Laplacian eigenmaps: the lowest eigenvectors of the normalised Laplacian, after the trivial one. Each
// connected component has its own. A field left zero takes its default, shown beside it.
type Spectral struct {
	Dim int `json:"dim,omitempty"` // 128
	// Regularization is how many mean degrees are added to each degree, which keeps loosely attached twigs from
	// taking the lowest eigenvectors: 0.25.
	Regularization *float64 `json:"regularization,omitempty"`
	// Diffusion weighs each eigenvector by how much of it is left after this many steps of a lazy walk: 8.
	Diffusion *float64 `json:"diffusion,omitempty"`
}

// Name returns "spectral".
func (Spectral) Name() string { return "spectral" }

func (Spectral) defaults() Method {
	return Spectral{Dim: defaultDim, Regularization: new(0.25), Diffusion: new(8.0)}
}

func (s Spectral) memory(g extent) int64 { return 4*g.table(linalg.Oversampled(s.Dim)) + 3*g.matrix() }

func (s Spectral) embed(ctx context.Context, j *job) (*model, error) {
	const sharedSize = 2048 // A larger component is worth all threads.
	a, err := j.symmetricAdjacency(ctx, s)
	if err != nil {
		return nil, err
	}
	components, places := partition.Components(a).Members()
	vectors := linalg.NewDense(a.Rows(), s.Dim)
	meter := progress.Start(j.progress, "finding eigenvectors", len(a.Columns)*linalg.EigenRounds)
	solve := func(team linalg.Team, number int) error {
		part := partition.Submatrix(a, components[number], places)
		own, err := s.eigenmap(ctx, team, part, number == 0, random.New(j.seed, initStream, uint64(number)), meter)
		for place := range own.Rows {
			copy(vectors.At(int(components[number][place])), own.At(place))
		}
		return err
	}
	large := 0
	for ; large < len(components) && len(components[large]) > sharedSize; large++ {
		if err := solve(j.team(), large); err != nil {
			return nil, err
		}
	}
	return modelOf(vectors, onAnArc(a)), parallel.For(ctx, j.threads, len(components)-large, func(_, i int) error {
		return solve(linalg.Team{Threads: 1}, large+i)
	})
}

// eigenmap returns the vectors of a connected graph. Any but the largest keeps its trivial eigenvector, and is turned
// at random: so its nodes are alike, and about orthogonal to those of the others, at no cost in dimensions.
func (s Spectral) eigenmap(ctx context.Context, team linalg.Team, a linalg.Sparse, largest bool, seed random.Stream, meter *progress.Meter) (linalg.Dense, error) {
	degrees, mean := a.RowSums(), 0.0
	for _, degree := range degrees {
		mean += degree / float64(len(degrees))
	}
	added := *s.Regularization * mean
	normalized := a.Mapped(func(row int, column uint32, weight float32) float32 {
		return float32(float64(weight) / math.Sqrt((degrees[row]+added)*(degrees[column]+added)))
	})
	skipped := 0
	if largest && a.Rows() > 2 {
		skipped = 1
	}
	count := min(s.Dim+skipped, a.Rows())
	eigenvectors, values, err := team.TopEigen(ctx, normalized, count, seed, func(rounds int) { meter.Add(rounds * len(a.Columns)) })
	if err != nil {
		return linalg.Dense{}, err
	}
	axes := linalg.NewDense(s.Dim, count)
	if largest {
		for k := skipped; k < count; k++ {
			axes.At(k - skipped)[k] = 1
		}
	} else {
		axes = team.Random(s.Dim, count, 1, random.New(uint64(seed)))
		team.Orthonormalize(axes)
	}
	axes = axes.Transposed()
	for k := skipped; k < count; k++ {
		left := math.Pow(max(0, float64(1+values[k]))/float64(1+values[skipped]), *s.Diffusion)
		f32.Scale(axes.At(k), axes.At(k), float32(left*math.Sqrt(float64(a.Rows()))))
	}
	vectors := linalg.NewDense(a.Rows(), s.Dim)
	team.Mul(vectors, eigenvectors, axes)
	return vectors, nil
}
