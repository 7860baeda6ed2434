package vec

import "math"

// Gate sets c to from, but to zero wherever by is zero or less. So Gate(x, x) is ReLU, and Gate(gradient, x) passes a
// gradient back through it. The three have one shape, and may be the same.
func (c Band) Gate(from, by Band) {
	if c.Rows > 0 {
		active.gate(c.Slice(0, c.Rows), from.Slice(0, c.Rows), by.Slice(0, c.Rows))
	}
}

func gatePortable(c, from, by Band) {
	for row := range c.Rows {
		to, source := c.Row(row), from.Row(row)
		for k, x := range by.Row(row) {
			if to[k] = source[k]; x <= 0 {
				to[k] = 0
			}
		}
	}
}

// Adam is one step of that method (Kingma and Ba 2015). The kernels read the fields in this order.
type Adam struct {
	// MeanGain and SquareGain are how far each running mean moves toward the newest value.
	MeanGain, SquareGain float32
	// Size and Epsilon include the corrections for the means having started at zero.
	Size, Epsilon float32
}

// Step moves weights, which are whole cache lines, and the running means of their gradients and their squares.
func (a *Adam) Step(weights, gradients, means, squares []float32) {
	if n := len(weights); n > 0 {
		active.adam(a, weights, gradients[:n], means[:n], squares[:n])
	}
}

func adamPortable(a *Adam, weights, gradients, means, squares []float32) {
	for i, gradient := range gradients {
		means[i] += a.MeanGain * (gradient - means[i])
		squares[i] += a.SquareGain * (gradient*gradient - squares[i])
		weights[i] -= a.Size * (means[i] / (float32(math.Sqrt(float64(squares[i]))) + a.Epsilon))
	}
}
