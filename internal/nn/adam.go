package nn

import (
	"math"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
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
	start := alone.Random(in, out, glorot(in, out), random.New(uint64(p.Seed), uint64(len(p.Values))))
	w := &Value{Dense: start, learns: true}
	p.Values, p.means, p.squares = append(p.Values, w), append(p.means, linalg.NewDense(in, out)), append(p.squares, linalg.NewDense(in, out))
	return w
}

// Step moves the parameters against the gradients that the tape has left in them, and forgets those.
func (p *Parameters) Step(t *Tape, rate float64) {
	const meanDecay, squareDecay, epsilon = 0.9, 0.999, 1e-8
	p.steps++
	unbias := math.Sqrt(1 - math.Pow(squareDecay, float64(p.steps)))
	adam := &vec.Adam{
		MeanGain: 1 - meanDecay, SquareGain: 1 - squareDecay,
		Size: float32(rate * unbias / (1 - math.Pow(meanDecay, float64(p.steps)))), Epsilon: float32(epsilon * unbias),
	}
	for i, w := range p.Values {
		if w.grad.Data == nil {
			continue
		}
		t.elements(w.Dense, func(from, to int) {
			adam.Step(w.Data[from:to], w.grad.Data[from:to], p.means[i].Data[from:to], p.squares[i].Data[from:to])
		})
		w.grad = linalg.Dense{}
	}
}
