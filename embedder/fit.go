package embedder

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// A descent takes a network through its steps of Adam, and says when to stop. It needs no labels: it stops once the
// mean loss of the last Patience steps is no longer clearly below that of the steps before.
type descent struct {
	*network
	meter  *progress.Meter
	losses []float64
}

// leastGain is how far the loss must fall in that time, as a share of how far it has fallen in all.
const leastGain = 0.02

func (n *network) descend() *descent {
	return &descent{network: n, meter: progress.Start(n.progress, "training the encoder", n.Epochs)}
}

// step has loss record a computation on the tape, learns from it, and reports whether to go on.
func (d *descent) step(ctx context.Context, loss func(r *random.Stream) float64) (more bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	d.tape.Reset()
	value := loss(new(random.New(d.seed, taskStream, uint64(len(d.losses)))))
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return false, ErrDiverged
	}
	d.tape.Backward()
	d.Step(&d.tape, d.Rate)
	d.losses = append(d.losses, value)
	d.meter.Add(1)
	return len(d.losses) < d.Epochs && !d.level(), nil
}

func (d *descent) level() bool {
	patience := *d.Patience
	if patience == 0 || len(d.losses) < 2*patience {
		return false
	}
	var sums [2]float64
	for i, loss := range d.losses[len(d.losses)-2*patience:] {
		sums[i/patience] += loss
	}
	return sums[0]-sums[1] <= leastGain*(float64(patience)*d.losses[0]-sums[1])
}
