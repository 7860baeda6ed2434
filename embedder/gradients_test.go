package embedder

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
)

const testDim, testRate = 16, 1e-3

func logSigmoid(x float64) float64 { return -math.Log1p(math.Exp(-x)) }

// rowDot is the product of two rows of a table in float64.
func rowDot(x []float64, a, b uint32) float64 {
	return floats.Dot(x[a*testDim:][:testDim], x[b*testDim:][:testDim])
}

// slopes returns, at a random table, the mean of some steps over testRate, and the finite differences of an objective.
func slopes(rows, tries int, step func(try int, table vec.Table), objective func(x []float64) float64) (got, want []float64) {
	start := linalg.Team{Threads: 1}.Random(rows, testDim, 0.5, 1)
	got, table := make([]float64, len(start.Data)), start.Clone()
	for try := range tries {
		copy(table.Data, start.Data)
		step(try, table.Table)
		for i := range got {
			got[i] += float64(table.Data[i]-start.Data[i]) / testRate / float64(tries)
		}
	}
	return got, fd.Gradient(nil, objective, start.Gonum().RawMatrix().Data, nil)
}

func wantSameSlopes(t *testing.T, got, want []float64) {
	t.Helper()
	if off := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(off < 0.03) {
		t.Errorf("the step is off the gradient by a share of %.3f", off)
	}
}

func TestTreeSoftmaxIsADistributionAndClimbsIt(t *testing.T) {
	s, walk := newTreeSoftmax([]float64{15, 0, 7, 1, 3}, 1), []uint32{1, 0, 3, 4, 2}
	logChance := func(x []float64, center, vertex uint32) (sum float64) {
		for at := int(vertex); at < len(s.above); at = s.leaves + int(s.above[at]/2) {
			sum += logSigmoid((1 - 2*float64(s.above[at]%2)) * rowDot(x, centerRow(center), contextRow(s.above[at]/2)))
		}
		return sum
	}
	for vertex, depth := range []float64{1, 4, 2, 4, 3} { // Huffman's, and 2^−depth adds up to 1.
		if got := -logChance(make([]float64, 10*testDim), 0, uint32(vertex)) / math.Ln2; math.Abs(got-depth) > 1e-9 {
			t.Errorf("vertex %d lies at depth %v, not %v", vertex, got, depth)
		}
	}
	got, want := slopes(10, 1, func(_ int, table vec.Table) {
		one := task{rate: testRate}
		s.list(walk, &one)
		s.train(&one, table)
	}, func(x []float64) (sum float64) {
		for i, vertex := range walk[1:] {
			sum += logChance(x, vertex, walk[i]) + logChance(x, walk[i], vertex)
		}
		return sum
	})
	wantSameSlopes(t, got, want)
}

func TestTreeSoftmaxTakesNoNegatives(t *testing.T) {
	_, err := tryEmbed(t, testgraph.Open(t, nil, testgraph.Edges("a>b")), Node2Vec{Objective: Hierarchical, Negatives: 9})
	testgraph.Fails(t, err, kv.ErrInvalid, "negatives")
}

func TestLINEStepsAlongItsGradient(t *testing.T) {
	const negatives, total = 3, 14
	weights, arriving := [][]float32{{0, 1, 4}, {1, 0, 2}, {4, 2, 0}}, []float64{5, 3, 6}
	a, noiseSum := linalg.NewSparse(3), 0.0
	for i, row := range weights {
		a.AddRow([]uint32{0, 1, 2}, row)
		a.EndRow()
		noiseSum += math.Pow(arriving[i], 0.75)
	}
	for _, row := range []func(uint32) uint32{centerRow, contextRow} {
		e := newEdgeTasks(a, negatives)
		e.row, e.rate, e.total = row, testRate/(taskStars*starEdges), math.MaxInt64
		got, want := slopes(6, 3000, func(try int, table vec.Table) {
			var one task
			e.draw(try, &one)
			e.train(&one, table)
		}, func(x []float64) (sum float64) {
			for from := range uint32(3) {
				for to := range uint32(3) {
					if row(to) != centerRow(from) {
						score, noise := rowDot(x, centerRow(from), row(to))-math.Log(negatives), math.Pow(arriving[to], 0.75)/noiseSum
						sum += (float64(weights[from][to])*logSigmoid(score) + negatives*arriving[from]*noise*logSigmoid(-score)) / total
					}
				}
			}
			return sum
		})
		wantSameSlopes(t, got, want)
	}
}

func TestRanksStepAlongTheirGradient(t *testing.T) {
	const axis = 2 * rankedVertices
	r, rows, ranks := random.New(1), make([]uint32, axis), make([]uint64, rankedVertices)
	for i := range rows {
		rows[i], ranks[i/2] = uint32(i), r.Uint64()%8
	}
	got, want := slopes(axis+1, 1, func(_ int, table vec.Table) { stepRanks(table, axis, rows, ranks, testRate/10) }, func(x []float64) (sum float64) {
		score := func(i int) float64 { return rowDot(x, axis, rows[2*i]) + rowDot(x, axis, rows[2*i+1]) }
		for i := range ranks {
			for k := range ranks {
				if ranks[i] > ranks[k] {
					sum += logSigmoid(score(i)-score(k)) / 10
				}
			}
		}
		return sum
	})
	w := slices.Clone(got[axis*testDim:])
	floats.Scale(1/axisRate, w)
	wantSameSlopes(t, got[:axis*testDim], want[:axis*testDim])
	wantSameSlopes(t, w, want[axis*testDim:])
}
