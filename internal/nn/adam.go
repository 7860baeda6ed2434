package nn

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// Parameters are the matrices that a network learns, with the state of Adam (Kingma and Ba 2015).
type Parameters struct {
	// Seed decides the starting values.
	Seed   random.Stream
	Values []*Value

	means, squares []linalg.Dense
	steps          int
}

func (p *Parameters) add(in, out int) *Value {
	start := linalg.Team{Threads: 1}.Random(in, out, glorot(in, out), random.New(uint64(p.Seed), uint64(len(p.Values))))
	w := &Value{Dense: start, learns: true}
	p.Values, p.means, p.squares = append(p.Values, w), append(p.means, linalg.NewDense(in, out)), append(p.squares, linalg.NewDense(in, out))
	return w
}

// Step moves the parameters against the gradients that the tape has left in them, and forgets those.
func (p *Parameters) Step(t *Tape, rate float64) {
	const meanDecay, squareDecay, epsilon = 0.9, 0.999, 1e-8
	p.steps++
	unbias := math.Sqrt(1 - math.Pow(squareDecay, float64(p.steps)))
	size := float32(rate * unbias / (1 - math.Pow(meanDecay, float64(p.steps))))
	for i, w := range p.Values {
		if w.grad.Data == nil {
			continue
		}
		t.Blocks(len(w.Data), 1<<12, func(_, from, to int) {
			grad, mean, square := w.grad.Data[from:to], p.means[i].Data[from:to], p.squares[i].Data[from:to]
			f32.Scale(mean, mean, meanDecay)
			f32.AddScaled(mean, 1-meanDecay, grad)
			f32.Mul(grad, grad, grad)
			f32.Scale(square, square, squareDecay)
			f32.AddScaled(square, 1-squareDecay, grad)
			f32.Sqrt(grad, square)
			f32.AddScalar(grad, grad, float32(epsilon*unbias))
			f32.Div(grad, mean, grad)
			f32.AddScaled(w.Data[from:to], -size, grad)
		})
		w.grad = linalg.Dense{}
	}
}
