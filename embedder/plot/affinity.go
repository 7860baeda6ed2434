package plot

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// A neighbor is a squared distance's bits in the high half and a row in the low, so that neighbours sort as numbers.
type neighbor uint64

func (n neighbor) distance() float32 { return math.Float32frombits(uint32(n >> 32)) }

// nearest returns the squared distances from each row to the k nearest others. It compares all pairs, which as a
// matrix product is quicker than building an index at the sizes that a map can have.
func (t tsne) nearest(ctx context.Context, vectors linalg.Dense, k int) (linalg.Sparse, error) {
	const batch, tile = 64, 256
	rows := vectors.Rows
	found := linalg.Sparse{Cols: rows, Starts: make([]int, rows+1), Columns: make([]uint32, rows*k), Values: make([]float32, rows*k)}
	squares := make([]float32, rows)
	for row := range rows {
		squares[row], found.Starts[row+1] = f32.SumOfSquares(vectors.At(row)), (row+1)*k
	}
	meter := progress.Start(t.progress, "finding neighbours", rows)
	return found, parallel.Ranges(ctx, t.team.Threads, rows, batch, func(_, from, to int) error {
		queries, dots := vectors.Slice(from, to).Transposed(), linalg.NewDense(tile, to-from)
		lists, limits, own := make([][]neighbor, to-from), slices.Repeat([]float32{math.MaxFloat32}, to-from), squares[from:to]
		trim := func(i int) {
			slices.Sort(lists[i])
			lists[i], limits[i] = lists[i][:k], lists[i][k-1].distance()
		}
		for first := 0; first < rows; first += tile {
			others := vectors.Slice(first, min(first+tile, rows))
			linalg.Team{Threads: 1}.Mul(dots.Slice(0, others.Rows), others, queries)
			for other := first; other < first+others.Rows; other++ {
				square := squares[other]
				for i, dot := range dots.At(other - first) {
					if distance := own[i] + square - 2*dot; distance < limits[i] && other != from+i {
						if lists[i] = append(lists[i], neighbor(math.Float32bits(max(distance, 0)))<<32|neighbor(other)); len(lists[i]) == 2*k {
							trim(i)
						}
					}
				}
			}
		}
		for i := range lists {
			trim(i)
			columns, distances := found.Row(from + i)
			for j, n := range lists[i] {
				columns[j], distances[j] = uint32(n), n.distance()
			}
		}
		meter.Add(to - from)
		return nil
	})
}

// calibrate turns rising squared distances into a Gaussian's probabilities, with the width that gives the perplexity.
func calibrate(distances []float32, perplexity float64) {
	const steps, tolerance = 60, 1e-4
	weights, sum := make([]float64, len(distances)), 0.0
	least, span := float64(distances[0]), max(float64(distances[len(distances)-1]-distances[0]), 1e-30)
	low, high, precision := 0.0, math.Inf(1), 4/span
	for range steps {
		energy := 0.0
		sum = 0
		for i, distance := range distances {
			exponent := precision * (float64(distance) - least)
			weights[i] = math.Exp(-exponent)
			sum, energy = sum+weights[i], energy+weights[i]*exponent
		}
		excess := math.Log(sum) + energy/sum - math.Log(perplexity)
		if math.Abs(excess) < tolerance {
			break
		}
		if excess > 0 {
			low = precision
		} else {
			high = precision
		}
		precision = min((low+high)/2, 2*precision)
	}
	for i, weight := range weights {
		distances[i] = float32(weight / sum)
	}
}

// affinities returns t-SNE's joint probabilities: a symmetric matrix that sums to 1.
func (t tsne) affinities(ctx context.Context, vectors linalg.Dense) (linalg.Sparse, error) {
	rows := vectors.Rows
	perplexity := max(1, min(t.perplexity, float64(rows-1)/3))
	chosen, err := t.nearest(ctx, vectors, min(int(3*perplexity), rows-1))
	if err != nil {
		return linalg.Sparse{}, err
	}
	t.team.EachRow(rows, func(row int) {
		_, distances := chosen.Row(row)
		calibrate(distances, perplexity)
	})
	sides, joint, sums := []linalg.Sparse{chosen, chosen.Transposed()}, linalg.NewSparse(rows), make([]float32, rows)
	for row := range rows {
		for _, side := range sides {
			columns, values := side.Row(row)
			for i, column := range columns {
				sums[column] += values[i]
			}
		}
		for _, side := range sides {
			columns, _ := side.Row(row)
			for _, column := range columns {
				if sums[column] > 0 {
					joint.Add(column, sums[column]/float32(2*rows))
					sums[column] = 0
				}
			}
		}
		joint.EndRow()
	}
	return joint, nil
}
