package walkers

import (
	"math"
	"slices"

	"github.com/cairn/cairn/kv"
)

// blockVertices is how many consecutive vertices are read from the snapshot in one scan.
const blockVertices = 4096

// A block is the adjacency of consecutive vertices: for each, its distinct neighbours in ascending order.
type block struct {
	degrees []uint32
	targets []uint32
	weights []float32 // nil if all are lightest
	// The range of the weights. A graph in which all are equal is walked without them.
	lightest, heaviest float32
}

// A blockReader holds one goroutine's buffers.
type blockReader struct {
	graph       *Graph
	sawProperty bool

	sides  [2]scanned // outgoing and incoming
	merged []entry
	block  block
}

// An entry is a neighbour in the high half and a weight's bits in the low, so that entries sort as numbers.
type entry uint64

func (e entry) target() uint32  { return uint32(e >> 32) }
func (e entry) weight() float32 { return math.Float32frombits(uint32(e)) }

// scanned is the arcs of a block in one direction, with their number for each vertex.
type scanned struct {
	entries []entry
	counts  []uint32
}

// read returns the block of the vertices from first up to end. It is valid until the next call.
func (r *blockReader) read(first, end uint32) (*block, error) {
	if err := r.scan(first, end); err != nil {
		return nil, err
	}
	b := &r.block
	*b = block{b.degrees[:0], b.targets[:0], b.weights[:0], math.MaxFloat32, 0}
	out, in := r.sides[0].entries, r.sides[1].entries
	for i := range end - first {
		outs, ins := r.sides[0].counts[i], r.sides[1].counts[i]
		r.merged = mergeEntries(r.merged[:0], out[:outs], in[:ins])
		out, in = out[outs:], in[ins:]
		start := len(b.targets)
		for at := 0; at < len(r.merged); {
			target, sum := r.merged[at].target(), 0.0
			for ; at < len(r.merged) && r.merged[at].target() == target; at++ {
				sum += float64(r.merged[at].weight())
			}
			b.targets, b.weights = append(b.targets, target), append(b.weights, float32(sum))
		}
		b.degrees = append(b.degrees, uint32(len(b.targets)-start))
	}
	for _, weight := range b.weights {
		if weight < b.lightest {
			b.lightest = weight
		}
		if weight > b.heaviest {
			b.heaviest = weight
		}
	}
	return b, nil
}

func (r *blockReader) scan(first, end uint32) error {
	g := r.graph
	for i := range r.sides {
		side := &r.sides[i]
		side.entries, side.counts = side.entries[:0], append(side.counts[:0], make([]uint32, end-first)...)
	}
	both, ownWeights := g.selection.Direction == kv.Both, !g.selection.readsProperty()
	return g.snapshot.Arcs(g.Node(first), g.Node(end-1), g.selection.Direction, g.selection.Types, func(node uint32, arcs []kv.Arc) error {
		owner, selected := g.Vertex(node)
		if !selected {
			return nil
		}
		side := &r.sides[0]
		if arcs[0].Incoming() {
			side = &r.sides[1]
		}
		entries := side.entries
		for i := range arcs {
			target, selected := g.Vertex(arcs[i].Node)
			if !selected || target == owner && both && arcs[i].Incoming() { // A self-loop is one edge, not two.
				continue
			}
			if hide := g.selection.Hide; hide != nil && hide(arcs[i].Ends(node)) {
				continue
			}
			weight := float32(1)
			if arcs[i].Weight != 1 || !ownWeights {
				var err error
				if weight, err = r.weigh(node, arcs[i]); err != nil {
					return err
				} else if weight == 0 {
					continue
				}
			}
			entries = append(entries, entry(target)<<32|entry(math.Float32bits(weight)))
		}
		side.counts[owner-first] += uint32(len(entries) - len(side.entries))
		side.entries = entries
		return nil
	})
}

// mergeEntries sorts a and b together. Each is in order already unless the vertex has edges of several types.
func mergeEntries(to, a, b []entry) []entry {
	for _, list := range [][]entry{a, b} {
		if !slices.IsSorted(list) {
			slices.Sort(list)
		}
	}
	for len(a) > 0 && len(b) > 0 {
		if a[0] <= b[0] {
			to, a = append(to, a[0]), a[1:]
		} else {
			to, b = append(to, b[0]), b[1:]
		}
	}
	return append(append(to, a...), b...)
}

// compact returns a copy that outlives the reader's buffers.
func (b *block) compact() *block {
	kept := &block{nil, slices.Clone(b.targets), nil, b.lightest, b.heaviest}
	if b.lightest != b.heaviest {
		kept.weights = slices.Clone(b.weights)
	}
	return kept
}
