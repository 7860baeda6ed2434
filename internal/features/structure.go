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
	stats, types := s.Snapshot.Stats(), slices.Clone(s.Types)
	if stats.Hyperedges > 0 {
		stats.Types[kv.MemberType] = stats.Hyperedges
	}
	if len(types) == 0 {
		types = slices.Collect(maps.Keys(stats.Types))
	}
	slices.SortFunc(types, func(a, b string) int { return cmp.Or(cmp.Compare(stats.Types[b], stats.Types[a]), cmp.Compare(a, b)) })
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
	const blockNodes = 4096
	width, row := perType*len(types), 0
	for nodes := range slices.Chunk(s.Nodes, blockNodes) {
		counts := make([]float64, len(nodes)*width)
		for t, name := range types {
			err := s.Snapshot.Arcs(nodes[0], nodes[len(nodes)-1], kv.Both, []string{name}, func(node uint32, arcs []kv.Arc) error {
				at, chosen := slices.BinarySearch(nodes, node)
				for i := 0; i < len(arcs) && chosen; i++ {
					if s.Hide != nil && s.Hide(arcs[i].Ends(node)) {
						continue
					}
					pair := counts[at*width+t*perType:]
					if arcs[i].Incoming() {
						pair = pair[2:]
					}
					pair[0], pair[1] = pair[0]+1, pair[1]+arcs[i].Weight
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
