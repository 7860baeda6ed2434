package embedder

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/kv"
)

func (Attributed) place(ctx context.Context, at *site, n *newcomer) (placement, error) {
	return encode(ctx, at, n)
}

func (GAE) place(ctx context.Context, at *site, n *newcomer) (placement, error) {
	return encode(ctx, at, n)
}

func (VGAE) place(ctx context.Context, at *site, n *newcomer) (placement, error) {
	return encode(ctx, at, n)
}

func (GraphSAGE) place(ctx context.Context, at *site, n *newcomer) (placement, error) {
	return encode(ctx, at, n)
}

// A readyEncoder is a stored one with its layers built.
type readyEncoder struct {
	*storedEncoder
	network *network
}

func openEncoder(method Method, stored []byte) (*readyEncoder, error) {
	e, err := decodeStored[storedEncoder](stored)
	if err != nil {
		return nil, err
	}
	n := newLayers(&job{threads: 1}, shapeOf(method), e.Encoding.Columns()+1, 1)
	for i, w := range n.Values {
		if i >= len(e.Parameters) || e.Parameters[i].Rows != w.Rows || e.Parameters[i].Cols != w.Cols {
			return nil, fmt.Errorf("%w: the model does not fit its settings", kv.ErrCorrupt)
		}
		w.Dense = e.Parameters[i].Dense
	}
	n.Parameters = nn.Parameters{} // The layers have the values, and nothing needs Adam's state.
	return &readyEncoder{e, n}, nil
}

// encode places a newcomer by a forward pass over the patch of the graph around it.
func encode(ctx context.Context, at *site, n *newcomer) (placement, error) {
	e, err := decoded(at, func(stored []byte) (*readyEncoder, error) { return openEncoder(at.method, stored) })
	if err != nil {
		return nil, err
	}
	ties, err := at.unsignedTies(n)
	if err != nil {
		return nil, err
	}
	p, err := newPatch(at, n, ties, e.network.Layers)
	if err != nil {
		return nil, err
	}
	rows, err := p.features(ctx, e.Encoding)
	if err != nil || len(rows.Columns) == 0 && len(p.nodes) == 1 {
		return nil, err
	}
	local := *e.network
	rows, local.graph = markEmptyRows(rows), nn.NewPatch(p.links, p.strengths, e.WeightScale)
	local.input = nn.SparseInput(rows)
	output, err := local.infer(ctx)
	if err != nil {
		return nil, err
	}
	var start linalg.Dense
	if e.Smoother != nil {
		start = e.Smoother.apply(ctx, local.team(), rows, p.absorbing(local.graph))
	}
	if e.Blend != nil {
		local.team().Transform(start, e.Blend.Dense)
	}
	e.finish(local.team(), output, start)
	vector := slices.Clone(output.At(0))
	if e.Smoother != nil { // Smoothing and topology reach far beyond the patch. What they find, the neighbours' vectors hold.
		beyond, err := at.mean("", ties)
		if err != nil {
			return nil, err
		} else if beyond != nil {
			say := math.Sqrt(float64(f32.SumOfSquares(start.At(0)))) // The attributes' part of a blend is shorter than 1.
			f32.Scale(vector, vector, float32(say))
			f32.Add(vector, vector, beyond)
			linalg.Normalize(vector)
		}
	}
	if !(f32.SumOfSquares(vector) > 0) {
		return nil, ctx.Err()
	}
	return placement{"": vector}, ctx.Err()
}

// A patch is a sample of the graph within some hops of a newcomer, which is its first vertex.
type patch struct {
	at       *site
	newcomer *newcomer
	nodes    []uint32
	vertices map[uint32]uint32
	// links is weighted up to stand for all of a vertex's edges, and is empty for the vertices on the rim.
	links     linalg.Sparse
	strengths []float64
}

// patchFanouts is how many neighbours a patch takes at each hop. The last holds for all further ones.
var patchFanouts = []int{24, 6, 1}

func newPatch(at *site, n *newcomer, ties []tie, hops int) (*patch, error) {
	p := &patch{at: at, newcomer: n, nodes: []uint32{n.node}, vertices: map[uint32]uint32{n.node: 0}, links: linalg.NewSparse(0)}
	direction := at.selection.Direction
	ties = slices.DeleteFunc(slices.Clone(ties), func(t tie) bool { return direction != kv.Both && t.incoming != (direction == kv.In) })
	count := len(ties) * max(n.degree, maxTies) / maxTies
	p.addRow(evenly(slices.Clone(ties), patchFanouts[0]), count, true)
	for hop, vertex := 1, 1; vertex < len(p.nodes); hop++ {
		for end := len(p.nodes); vertex < end; vertex++ {
			node := p.nodes[vertex]
			arcs, count, err := at.arcs(node, direction, patchFanouts[min(hop, len(patchFanouts)-1)])
			row := make([]tie, len(arcs))
			for i := 0; i < len(arcs) && err == nil; i++ {
				row[i].other = arcs[i].Node
				row[i].weight, _, err = at.selection.ArcWeight(at.Snapshot, node, arcs[i])
			}
			if err != nil {
				return nil, err
			}
			if back := slices.IndexFunc(ties, func(t tie) bool { return t.other == node }); back >= 0 && n.node == unstored && direction == kv.Both {
				row, count = append(row, tie{other: unstored, weight: ties[back].weight}), count+1
			}
			p.addRow(row, count, hop < hops)
		}
	}
	p.links.Cols = len(p.nodes)
	return p, nil
}

// addRow takes a sample of the count ties of the next vertex.
func (p *patch) addRow(sample []tie, count int, follow bool) {
	strength := 0.0
	for _, t := range sample {
		weight := max(t.weight, 0) * float64(count) / float64(len(sample))
		if strength += weight; !follow || weight == 0 {
			continue
		}
		if _, known := p.vertices[t.other]; !known {
			p.vertices[t.other], p.nodes = uint32(len(p.nodes)), append(p.nodes, t.other)
		}
		p.links.Add(p.vertices[t.other], float32(weight))
	}
	p.links.EndRow()
	p.strengths = append(p.strengths, strength)
}

// absorbing returns Â, in which a vertex on the rim stands in for its neighbours.
func (p *patch) absorbing(graph *nn.Graph) linalg.Sparse {
	spread := graph.Block(nil, 0, nil).Symmetric().Sparse
	for vertex := range spread.Rows() {
		if _, values := spread.Row(vertex); len(values) == 1 {
			values[0] = 1
		}
	}
	return spread
}

// features returns a row for each vertex.
func (p *patch) features(ctx context.Context, encoding features.Encoding) (linalg.Sparse, error) {
	source := features.Source{Snapshot: p.at.Snapshot, Nodes: slices.Sorted(slices.Values(p.nodes))}
	if p.newcomer.node == unstored {
		source.Nodes, source.Extra = source.Nodes[:len(source.Nodes)-1], &features.Node{Props: p.newcomer.props}
		for _, t := range p.newcomer.ties {
			source.Extra.Edges = append(source.Extra.Edges, features.Edge{Type: t.edgeType, Weight: t.weight, Incoming: t.incoming})
		}
	}
	sorted, err := source.Apply(ctx, encoding)
	if err != nil {
		return sorted, err
	}
	order := make([]uint32, len(p.nodes))
	for vertex, node := range p.nodes {
		row, _ := slices.BinarySearch(source.Nodes, node) // The unstored node comes last in both.
		order[vertex] = uint32(row)
	}
	return linalg.Team{Threads: 1}.PickRows(sorted, order), nil
}
