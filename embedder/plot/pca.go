package plot

import (
	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
)

// A point is a place in the plane.
type point struct{ x, y float64 }

// principalPlane returns each vector's place along the two directions of most variance. It centres the vectors and
// scales them all alike, so that their squares fit in a float32.
func principalPlane(team linalg.Team, vectors linalg.Dense) ([]point, error) {
	if largest := f32.MaxAbs(vectors.Data); largest > 1e-30 {
		f32.Scale(vectors.Data, vectors.Data, 1/largest)
	}
	team.Center(vectors)
	axes, _, err := team.PrincipalAxes(vectors, 2)
	if err != nil {
		return nil, err
	}
	projected, places := linalg.NewDense(vectors.Rows, 2), make([]point, vectors.Rows)
	team.Mul(projected, vectors, axes)
	for row := range places {
		places[row] = point{float64(projected.At(row)[0]), float64(projected.At(row)[1])}
	}
	return places, nil
}
