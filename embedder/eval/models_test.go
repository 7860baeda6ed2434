package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/cairn/cairn/internal/testgraph"
)

var shapes = [][2]int{{5, 0}, {0, 9}, {3, 7}}

func TestPointsActAsAPlainMatrix(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, shape := range shapes {
		p, plain := randomPoints(r, 30, shape[0], shape[1])
		order := r.Perm(30)
		picked, unit, columns := p.pick(order), p.unit(), p.asColumns(order...)
		for i, a := range order {
			for j, b := range order {
				want := floats.Dot(plain[a], plain[b])
				near(t, "a product", picked.dot(i, j), want, 1e-4)
				near(t, "a cosine", unit.dot(a, b), want/max(1e-9, floats.Norm(plain[a], 2)*floats.Norm(plain[b], 2)), 1e-4)
			}
			for k, want := range plain[a] {
				near(t, "an entry", float64(columns.At(k)[i]), want, 0)
			}
		}
	}
}

// plainLoss is the objective of a regression, straight from its definition.
func plainLoss(x [][]float64, truth [][]int, classes int, several bool, c float64, parameters []float64) (loss float64) {
	weights, intercepts := parameters[:len(parameters)-classes], parameters[len(parameters)-classes:]
	for row := range x {
		logits := slices.Clone(intercepts)
		for k, value := range x[row] {
			floats.AddScaled(logits, value, weights[k*classes:][:classes])
		}
		if !several {
			loss += floats.LogSumExp(logits) - logits[truth[row][0]]
			continue
		}
		for class, logit := range logits {
			if slices.Contains(truth[row], class) {
				logit = -logit
			}
			loss += math.Log1p(math.Exp(logit))
		}
	}
	return (loss + floats.Dot(weights, weights)/(2*c)) / float64(len(x))
}

func TestRegressionMinimisesItsDefinition(t *testing.T) {
	const rows, classes, c = 40, 3, 2.0
	r := rand.New(rand.NewPCG(2, 2))
	for _, shape := range shapes {
		for _, several := range []bool{false, true} {
			x, plain := randomPoints(r, rows, shape[0], shape[1])
			truth := make([][]int, rows)
			for row := range truth {
				if truth[row] = r.Perm(classes)[:2]; !several || row%2 == 0 {
					truth[row] = truth[row][:1]
				}
			}
			reference := func(parameters []float64) float64 { return plainLoss(plain, truth, classes, several, c, parameters) }
			model := newRegression(team, x, truth, classes, several)
			parameters, gradient := make([]float64, (x.cols()+1)*classes), make([]float64, (x.cols()+1)*classes)
			for i := range parameters {
				parameters[i] = r.NormFloat64()
			}
			near(t, "the loss", model.loss(gradient, parameters, c), reference(parameters), 1e-5)
			near(t, "the gradient's error", floats.Distance(gradient, fd.Gradient(nil, reference, parameters, nil), 2), 0, 1e-4)

			testgraph.Must(t, model.fit(t.Context(), c))
			for i := range parameters {
				parameters[i] = float64(model.weights.At(i / classes)[i%classes])
			}
			near(t, "the slope at the fit", floats.Norm(fd.Gradient(nil, reference, parameters, nil), 2), 0, 1e-3)
		}
	}
}

func TestKMeansEndsWithEachRowNearestItsOwnMean(t *testing.T) {
	const rows, k = 120, 5
	r := rand.New(rand.NewPCG(3, 3))
	for _, shape := range shapes {
		x, plain := randomPoints(r, rows, shape[0], shape[1])
		clusters, err := newKMeans(team, x, k).best(t.Context(), r)
		testgraph.Must(t, err)
		means, sizes := make([][]float64, k), make([]float64, k)
		for _, cluster := range clusters {
			means[cluster], sizes[cluster] = make([]float64, x.cols()), sizes[cluster]+1
		}
		for row, cluster := range clusters {
			floats.AddScaled(means[cluster], 1/sizes[cluster], plain[row])
		}
		for row, cluster := range clusters {
			for _, mean := range means {
				if floats.Distance(plain[row], mean, 2) < floats.Distance(plain[row], means[cluster], 2)-1e-4 {
					t.Fatalf("row %d is nearer another mean than that of cluster %d", row, cluster)
				}
			}
		}
	}
}
