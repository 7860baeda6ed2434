package embedder

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// An Encoder is a kind of graph neural network, which maps a node's features and its neighbours' to its vector.
type Encoder string

// The encoders.
const (
	GCN       Encoder = "gcn"       // graph convolution
	Attention Encoder = "gat"       // graph attention, with one head
	SageMean  Encoder = "sage-mean" // GraphSAGE with the mean aggregator
	SageGCN   Encoder = "sage-gcn"  // GraphSAGE with the GCN aggregator
	SagePool  Encoder = "sage-pool" // GraphSAGE with the max-pool aggregator
	SageLSTM  Encoder = "sage-lstm" // GraphSAGE with the LSTM aggregator
)

var encoders = map[Encoder]struct {
	layer nn.LayerKind
	// batch is how many vertices a step takes from a graph that is too large to take whole.
	batch int
}{
	GCN: {nn.GCN, 2048}, Attention: {nn.Attention, 2048}, SageMean: {nn.SageMean, 2048},
	SageGCN: {nn.SageGCN, 2048}, SagePool: {nn.SagePool, 2048}, SageLSTM: {nn.SageLSTM, 512},
}

func encoderNames() (names []string) {
	for name := range encoders {
		names = append(names, string(name))
	}
	return slices.Sorted(slices.Values(names))
}

// A shape is the settings that the encoder methods have in common. They are read from a method by name.
type shape struct {
	Dim, Hidden, Layers, Epochs, Neighbors int
	Encoder                                Encoder
	Rate                                   float64
	Patience                               *int
}

func shapeOf(method Method) (s shape) {
	encoded, _ := json.Marshal(method) // A resolved method always encodes, and these fields have the same types in each.
	_ = json.Unmarshal(encoded, &s)
	return s
}

// memory allows for a hundred attributes at a vertex, and for the values and gradients of a whole graph or of a batch.
func (s shape) memory(g extent) int64 {
	const attributeBytes = 800
	step := extent{vertices: min(g.vertices, int64(wholeBatches*encoders[s.Encoder].batch))}
	return g.table(s.Dim) + 2*g.table(s.Hidden) + 5*g.matrix() + attributeBytes*g.vertices + 2*int64(s.Layers)*step.table(s.Hidden)
}

// A network is an encoder over a graph.
type network struct {
	shape
	nn.Parameters
	*job
	graph *nn.Graph
	input *nn.Value
	// The hidden layers have a ReLU after them. Each head is an output layer.
	hidden, heads []nn.Layer
	firstOfHeads  int // among the parameters

	tape  nn.Tape
	whole *nn.Block
}

const (
	// wholeBatches is how many batches a graph may have and still be trained on whole, without sampling.
	wholeBatches = 16
	// batchNeighbors is the sample of neighbours in a batch, unless the method sets one.
	batchNeighbors = 10
)

// newNetwork makes an encoder whose output starts at the given share of the usual size.
func newNetwork(j *job, s shape, graph *nn.Graph, input *nn.Value, heads int, start float32) *network {
	n := newLayers(j, s, input.Cols, heads)
	n.graph, n.input = graph, input
	for _, w := range n.Values[n.firstOfHeads:] {
		f32.Scale(w.Data, w.Data, start)
	}
	if graph.Len() <= wholeBatches*n.batch() {
		n.whole = graph.Block(nil, 0, nil)
	}
	return n
}

// newLayers makes an encoder for inputs of the given width, as yet without a graph.
func newLayers(j *job, s shape, width, heads int) *network {
	n := &network{shape: s, job: j, tape: nn.Tape{Team: j.team().Awake()}}
	n.Seed = random.New(j.seed, initStream)
	for range s.Layers - 1 {
		n.hidden, width = append(n.hidden, encoders[s.Encoder].layer(&n.Parameters, width, s.Hidden)), s.Hidden
	}
	n.firstOfHeads = len(n.Values)
	for range heads {
		n.heads = append(n.heads, encoders[s.Encoder].layer(&n.Parameters, width, s.Dim))
	}
	return n
}

func (n *network) batch() int { return encoders[n.Encoder].batch }

// forward returns the heads' outputs for some distinct vertices, or if outputs is nil for all.
func (n *network) forward(outputs []uint32, r *random.Stream) []*nn.Value {
	blocks := make([]*nn.Block, n.Layers)
	for i := range slices.Backward(blocks) {
		if outputs == nil && n.Neighbors == 0 {
			blocks[i] = n.whole
			continue
		}
		fanout := n.Neighbors
		if fanout == 0 {
			fanout = batchNeighbors
		}
		if i < n.Layers-2 && outputs != nil { // Or a deep batch would be the whole graph.
			fanout = min(fanout, 2)
		}
		blocks[i] = n.graph.Block(outputs, fanout, r)
		outputs = blocks[i].Inputs
	}
	return n.tape.Stack(n.hidden, n.heads, blocks, n.tape.Select(n.input, outputs))
}

// infer returns the first head's output for every vertex, from all its neighbours. It goes layer by layer, so that
// nothing is computed twice and only two layers are held.
func (n *network) infer(ctx context.Context) (linalg.Dense, error) {
	x, count, size := n.input, n.graph.Len(), 4*n.batch()
	meter := progress.Start(n.progress, "encoding", n.Layers*count)
	for i, layer := range append(slices.Clip(n.hidden), n.heads[0]) {
		var next linalg.Dense
		for first := 0; first < count; first += size {
			if err := ctx.Err(); err != nil {
				return linalg.Dense{}, err
			}
			outputs := make([]uint32, min(size, count-first))
			for k := range outputs {
				outputs[k] = uint32(first + k)
			}
			n.tape.Reset()
			block := n.graph.Block(outputs, 0, nil)
			part := layer.Apply(&n.tape, block, n.tape.Select(x, block.Inputs))
			if i < len(n.hidden) {
				part = n.tape.Rectify(part)
			}
			if first == 0 {
				next = linalg.NewDense(count, part.Cols)
			}
			copy(next.Slice(first, first+len(outputs)).Data, part.Data)
			meter.Add(len(outputs))
		}
		x = nn.Constant(next)
	}
	return x.Dense, nil
}
