package nn

import (
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// A SetNetwork gives the log odds that a set of rows is a true one, whatever their number and order (Zaheer et al. 2017).
// One layer reads each row, and a second the mean of what the first makes of them.
//
// The first entry of a row is the caller's own guess at the log odds, and the network learns what to add to the mean
// guess. So with few examples it stays near that.
type SetNetwork struct {
	Parameters
	means, scales               []float32
	direct, first, second, last *Value
}

// Sets are the examples that a [SetNetwork] learns from.
type Sets struct {
	Width int
	rows  []float32
	ends  []int
	truth []bool
}

// Add copies a set, whose rows lie end to end.
func (s *Sets) Add(rows []float32, truth bool) {
	s.rows = append(s.rows, rows...)
	s.ends, s.truth = append(s.ends, len(s.rows)), append(s.truth, truth)
}

// Len returns the number of sets.
func (s *Sets) Len() int { return len(s.ends) }

func (s *Sets) set(i int) []float32 {
	if i == 0 {
		return s.rows[:s.ends[0]]
	}
	return s.rows[s.ends[i-1]:s.ends[i]]
}

// NewSetNetwork returns a network for rows of the given width, which adds nothing to the guess yet.
func NewSetNetwork(width, hidden int, seed random.Stream) *SetNetwork {
	n := &SetNetwork{Parameters: Parameters{Seed: seed}, means: make([]float32, width), scales: make([]float32, width)}
	n.direct, n.first, n.second, n.last = n.add(width+1, 1), n.add(width+1, hidden), n.add(hidden, hidden), n.add(hidden, 1)
	clear(n.direct.Data)
	clear(n.last.Data)
	return n
}

// Fit descends the cross-entropy of the examples.
func (n *SetNetwork) Fit(ctx context.Context, examples *Sets, r *random.Stream) error {
	const epochs, batch, rate = 12, 128, 0.01
	n.standardize(examples)
	tape, picked := &Tape{Team: alone}, make([]int, batch)
	steps := epochs * examples.Len() / batch
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		for i := range picked {
			number, _ := r.Below(uint32(examples.Len()))
			picked[i] = int(number)
		}
		tape.Reset()
		n.loss(tape, examples, picked)
		tape.Backward()
		n.Step(tape, rate*(1-float64(step)/float64(steps)))
	}
	return ctx.Err()
}

// standardize finds the mean and spread of each entry. One that never varies is ignored from then on.
func (n *SetNetwork) standardize(examples *Sets) {
	count := float64(len(examples.rows) / examples.Width)
	for k := range n.means {
		var sum, squares float64
		for at := k; at < len(examples.rows); at += examples.Width {
			x := float64(examples.rows[at])
			sum, squares = sum+x, squares+x*x
		}
		if variance := squares/count - sum*sum/count/count; variance > 1e-6 {
			n.means[k], n.scales[k] = float32(sum/count), float32(1/math.Sqrt(variance))
		}
	}
}

// input writes a standardised row, and a 1 for the biases. What is far beyond the examples is drawn in.
func (n *SetNetwork) input(to, row []float32) {
	const farthest = 5
	for k, mean := range n.means {
		to[k] = max(-farthest, min((row[k]-mean)*n.scales[k], farthest))
	}
	to[len(n.means)] = 1
}

// loss is the mean cross-entropy of the picked examples.
func (n *SetNetwork) loss(t *Tape, examples *Sets, picked []int) float64 {
	return n.lossOver(t, examples, picked, &Value{})
}

// Descend takes one step on all the examples, whose rows it reads as they are. It returns the gradient of their mean
// loss in each row, which lasts until the tape is used again.
func (n *SetNetwork) Descend(t *Tape, examples *Sets, rate float64) linalg.Dense {
	picked, rows := make([]int, examples.Len()), &Value{learns: true}
	for i := range picked {
		picked[i] = i
	}
	for k := range n.scales {
		n.scales[k] = 1
	}
	t.Reset()
	n.lossOver(t, examples, picked, rows)
	t.Backward()
	n.Step(t, rate)
	return rows.grad
}

// Rotate fits a network from [SetNetwork.Descend] to rows whose entries after the guess have been multiplied by an
// orthogonal matrix.
func (n *SetNetwork) Rotate(rotation linalg.Dense) {
	for _, w := range []*Value{n.direct, n.first} {
		turned := w.Slice(1, 1+rotation.Rows)
		alone.Mul(turned, rotation.Transposed(), turned.Clone())
	}
}

// lossOver puts the examples' rows in input.
func (n *SetNetwork) lossOver(t *Tape, examples *Sets, picked []int, input *Value) (loss float64) {
	width, rows := examples.Width, 0
	for _, i := range picked {
		rows += len(examples.set(i)) / width
	}
	x, pool, guesses := t.matrix(rows, width+1), &Operator{Sparse: linalg.NewSparse(rows)}, make([]float32, len(picked))
	for k, i := range picked {
		set := examples.set(i)
		share := float32(width) / float32(len(set))
		for ; len(set) > 0; set = set[width:] {
			n.input(x.At(len(pool.Columns)), set)
			pool.Add(uint32(len(pool.Columns)), share)
			guesses[k] += share * set[0]
		}
		pool.EndRow()
	}
	input.Dense = x
	hidden := t.Spread(pool, t.Rectify(t.Linear(input, n.first)))
	hidden = t.Rectify(t.Linear(hidden, n.second))
	odds := t.Add(t.Linear(hidden, n.last), t.Linear(t.Spread(pool, input), n.direct))
	t.addGrad(odds, func(into linalg.Dense) {
		for k, i := range picked {
			sign := -1.0
			if examples.truth[i] {
				sign = 1
			}
			against := math.Exp(min(-sign*float64(odds.At(k)[0]+guesses[k]), 50))
			loss += math.Log1p(against) / float64(len(picked))
			into.At(k)[0] -= float32(sign * against / (1 + against) / float64(len(picked)))
		}
	})
	return loss
}

// Score returns the log odds of one set, whose rows lie end to end. It is safe for concurrent use.
func (n *SetNetwork) Score(set []float32) (odds float32) {
	width, hidden := len(n.means), n.second.Rows
	room := make([]float32, width+1+2*hidden)
	x, units, pooled := room[:width+1], room[width+1:][:hidden], room[width+1+hidden:]
	layer := func(in []float32, w *Value) {
		clear(units)
		for k, entry := range in {
			if entry != 0 {
				f32.AddScaled(units, entry, w.At(k))
			}
		}
		f32.ReLU(units, units)
	}
	readOut := func(in []float32, w *Value) (sum float32) {
		for k, entry := range in {
			sum += entry * w.At(k)[0]
		}
		return sum
	}
	for share := float32(width) / float32(len(set)); len(set) > 0; set = set[width:] {
		n.input(x, set)
		layer(x, n.first)
		f32.AddScaled(pooled, share, units)
		odds += share * (set[0] + readOut(x, n.direct))
	}
	layer(pooled, n.second)
	return odds + readOut(units, n.last)
}

// numbers lists the slices that hold all that the network has learned.
func (n *SetNetwork) numbers() [][]float32 {
	all := [][]float32{n.means, n.scales}
	for _, w := range n.Values {
		for row := range w.Rows {
			all = append(all, w.At(row))
		}
	}
	return all
}

// Encode returns what the network has learned.
func (n *SetNetwork) Encode() (encoded []byte) {
	for _, numbers := range n.numbers() {
		encoded, _ = binary.Append(encoded, binary.LittleEndian, numbers) // Floats always encode.
	}
	return encoded
}

// Decode takes over what a network of the same shape has learned.
func (n *SetNetwork) Decode(encoded []byte) error {
	for _, numbers := range n.numbers() {
		read, err := binary.Decode(encoded, binary.LittleEndian, numbers)
		if err != nil {
			return err
		}
		encoded = encoded[read:]
	}
	if len(encoded) > 0 {
		return errors.New("there are more weights than the network has")
	}
	return nil
}
