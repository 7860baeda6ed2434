package eval

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cairn/cairn/internal/linalg"
)

// kMeans is Lloyd's algorithm, from starts chosen by greedy k-means++.
type kMeans struct {
	team    linalg.Team
	x       points
	k       int
	squares []float64 // of the rows' lengths
	back    func(product, g linalg.Dense)
}

func newKMeans(team linalg.Team, x points, k int) *kMeans {
	m := &kMeans{team, x, k, make([]float64, x.rows()), x.transposedMul(team)}
	team.EachRow(x.rows(), func(row int) { m.squares[row] = x.dot(row, row) })
	return m
}

// best returns each row's cluster in the tightest of a few runs.
func (m *kMeans) best(ctx context.Context, r *rand.Rand) (best []int, err error) {
	const starts = 5
	least := math.Inf(1)
	for range starts {
		clusters, inertia := m.settle(ctx, m.x.asColumns(m.seeds(ctx, r)...))
		if best == nil || inertia < least {
			best, least = clusters, inertia
		}
	}
	return best, ctx.Err()
}

// seeds picks rows that lie far apart: each is the best of a few drawn by their squared distance from those before.
func (m *kMeans) seeds(ctx context.Context, r *rand.Rand) (seeds []int) {
	rows := m.x.rows()
	nearest, cumulative := slices.Repeat([]float64{math.Inf(1)}, rows), make([]float64, rows)
	tried := slices.Repeat([]int{r.IntN(rows)}, 2+int(math.Log(float64(m.k))))
	dots := linalg.NewDense(rows, len(tried))
	for len(seeds) == 0 || len(seeds) < m.k && ctx.Err() == nil {
		m.x.mul(m.team, dots, m.x.asColumns(tried...))
		distance := func(row, try int) float64 {
			return min(nearest[row], max(0, m.squares[row]+m.squares[tried[try]]-2*float64(dots.At(row)[try])))
		}
		totals := make([]float64, len(tried))
		for row := range rows {
			for try := range tried {
				totals[try] += distance(row, try)
			}
		}
		best := floats.MinIdx(totals)
		for row := range rows {
			nearest[row] = distance(row, best)
		}
		seeds = append(seeds, tried[best])
		floats.CumSum(cumulative, nearest)
		for try := range tried {
			tried[try], _ = slices.BinarySearch(cumulative, r.Float64()*cumulative[rows-1])
		}
	}
	return seeds
}

// settle moves the centers, which are columns, until next to no row changes its cluster.
func (m *kMeans) settle(ctx context.Context, centers linalg.Dense) (clusters []int, inertia float64) {
	const maxSteps, restlessOneIn = 100, 5000
	rows, k := m.x.rows(), centers.Cols
	clusters, before, distances := make([]int, rows), slices.Repeat([]int{-1}, rows), make([]float64, rows)
	members := linalg.NewDense(rows, k)
	for step := 0; step < maxSteps && ctx.Err() == nil; step++ {
		squares := make([]float64, k)
		for row := range centers.Rows {
			for cluster, value := range centers.At(row) {
				squares[cluster] += float64(value) * float64(value)
			}
		}
		m.x.mul(m.team, members, centers)
		m.team.EachRow(rows, func(row int) {
			distances[row] = math.Inf(1)
			for cluster, dot := range members.At(row) {
				if distance := m.squares[row] + squares[cluster] - 2*float64(dot); distance < distances[row] {
					clusters[row], distances[row] = cluster, distance
				}
			}
			clear(members.At(row))
		})
		sizes, moved := make([]float32, k), 0
		inertia = 0
		for row, cluster := range clusters {
			sizes[cluster]++
			if inertia += distances[row]; cluster != before[row] {
				moved++
			}
		}
		if copy(before, clusters); moved <= rows/restlessOneIn {
			break
		}
		for row, cluster := range clusters {
			members.At(row)[cluster] = 1 / sizes[cluster]
		}
		m.back(centers, members)
	}
	return clusters, inertia
}
