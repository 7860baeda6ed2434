package embedder

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/partition"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
)

// Community (M-NMF, Wang et al. 2017) learns non-negative vectors and a division into communities together. [Embed]
// stores each node's community as well, in the property's name followed by "_community": a number, from 0 for the
// largest. A field left zero takes its default, shown beside it.
type Community struct {
	Dim int `json:"dim,omitempty"` // 128
	// Communities is the most to find. Nil or new(0) leaves the number to modularity.
	Communities *int `json:"communities,omitempty"`
	// Resolution multiplies the null model of modularity: a higher one gives smaller communities. Nil or new(0.0)
	// means 1, or as much more as it takes to find as many as were asked for.
	Resolution *float64 `json:"resolution,omitempty"`
	Similarity float64  `json:"similarity,omitempty"` // 1, the paper's η: the weight of shared neighbours against edges
	Consensus  float64  `json:"consensus,omitempty"`  // 50, its α: how well the vectors must tell the communities
	Modularity float64  `json:"modularity,omitempty"` // 50, its β
	Iterations int      `json:"iterations,omitempty"` // 50
	// Cohesion is how far each vector is moved, after training, toward the mean of its community: 0.3.
	Cohesion  *float64 `json:"cohesion,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"` // as in DeepWalk
}

// Name returns "community".
func (Community) Name() string { return "community" }

// claimCompanion names the property that a method writes beside its vectors, and fails early if that is in use.
func (r *request) claimCompanion(draft *kv.Draft, property string, method Method) error {
	if _, is := method.(Community); is {
		r.companion = property + "_community"
	}
	return draft.CheckVectors(kv.VectorInfo{Dim: 1, Companion: r.companion})
}

func (Community) defaults() Method {
	return Community{Dim: defaultDim, Communities: new(0), Resolution: new(0.0), Similarity: 1, Consensus: 50, Modularity: 50, Iterations: 50, Cohesion: new(0.3), Smoothing: new(0.5)}
}

func (c Community) memory(g extent) int64 { return 9*g.table(c.Dim)/2 + 4*g.matrix() }

func (c Community) embed(ctx context.Context, j *job) (*model, error) {
	a, err := j.symmetricAdjacency(ctx, c)
	if err != nil {
		return nil, err
	}
	meter := progress.Start(j.progress, "factorising", c.Iterations)
	f, err := c.start(ctx, j.team(), a, j.seed)
	if err != nil {
		return nil, err
	}
	for range c.Iterations {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.improve()
		meter.Add(1)
	}
	f.balance()
	f.cohere(float32(*c.Cohesion))
	m := modelOf(f.centers, onAnArc(a))
	m.groups = f.communities.BySize().Of
	return m, m.smooth(ctx, j.graph, float32(*c.Smoothing))
}

// factors minimise ‖P − W·Uᵀ‖² + α‖H − U·Cᵀ‖² − β·tr(HᵀBH), with P = A + ηS. H has a single 1 in each row, which
// meets tr(HᵀH) = n exactly, and needs no matrix.
type factors struct {
	Community
	team linalg.Team
	// S is unit·unitᵀ, for A with rows of unit length.
	a, unit, unitTransposed linalg.Sparse

	contexts, centers, prototypes linalg.Dense // W, U and C
	communities                   partition.Partition
	mover                         partition.Mover

	gain, loss linalg.Dense // the negative and positive parts of a gradient
}

// start takes H from the Louvain method, since the updates only find the optimum that is nearest.
func (c Community) start(ctx context.Context, team linalg.Team, a linalg.Sparse, seed uint64) (*factors, error) {
	communities, resolution, err := partition.Communities(ctx, a, *c.Communities, cmp.Or(*c.Resolution, 1), random.New(seed, taskStream))
	if err != nil {
		return nil, err
	}
	squares := a.Mapped(func(_ int, _ uint32, weight float32) float32 { return weight * weight }).RowSums()
	unit := a.Mapped(func(row int, _ uint32, weight float32) float32 { return weight / float32(math.Sqrt(squares[row])) })
	positive := func(rows int, purpose uint64) linalg.Dense {
		m := team.Random(rows, c.Dim, 1, random.New(seed, initStream, purpose))
		f32.Abs(m.Data, m.Data)
		return m
	}
	f := &factors{
		Community: c, team: team, a: a, unit: unit, unitTransposed: unit.Transposed(),
		contexts: positive(a.Rows(), 0), centers: positive(a.Rows(), 1), prototypes: positive(communities.Count, 2),
		communities: communities, mover: partition.NewMover(a, cmp.Or(*c.Resolution, resolution), rand.New(new(random.New(seed))).Perm(a.Rows())),
		gain: linalg.NewDense(a.Rows(), c.Dim), loss: linalg.NewDense(a.Rows(), c.Dim),
	}
	return f, nil
}

// improve updates each factor once, in a way that cannot raise the objective (Lee and Seung 2001).
func (f *factors) improve() {
	team, alpha, members := f.team, float32(f.Consensus), f.communities.Matrix()
	gram := team.Gram(f.centers, f.centers)
	f.applyProximity(f.centers)
	f.rescale(f.contexts, gram)

	team.MulSparse(f.gain.Slice(0, f.communities.Count), members.Transposed(), f.centers)
	f.rescale(f.prototypes, gram)

	gram = team.Gram(f.contexts, f.contexts)
	team.AddScaled(gram, alpha, team.Gram(f.prototypes, f.prototypes))
	f.applyProximity(f.contexts)
	team.AddMulSparse(f.gain, members.Mapped(func(int, uint32, float32) float32 { return alpha }), f.prototypes)
	f.rescale(f.centers, gram)

	f.mover.Sweep(f.communities, func(vertex int, community uint32) float64 {
		return 2 * f.Consensus / f.Modularity * float64(f32.DotProduct(f.centers.At(vertex), f.prototypes.At(int(community))))
	})
}

// applyProximity sets gain to P·x.
func (f *factors) applyProximity(x linalg.Dense) {
	f.team.MulSparse(f.loss, f.unitTransposed.Mapped(func(_ int, _ uint32, value float32) float32 { return value * float32(f.Similarity) }), x)
	f.team.MulSparse(f.gain, f.unit, f.loss)
	f.team.AddMulSparse(f.gain, f.a, x)
}

// rescale multiplies each entry of x by that of gain over that of x·gram.
func (f *factors) rescale(x, gram linalg.Dense) {
	const floor = 1e-12 // An entry at zero could never grow again, and one near it is slow to compute with.
	f.team.Mul(f.loss.Slice(0, x.Rows), x, gram)
	f.team.EachRow(x.Rows, func(row int) {
		entries, ratios := x.At(row), f.loss.At(row)
		f32.AddScalar(ratios, ratios, floor*floor)
		f32.Div(ratios, f.gain.At(row), ratios)
		f32.Mul(entries, entries, ratios)
		f32.Clamp(entries, entries, floor, math.MaxFloat32)
	})
}

// balance gives each column of U the length that it would have in a symmetric factorisation. The objective leaves
// that open, since W and C can make up for any.
func (f *factors) balance() {
	own, other, scales := f.team.Gram(f.centers, f.centers), f.team.Gram(f.contexts, f.contexts), make([]float32, f.Dim)
	for k := range scales {
		scales[k] = float32(math.Pow(float64(other.At(k)[k])/float64(own.At(k)[k]), 0.25))
	}
	f.team.EachRow(f.centers.Rows, func(row int) { f32.Mul(f.centers.At(row), f.centers.At(row), scales) })
}

// cohere moves each row of U, at unit length, a share of the way to the mean of its community's.
func (f *factors) cohere(share float32) {
	if share == 0 {
		return
	}
	members, means := f.communities.Matrix(), f.gain.Slice(0, f.communities.Count)
	f.team.Normalize(f.centers)
	f.team.MulSparse(means, transitions(members.Transposed()), f.centers)
	f32.Scale(f.centers.Data, f.centers.Data, 1-share)
	f32.Scale(means.Data, means.Data, share)
	f.team.AddMulSparse(f.centers, members, means)
}
