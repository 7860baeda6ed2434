package embedder

import (
	"cmp"
	"context"
	"strings"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// twoSides puts each vertex on side 0 or 1, so that every edge joins the two, or names an edge for which that fails.
func (j *job) twoSides(ctx context.Context, a linalg.Sparse) ([]uint8, error) {
	sides, seen, byLabels := make([]uint8, a.Rows()), make([]bool, a.Rows()), map[string]uint8{}
	var queue []uint32
	for root := range uint32(a.Rows()) {
		neighbors, _ := a.Row(int(root))
		if seen[root] || len(neighbors) == 0 {
			continue
		}
		var err error
		if sides[root], err = j.sideOf(j.graph.Node(root), j.graph.Node(neighbors[0]), byLabels); cmp.Or(err, ctx.Err()) != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		seen[root], queue = true, append(queue[:0], root)
		for i := 0; i < len(queue); i++ {
			vertex := queue[i]
			neighbors, _ := a.Row(int(vertex))
			for _, neighbor := range neighbors {
				if !seen[neighbor] {
					seen[neighbor], sides[neighbor], queue = true, 1-sides[vertex], append(queue, neighbor)
				} else if sides[neighbor] == sides[vertex] {
					return nil, withinASide(j.snapshot, j.graph.Node(vertex), j.graph.Node(neighbor))
				}
			}
		}
	}
	return sides, nil
}

// sideOf orients a component, given one of its edges. Nodes go where their labels have gone before, and otherwise the
// edge's source goes on side 0.
func (j *job) sideOf(node, neighbor uint32, byLabels map[string]uint8) (side uint8, err error) {
	ownLabels, ownErr := j.snapshot.Labels(node)
	otherLabels, otherErr := j.snapshot.Labels(neighbor)
	if err := cmp.Or(ownErr, otherErr); err != nil {
		return 0, err
	}
	own, other := strings.Join(ownLabels, "\xff"), strings.Join(otherLabels, "\xff")
	if side, known := byLabels[own]; known && own != other {
		return side, nil
	} else if side, known := byLabels[other]; known && own != other {
		return 1 - side, nil
	}
	targets, err := j.snapshot.NeighborSet(node, kv.Out, j.selection.Types...)
	if err == nil && !targets.Contains(neighbor) {
		side = 1
	}
	if own != other {
		byLabels[own], byLabels[other] = side, 1-side
	}
	return side, err
}

func withinASide(s *kv.Snapshot, a, b uint32) error {
	first, firstErr := s.ID(a)
	second, secondErr := s.ID(b)
	return cmp.Or(firstErr, secondErr, refusal.Errorf("the graph does not have two sides: %q and %q are linked, yet would be on the same one. "+
		"Choose the edge types or labels that join two sides, give each side an id space if they share ids, or use another method", first, second))
}
