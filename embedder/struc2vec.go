package embedder

import (
	"context"
	"math"
	"math/bits"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/roles"
	"github.com/cairn/cairn/walkers"
)

// Struc2Vec (Ribeiro et al. 2017) gives like vectors to nodes that play the same role, however far apart they are:
// those with like degrees, whose neighbours have like degrees, and so on. Other fields are as in [DeepWalk].
type Struc2Vec struct {
	Depth     int       `json:"depth,omitempty"` // 3 hops are compared
	Stay      float64   `json:"stay,omitempty"`  // 0.3, the chance that a walk steps and does not change its depth
	Dim       int       `json:"dim,omitempty"`
	Walks     int       `json:"walks,omitempty"`
	Length    int       `json:"length,omitempty"`
	Window    int       `json:"window,omitempty"`
	Negatives int       `json:"negatives,omitempty"`
	Rate      float64   `json:"rate,omitempty"`
	Smoothing *float64  `json:"smoothing,omitempty"` // over the nodes of like role
	Objective Objective `json:"objective,omitempty"`
}

// Name returns "struc2vec".
func (Struc2Vec) Name() string { return "struc2vec" }

func (Struc2Vec) defaults() Method {
	return overlaid[Struc2Vec](DeepWalk{}.defaults(), Struc2Vec{Depth: 3, Stay: 0.3})
}

func (s Struc2Vec) memory(g extent) int64 {
	const candidateBytes = 80 // in each layer, for about log n of them at each vertex
	return g.training(s.Dim) + 2*g.table(s.Dim) + 2*g.matrix() + candidateBytes*int64((s.Depth+1)*bits.Len64(uint64(g.vertices)))*g.vertices
}

// amongRoles returns the walks, and the chances of their steps.
func (s Struc2Vec) amongRoles(ctx context.Context, j *job) (plan walkers.Plan, steps linalg.Sparse, err error) {
	a, err := j.symmetricAdjacency(ctx, s)
	if err != nil {
		return plan, steps, err
	}
	distances, err := roles.Distances(ctx, a, s.Depth, j.threads, j.progress)
	if err != nil {
		return plan, steps, err
	}
	rule, steps := walkers.Layered(distances, s.Stay)
	return walkers.Plan{Rule: rule, Walks: s.Walks, Length: s.Length}, steps, nil
}

func (s Struc2Vec) planFor(ctx context.Context, j *job) (walkers.Plan, error) {
	plan, _, err := s.amongRoles(ctx, j)
	return plan, err
}

func (s Struc2Vec) embed(ctx context.Context, j *job) (*model, error) {
	plan, steps, err := s.amongRoles(ctx, j)
	if err != nil {
		return nil, err
	}
	m, err := overlaid[DeepWalk](s).fit(ctx, j, plan)
	if err == nil {
		m.stored, err = j.landmarks(ctx, m.learned, roleTraits)
	}
	if err != nil || *s.Smoothing == 0 || len(steps.Columns) == 0 {
		return m, err
	}
	// The neighbours to smooth over are those in role.
	vectors := m.smoothedOver(j.team(), transitions(steps), float32(*s.Smoothing))
	m.data, m.stride = vectors.Data, vectors.Stride
	return m, nil
}

func (Struc2Vec) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	if _, err := at.unsignedTies(n); err != nil {
		return nil, err
	}
	vector, err := at.amidLandmarks(n, roleTraits)
	return placement{"": vector}, err
}

// roleTraits is the logarithms of a node's degree, which counts most, and of the quartiles of its neighbours' degrees.
func roleTraits(s *surroundings, n *newcomer) ([]float64, error) {
	degrees, err := neighborDegrees(s, n)
	if len(degrees) == 0 {
		return nil, err
	}
	described := []float64{5 * math.Log(float64(n.degree))}
	for quartile := range 5 {
		described = append(described, math.Log(degrees[quartile*(len(degrees)-1)/4]))
	}
	return described, nil
}
