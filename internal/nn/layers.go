package nn

import "math"

// A Layer computes the outputs of a block from the values x of its inputs.
type Layer interface {
	Apply(t *Tape, b *Block, x *Value) *Value
}

type layerFunc func(t *Tape, b *Block, x *Value) *Value

func (f layerFunc) Apply(t *Tape, b *Block, x *Value) *Value { return f(t, b, x) }

// A LayerKind makes layers, whose parameters it adds to p.
type LayerKind func(p *Parameters, in, out int) Layer

// A convolution is spread·x·w.
type convolution struct {
	spread func(*Block) *Operator
	w      *Value
}

func (c convolution) Apply(t *Tape, b *Block, x *Value) *Value {
	if x.sparse == nil && c.spreadsFirst(b) {
		return t.Linear(t.Spread(c.spread(b), x), c.w)
	}
	return t.Spread(c.spread(b), t.Linear(x, c.w))
}

// spreadsFirst reports whether that is the cheaper order for a dense x.
func (c convolution) spreadsFirst(b *Block) bool {
	return c.w.Rows < c.w.Cols || 2*b.outputs() < b.links.Cols
}

// GCN is Â·x·W (Kipf and Welling 2017).
func GCN(p *Parameters, in, out int) Layer { return convolution{(*Block).Symmetric, p.add(in, out)} }

// Attention is one head of graph attention (Veličković et al. 2018), with the edges' weights as priors.
func Attention(p *Parameters, in, out int) Layer {
	w, a := p.add(in, out), p.add(out, 2)
	return layerFunc(func(t *Tape, b *Block, x *Value) *Value {
		h := t.Linear(x, w)
		return t.attend(b.links, t.Linear(h, a), h)
	})
}

// The rest are the aggregators of GraphSAGE (Hamilton et al. 2017).

// SageGCN maps the mean of a vertex and its neighbours.
func SageGCN(p *Parameters, in, out int) Layer {
	return convolution{(*Block).meanWithSelf, p.add(in, out)}
}

// withSelf adds a map of the vertex's own value to what a layer gathers from its neighbours.
func withSelf(p *Parameters, in, out int, gather layerFunc) Layer {
	w := p.add(in, out)
	return layerFunc(func(t *Tape, b *Block, x *Value) *Value {
		return t.Add(t.Linear(t.Head(x, b.outputs()), w), gather(t, b, x))
	})
}

// SageMean gathers the neighbours' mean.
func SageMean(p *Parameters, in, out int) Layer {
	return withSelf(p, in, out, convolution{(*Block).mean, p.add(in, out)}.Apply)
}

// SagePool gathers the largest of each of the neighbours' hidden units.
func SagePool(p *Parameters, in, out int) Layer {
	hidden, w := p.add(in, out), p.add(out, out)
	return withSelf(p, in, out, func(t *Tape, b *Block, x *Value) *Value {
		return t.Linear(t.maxOver(b.mean().Sparse, t.Linear(x, hidden)), w)
	})
}

// SageLSTM gathers the last state of an LSTM that reads up to ten neighbours. It has no biases, so its state stays zero
// until a sequence starts.
func SageLSTM(p *Parameters, in, out int) Layer {
	const length, maxUnits = 10, 64
	units := min(out, maxUnits)
	var fromInput, fromState [4]*Value
	for i := range fromInput {
		fromInput[i], fromState[i] = p.add(in, units), p.add(units, units)
	}
	w := p.add(units, out)
	return withSelf(p, in, out, func(t *Tape, b *Block, x *Value) *Value {
		var mapped [4]*Value
		for i := range mapped {
			mapped[i] = t.Linear(x, fromInput[i])
		}
		state, cell := Constant(t.zeros(b.outputs(), units)), Constant(t.zeros(b.outputs(), units))
		for step := range length {
			picks := b.sequence(step, length)
			gate := func(i int, f Activation) *Value {
				return t.Activate(t.Add(t.Spread(picks, mapped[i]), t.Linear(state, fromState[i])), f)
			}
			cell = t.Add(t.Times(gate(0, sigmoid), cell), t.Times(gate(1, sigmoid), gate(2, tanh)))
			state = t.Times(gate(3, sigmoid), t.Activate(cell, tanh))
		}
		return t.Linear(state, w)
	})
}

// glorot is the size of starting weights that keeps values about as large from layer to layer.
func glorot(in, out int) float32 { return float32(math.Sqrt(6 / float64(in+out))) }
