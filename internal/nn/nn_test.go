package nn

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

var team = linalg.Team{Threads: 2}

const vertices = 14

// randomSparse leaves the first row empty, and makes the second nearly full.
func randomSparse(cols int, seed uint64) linalg.Sparse {
	m, r := linalg.NewSparse(cols), random.New(seed)
	for row := range vertices {
		for column := range uint32(cols) {
			if row == 1 || row > 1 && r.Float32() < 0.3 {
				m.Add(column, 0.5+r.Float32())
			}
		}
		m.EndRow()
	}
	return m
}

func densified(m linalg.Sparse) *mat.Dense {
	dense := mat.NewDense(m.Rows(), m.Cols, nil)
	for row := range m.Rows() {
		columns, values := m.Row(row)
		for i, column := range columns {
			dense.Set(row, int(column), dense.At(row, int(column))+float64(values[i]))
		}
	}
	return dense
}

// checkGradient compares the gradient in every parameter with finite differences.
func checkGradient(t *testing.T, p *Parameters, loss func(*Tape) float64) {
	t.Helper()
	tape := &Tape{Team: team}
	loss(tape)
	tape.Backward()
	var gradients []linalg.Dense
	for _, w := range p.Values {
		gradients = append(gradients, w.grad.Clone())
	}
	for i, w := range p.Values {
		var size, mistake float64
		for row := range w.Rows {
			for k, was := range w.At(row) {
				at := func(step float32) float64 {
					w.At(row)[k] = was + step
					defer func() { w.At(row)[k] = was }()
					return loss(&Tape{Team: team})
				}
				const step = 1e-3
				want := (at(step) - at(-step)) / (2 * step)
				size, mistake = size+math.Abs(want), mistake+math.Abs(want-float64(gradients[i].At(row)[k]))
			}
		}
		if rounding := 5e-5 * float64(w.Rows*w.Cols); !(mistake < 0.02*size+rounding) || size < 5*rounding {
			t.Errorf("parameter %d: its gradient, of size %.3g, is off by %.3g", i, size, mistake)
		}
	}
}

// probe is a loss that every entry of v has its own part in.
func probe(t *Tape, v *Value) (loss float64) {
	slopes := team.Random(v.Rows, v.Cols, 1, 99)
	for i, x := range v.Data {
		loss += float64(x) * float64(slopes.Data[i])
	}
	t.addGrad(v, func(into linalg.Dense) { t.AddScaled(into, 1, slopes) })
	return loss
}

var kinds = map[string]LayerKind{"gcn": GCN, "attention": Attention, "sage-gcn": SageGCN, "mean": SageMean, "pool": SagePool, "lstm": SageLSTM}

func TestLayerGradients(t *testing.T) {
	graph, x := NewGraph(randomSparse(vertices, 1)), SparseInput(randomSparse(5, 2))
	for name, kind := range kinds {
		for _, outputs := range [][]uint32{nil, {5, 1, 0}} {
			t.Run(fmt.Sprint(name, outputs), func(t *testing.T) {
				p, r := &Parameters{Seed: 3}, random.New(1)
				first, second := kind(p, 5, 3), kind(p, 3, 4)
				outer := graph.Block(outputs, len(outputs), &r)
				inner := graph.Block(outer.Inputs, len(outputs), &r)
				checkGradient(t, p, func(t *Tape) float64 {
					return probe(t, second.Apply(t, outer, t.Activate(first.Apply(t, inner, t.Select(x, inner.Inputs)), tanh)))
				})
			})
		}
	}
}

func TestBlocksOfSomeVerticesMatchTheWholeGraph(t *testing.T) {
	graph, x, outputs := NewGraph(randomSparse(vertices, 1)), Constant(team.Random(vertices, 5, 1, 2)), []uint32{9, 0, 1}
	for name, kind := range kinds {
		layer, tape, part := kind(&Parameters{}, 5, 4), &Tape{Team: team}, graph.Block(outputs, 0, nil)
		want := tape.Select(layer.Apply(tape, graph.Block(nil, 0, nil), x), outputs)
		if got := layer.Apply(tape, part, tape.Select(x, part.Inputs)); !mat.EqualApprox(got.Gonum(), want.Gonum(), 1e-5) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestGCNMatchesItsFormula(t *testing.T) {
	links, x, p := randomSparse(vertices, 1), team.Random(vertices, 5, 1, 2), &Parameters{}
	block := NewGraph(links).Block(nil, 0, nil)
	got, a := GCN(p, 5, 4).Apply(&Tape{Team: team}, block, Constant(x)), densified(links)
	roots := make([]float64, vertices)
	for i := range roots {
		a.Set(i, i, a.At(i, i)+1)
		roots[i] = 1 / math.Sqrt(mat.Sum(a.RowView(i)))
	}
	var want mat.Dense
	want.Product(mat.NewDiagDense(vertices, roots), a, mat.NewDiagDense(vertices, roots), x.Gonum(), p.Values[0].Gonum())
	if !mat.EqualApprox(got.Gonum(), &want, 1e-5) {
		t.Error("the layer is not Â·X·W")
	}
}

func TestLossesMatchTheirDenseFormsAndGradients(t *testing.T) {
	p := &Parameters{Seed: 1}
	z := p.add(vertices, 4)
	topology, attributes := team.Random(vertices, 6, 0.5, 2), randomSparse(9, 3)
	gap := func(rows mat.Matrix) float64 {
		var own, other mat.Dense
		own.Mul(z.Gonum(), z.Gonum().T())
		other.Mul(rows, rows.T())
		own.Sub(&own, &other)
		return mat.Norm(&own, 2) / vertices
	}
	similarity := func(z *Value, squared bool) func(*Tape) float64 {
		return func(t *Tape) float64 {
			return t.SimilarityLoss(z, []Target{t.NewTarget(Constant(topology), 0.9), t.NewTarget(SparseInput(attributes), 0.1)}, squared)
		}
	}
	softplus := func(a, b int, sign float64) float64 {
		return math.Log1p(math.Exp(-sign * mat.Dot(z.Gonum().RowView(a), z.Gonum().RowView(b))))
	}
	divergence := 0.0
	for row := range vertices {
		for _, x := range z.At(row) {
			divergence += (math.Max(float64(x), 0)*math.Max(float64(x), 0) + math.Exp(2*float64(x)) - 1 - 2*float64(x)) / 2
		}
	}
	for name, test := range map[string]struct {
		want float64
		loss func(*Tape) float64
	}{
		"similarity": {0.9*gap(topology.Gonum()) + 0.1*gap(densified(attributes)), similarity(z, false)},
		"squared":    {0.9*math.Pow(gap(topology.Gonum()), 2) + 0.1*math.Pow(gap(densified(attributes)), 2), similarity(z, true)},
		"pairs": {softplus(0, 1, 1) + 0.5*softplus(1, 2, -1) + softplus(3, 3, 1), func(t *Tape) float64 {
			return t.PairLoss(z, []Pair{{0, 1, 1}, {1, 2, -0.5}, {3, 3, 1}})
		}},
		"divergence": {divergence, func(t *Tape) float64 { return t.DivergenceLoss(t.Rectify(t.Shift(z, 0)), t.Activate(z, Exp), 1) }},
	} {
		t.Run(name, func(t *testing.T) {
			if got := test.loss(&Tape{Team: team}); math.Abs(got-test.want) > 1e-4*test.want {
				t.Errorf("the loss is %v, want %v", got, test.want)
			}
			z.grad = linalg.Dense{}
			checkGradient(t, p, test.loss)
			z.grad = linalg.Dense{}
		})
	}
	checkGradient(t, p, func(t *Tape) float64 { return probe(t, t.UnitRows(t.Shift(t.Centered(z), 1))) })
}

func TestAdamMatchesItsFormula(t *testing.T) {
	p, tape := &Parameters{}, &Tape{Team: team}
	w := p.add(1, 1)
	want, mean, square := float64(w.Data[0]), 0.0, 0.0
	for step := 1.0; step <= 20; step++ {
		grad := math.Sin(step) + want
		tape.addGrad(w, func(into linalg.Dense) { into.Data[0] = float32(grad) })
		p.Step(tape, 0.1)
		mean, square = 0.9*mean+0.1*grad, 0.999*square+0.001*grad*grad
		want -= 0.1 * mean / (1 - math.Pow(0.9, step)) / (math.Sqrt(square/(1-math.Pow(0.999, step))) + 1e-8)
	}
	if math.Abs(float64(w.Data[0])-want) > 1e-4 {
		t.Errorf("got %v, want %v", w.Data[0], want)
	}
}
