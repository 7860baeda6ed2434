package features

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cairn/cairn/kv"
)

const (
	// maxTypes is how many of the commonest edge types are counted.
	maxTypes = 64
	// For each type there are a count and a weight sum, outgoing and incoming.
	perType = 4
)

func (s Source) fitStructure(ctx context.Context) (Block, error) {
	edges, types := s.Snapshot.Stats().StoredTypes(), slices.Clone(s.Types)
	if len(types) == 0 {
		types = slices.Collect(maps.Keys(edges))
	}
	slices.SortFunc(types, func(a, b string) int { return cmp.Or(cmp.Compare(edges[b], edges[a]), cmp.Compare(a, b)) })
	types = types[:min(len(types), maxTypes)]
	seen := make([][]float64, perType*len(types))
	err := s.structure(ctx, types, func(_ int, counts []float64) {
		for i, count := range counts {
			if count != 0 {
				seen[i] = append(seen[i], count)
			}
		}
	})
	b := Block{Property: Structure, Kind: Counts, Columns: max(1, quantiles*len(seen)), Categories: types}
	for _, numbers := range seen {
		b.Knots = append(b.Knots, knots(append(numbers, 0)))
	}
	return b, err
}

// structure visits every node with its counts.
func (s Source) structure(ctx context.Context, types []string, visit func(row int, counts []float64)) error {
	width := perType * len(types)
	for row := 0; row < len(s.Nodes); {
		nodes := closeRun(s.Nodes[row:])
		counts := make([]float64, len(nodes)*width)
		for t, name := range types {
			err := s.Snapshot.Arcs(nodes[0], nodes[len(nodes)-1], kv.Both, []string{name}, func(node uint32, arcs []kv.Arc) error {
				at, chosen := slices.BinarySearch(nodes, node)
				for i := 0; i < len(arcs) && chosen; i++ {
					countEdge(counts[at*width+t*perType:], arcs[i].Weight, arcs[i].Incoming())
				}
				return ctx.Err()
			})
			if err != nil {
				return err
			}
		}
		for at := range nodes {
			visit(row, counts[at*width:][:width])
			row++
		}
	}
	return nil
}

// closeRun returns the first of some nodes that lie close enough together for one scan.
func closeRun(nodes []uint32) []uint32 {
	const most, widestGap = 4096, 32
	end := 1
	for end < min(len(nodes), most) && nodes[end]-nodes[end-1] <= widestGap {
		end++
	}
	return nodes[:end]
}

func (n *Node) structure(types []string) []float64 {
	counts := make([]float64, perType*len(types))
	for _, edge := range n.Edges {
		if t := slices.Index(types, edge.Type); t >= 0 {
			countEdge(counts[t*perType:], edge.Weight, edge.Incoming)
		}
	}
	return counts
}

func countEdge(ofType []float64, weight float64, incoming bool) {
	if incoming {
		ofType = ofType[2:]
	}
	ofType[0], ofType[1] = ofType[0]+1, ofType[1]+weight
}
