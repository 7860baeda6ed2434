package embedder

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/internal/vec"
)

func TestBipartiteStepsAlongItsGradient(t *testing.T) {
	const length, negatives, peers = 7, 4, 0.5
	walk, sides := []uint32{0, 1, 2, 3, 4, 5, 6}, []uint8{1, 0, 1, 0, 1, 0, 1}
	goal := newTwoSided(Bipartite{Window: 4, Negatives: negatives, Peers: new(peers)}, sides, slices.Repeat([]float64{1}, length))
	got, want := slopes(2*length, 20_000, func(try int, table vec.Table) {
		drawn := task{random: random.New(uint64(try)), rate: testRate}
		goal.list(walk, &drawn)
		goal.train(&drawn, table)
	}, func(x []float64) (sum float64) {
		contrast := func(i, j uint32, row func(uint32) uint32) float64 {
			score := func(k uint32) float64 { return rowDot(x, centerRow(i), row(k)) - math.Log(negatives) }
			term, onSide := logSigmoid(score(j)), float64((length+1-j%2)/2)
			for negative := j % 2; negative < length; negative += 2 {
				term += negatives / onSide * logSigmoid(-score(negative))
			}
			return term
		}
		for _, i := range walk {
			for _, j := range walk {
				switch max(i, j) - min(i, j) {
				case 1:
					sum += contrast(i, j, centerRow)
				case 2:
					sum += peers * contrast(i, j, contextRow)
				case 4:
					sum += peers / 2 * contrast(i, j, contextRow)
				}
			}
		}
		return sum
	})
	wantSameSlopes(t, got, want)
}

func TestATripletStepsAlongItsGradient(t *testing.T) {
	const dim, rate = 5, 1e-3
	for _, margin := range []float32{2, -2} { // The hinge is bent, and then flat.
		vectors := linalg.Team{Threads: 1}.Random(3, dim, 1, 7)
		linalg.Team{Threads: 1}.Normalize(vectors)
		before := vectors.Gonum().RawMatrix().Data
		stepTriplet(vectors.At(0), vectors.At(1), vectors.At(2), margin, rate)
		got := floats.SubTo(make([]float64, 3*dim), vectors.Gonum().RawMatrix().Data, before)
		floats.Scale(1/rate, got)
		want := fd.Gradient(nil, func(x []float64) float64 {
			cosine := func(other []float64) float64 {
				return floats.Dot(x[:dim], other) / floats.Norm(x[:dim], 2) / floats.Norm(other, 2)
			}
			return -max(0, float64(margin)-cosine(x[dim:2*dim])+cosine(x[2*dim:]))
		}, before, nil)
		if !floats.EqualApprox(got, want, 0.01) || (floats.Norm(want, 2) > 0) != (margin > 0) {
			t.Errorf("margin %v: the step is %.3f, and the gradient %.3f", margin, got, want)
		}
	}
}

func TestReputationsMaximiseTheirLikelihood(t *testing.T) {
	const vertices = 12
	given, r := linalg.NewSparse(vertices), random.New(1)
	for from := range vertices {
		for to := range vertices {
			if from != to && r.Float32() < 0.5 {
				given.Add(uint32(to), r.Float32()+float32(to-from)/vertices-0.3)
			}
		}
		given.EndRow()
	}
	reputations, err := (&job{threads: 2}).reputations(t.Context(), given, given.Transposed())
	testgraph.Must(t, err)
	var fitted []float64
	for vertex := range vertices {
		fitted = append(fitted, float64(reputations.At(vertex)[lenience]), float64(reputations.At(vertex)[standing]))
	}
	slope := fd.Gradient(nil, func(x []float64) (sum float64) {
		for _, entry := range x {
			sum -= math.Pow(entry-float64(usualReputation(given)), 2) / 2
		}
		for from := range vertices {
			targets, weights := given.Row(from)
			for i, to := range targets {
				sum += logSigmoid(math.Copysign(1, float64(weights[i])) * (x[2*from] + x[2*to+1]))
			}
		}
		return sum
	}, fitted, nil)
	if steepest := floats.Norm(slope, math.Inf(1)); !(steepest < 0.01) {
		t.Errorf("the likelihood still has a slope of %v", steepest)
	}
}

func TestPairsAreTheSharedHyperedges(t *testing.T) {
	const nodes = 30
	g := &hyperedges{Sparse: linalg.NewSparse(nodes)}
	want := mat.NewDense(nodes, nodes, nil)
	for edge, size := range []int{2, 3, 5, 9, 3} {
		for i := range size {
			g.Add(uint32(edge+i), float32(1+edge))
			for k := range size {
				if k != i {
					want.Set(edge+i, edge+k, want.At(edge+i, edge+k)+float64(1+edge)/float64(size-1))
				}
			}
		}
		g.EndRow()
		g.keys = append(g.keys, uint64(edge))
	}
	summed := func() *mat.Dense {
		together, _ := g.pairs(1, everything)
		sums := mat.NewDense(nodes, nodes, nil)
		for row := range nodes {
			columns, weights := together.Row(row)
			for i, column := range columns {
				sums.Set(row, int(column), sums.At(row, int(column))+float64(weights[i]))
			}
		}
		return sums
	}
	if got := summed(); !mat.EqualApprox(got, want, 1e-5) {
		t.Errorf("got\n%.2v\nwant\n%.2v", mat.Formatted(got), mat.Formatted(want))
	}

	// A large hyperedge gives each member its weight, over a few partners.
	for member := range uint32(nodes) {
		g.Add(member, 1)
	}
	g.EndRow()
	g.keys = append(g.keys, 9)
	added := summed()
	added.Sub(added, want)
	for row := range nodes {
		if weights := added.RawRowView(row); math.Abs(floats.Sum(weights)-1) > 1e-5 || math.Abs(floats.Max(weights)-1.0/(2*pairReach)) > 1e-5 {
			t.Errorf("member %d has the partners %.2f", row, weights)
		}
	}
}

func TestRegionsAreALazyWalk(t *testing.T) {
	const nodes, length = 40, 60
	ring := linalg.NewSparse(nodes)
	for node := range uint32(nodes) {
		ring.AddRow([]uint32{(node + 1) % nodes, (node + nodes - 1) % nodes}, []float32{0.5, 0.5})
		ring.EndRow()
	}
	j := &job{threads: 2}
	got, err := j.regions(t.Context(), ring, length)
	testgraph.Must(t, err)
	want, err := j.regions(t.Context(), ring, 0)
	testgraph.Must(t, err)
	for range length {
		j.team().AddMulSparse(want, ring, want.Clone())
		linalg.Normalize(want.Data)
	}
	if like := cosine(got.Data, want.Data); like < 0.999 {
		t.Errorf("the short cut has a cosine of %v with the walk", like)
	}
}
