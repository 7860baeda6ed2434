package embedder

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
)

// blend returns both targets side by side, each weighted by its say, along as many principal axes as attributes has
// columns. No other rows of that width have products nearer to the weighted sum of theirs. It also returns the map that
// gives the attributes' part of the rows.
func blend(team linalg.Team, attributes, topology linalg.Dense, alpha float64, degree func(vertex uint32) int) (linalg.Dense, *storedMatrix, error) {
	// A vertex with this many edges has half the say of a hub, since walks learn little about one with few.
	const halfDegree = 4
	alpha = min(alpha, 0.9) // Attributes always have some say, since they are all that a vertex without edges has.
	dim, share := attributes.Cols, float32(math.Sqrt(1-alpha))
	both := linalg.NewDense(attributes.Rows, dim+topology.Cols)
	team.EachRow(both.Rows, func(vertex int) {
		edges := float64(degree(uint32(vertex)))
		f32.Scale(both.At(vertex)[:dim], attributes.At(vertex), share)
		f32.Scale(both.At(vertex)[dim:], topology.At(vertex), float32(math.Sqrt(alpha*edges/(edges+halfDegree))))
	})
	axes, _, err := team.PrincipalAxes(both, dim)
	if err != nil {
		return linalg.Dense{}, nil, err
	}
	blended, part := linalg.NewDense(both.Rows, dim), axes.Slice(0, dim)
	team.Mul(blended, both, axes)
	f32.Scale(part.Data, part.Data, share)
	return blended, &storedMatrix{part}, nil
}
