package embedder

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// weighted returns a graph of communities with uneven weights, in which node i is vertex i, and its dense matrix.
func weighted(t *testing.T, groups, size int) (*kv.DB, *mat.Dense) {
	t.Helper()
	nodes, a := make([]kv.Node, groups*size), mat.NewDense(groups*size, groups*size, nil)
	for i := range nodes {
		nodes[i].ID = strconv.Itoa(i)
	}
	var edges []kv.Edge
	for i, edge := range testgraph.Communities(groups, size, 5, 0.1) {
		if from, to := number(edge.From), number(edge.To); from != to {
			weight := float64(1 + i%3)
			edges = append(edges, kv.Edge{From: edge.From, To: edge.To, Weight: &weight})
			a.Set(from, to, a.At(from, to)+weight)
			a.Set(to, from, a.At(from, to))
		}
	}
	return testgraph.Open(t, nodes, edges), a
}

func number(id string) int {
	i, _ := strconv.Atoi(id)
	return i
}

func matrixOf(vectors map[string][]float32) *mat.Dense {
	m := mat.NewDense(len(vectors), len(vectors["0"]), nil)
	for id, vector := range vectors {
		for k, x := range vector {
			m.Set(number(id), k, float64(x))
		}
	}
	return m
}

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

// degreePower returns D to a power.
func degreePower(a *mat.Dense, power float64) *mat.DiagDense {
	d := mat.NewDiagDense(a.RawMatrix().Rows, nil)
	for i := range d.Diag() {
		d.SetDiag(i, math.Pow(mat.Sum(a.RowView(i)), power))
	}
	return d
}

func wantNear(t *testing.T, what string, got, want mat.Matrix, share float64) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	if off := mat.Norm(&difference, 2) / mat.Norm(want, 2); !(off < share) {
		t.Errorf("%s is off by a share of %.2g", what, off)
	}
}

func TestSpectralMatchesDenseEigenvectors(t *testing.T) {
	for _, size := range []int{5, 50} { // one for each solver
		const dim = 4
		db, a := weighted(t, dim+1, size)
		n, root := (dim+1)*size, degreePower(a, -0.5)
		var eigen mat.EigenSym
		eigen.Factorize(mat.NewSymDense(n, product(root, a, root).RawMatrix().Data), true)
		got := matrixOf(embed(t, db, Spectral{Dim: dim, Regularization: new(0.0), Diffusion: new(0.0)}))
		for k := range dim {
			along := mat.Dot(got.ColView(k), mat.DenseCopyOf(eigen.RawQ()).ColView(n-2-k)) / math.Sqrt(float64(n))
			if math.Abs(math.Abs(along)-1) > 1e-3 {
				t.Errorf("of %d nodes, column %d has the product %.4f with its eigenvector", n, k, along)
			}
		}
	}
}

func TestSpectralSpendsNoDimensionsOnComponents(t *testing.T) {
	const groups = 6
	edges := testgraph.Communities(groups, 40, 6, 0.1)
	for i := range 50 {
		edges = append(edges, testgraph.Edges(fmt.Sprintf("a%[1]d>b%[1]d b%[1]d>c%[1]d c%[1]d>a%[1]d", i))...)
	}
	vectors := embed(t, testgraph.Open(t, nil, edges), Spectral{Dim: 16})
	for i := range 50 {
		if got := nearest(vectors, fmt.Sprint("a", i)); got[1:] != strconv.Itoa(i) || got[0] < 'b' {
			t.Errorf("a%d is nearest to %s", i, got)
		}
	}
	for id := range vectors {
		if id[0] >= 'a' {
			delete(vectors, id)
		}
	}
	if got := purity(vectors, groups); got < 0.95 {
		t.Errorf("the purity in the large component is %.2f", got)
	}
}

func TestNetMFMatchesTheDenseFactorisation(t *testing.T) {
	const dim, window, negatives = 6, 4, 2
	db, a := weighted(t, dim, 20)
	inverse := degreePower(a, -1)
	power, sum := product(inverse, a), mat.NewDense(dim*20, dim*20, nil)
	for range window {
		sum.Add(sum, product(power, inverse))
		power = product(power, inverse, a)
	}
	sum.Apply(func(_, _ int, x float64) float64 { return math.Log(max(1, x*mat.Sum(a)/window/negatives)) }, sum)
	var svd mat.SVD
	var left mat.Dense
	svd.Factorize(sum, mat.SVDThin)
	svd.UTo(&left)
	top := left.Slice(0, dim*20, 0, dim)
	got := matrixOf(embed(t, db, NetMF{Dim: dim, Window: window, Negatives: negatives, Taper: new(0.0), Smoothing: new(0.0)}))
	wantNear(t, "UΣUᵀ", product(got, got.T()), product(top, mat.NewDiagDense(dim, svd.Values(nil)[:dim]), top.T()), 1e-2)
}

func TestFastRPMatchesDensePowers(t *testing.T) {
	db, a := weighted(t, 3, 10)
	method := FastRP{Dim: 24, Powers: []float64{0, 1, 3}, Equalization: new(1.0), Normalization: new(-0.5), Centering: new(0.0)}
	degrees, unit := make([]float64, 30), func(m *mat.Dense) *mat.Dense {
		scaled := mat.DenseCopyOf(m)
		scaled.Apply(func(i, _ int, x float64) float64 { return x / mat.Norm(m.RowView(i), 2) }, m)
		return scaled
	}
	for i := range degrees {
		degrees[i] = 1
	}
	power, want := product(degreePower(a, -0.5), method.projection(&job{threads: 1}, degrees).Gonum()), mat.NewDense(30, 24, nil)
	for _, weight := range method.Powers {
		power = product(degreePower(a, -1), a, power)
		scaled := unit(power)
		scaled.Scale(weight, scaled)
		want.Add(want, scaled)
	}
	wantNear(t, "the sum", matrixOf(embed(t, db, method)), unit(want), 1e-4)
}

func TestProximityMethodsFindCommunities(t *testing.T) {
	const groups = 10
	db := testgraph.Open(t, nil, testgraph.Communities(groups, 40, 5, 0.2))
	for _, method := range []Method{
		DeepWalk{Dim: 32, Length: 20, Objective: Hierarchical, Smoothing: new(0.0)},
		LINE{Dim: 33}, LINE{Dim: 16, Order: FirstOrder}, LINE{Dim: 16, Order: SecondOrder},
		Spectral{Dim: 32}, NetMF{Dim: 32}, NetMF{Dim: 16, Cells: 40}, FastRP{}, Status{Dim: 32}, Community{Dim: 32},
	} {
		if got := purity(embed(t, db, method, Replace()), groups); got < 0.95 {
			t.Errorf("%T%+[1]v: the purity is %.2f, where chance gives 0.1", method, got)
		}
	}
}

func TestOddGraphs(t *testing.T) {
	light, heavy := 1e-30, 1e20
	for name, edges := range map[string][]kv.Edge{
		"pair":     testgraph.Edges("a>b"),
		"triangle": testgraph.Edges("a>b b>c c>a"),
		"star":     testgraph.Edges("a>b a>c a>d a>e"),
		"loops":    testgraph.Edges("a>a b>c c>c d>e"),
		"weights":  append(testgraph.Edges("b>c c>d e>f"), kv.Edge{From: "a", To: "b", Weight: &light}, kv.Edge{From: "d", To: "e", Weight: &heavy}),
	} {
		db := testgraph.Open(t, nil, edges)
		for _, method := range []Method{DeepWalk{Objective: Hierarchical}, LINE{}, Spectral{}, NetMF{}, FastRP{}, Struc2Vec{}, Status{}, Community{}} {
			if report, err := tryEmbed(t, db, method, Replace()); err != nil || len(report.Skipped) > 0 {
				t.Errorf("%s on %s: %v, skipping %v", method.Name(), name, err, report.Skipped)
			}
		}
	}
}

func TestDirections(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Edges("a>b b>c a>d d>e"))
	for _, method := range []Method{LINE{}, FastRP{}, Status{}} {
		testgraph.Equal(t, method.Name()+"'s vectors", len(embed(t, db, method, Direction(kv.Out), Replace())), 5)
	}
	for _, method := range []Method{Spectral{}, NetMF{}, Struc2Vec{}, Community{}} {
		_, err := tryEmbed(t, db, method, Direction(kv.Out), Replace())
		testgraph.Fails(t, err, kv.ErrInvalid, "takes no direction")
	}
}
