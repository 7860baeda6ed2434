package walkers

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// PerType keeps each walk to the edges of one type, which it follows by weight. A vertex starts walks for each type
// of which it has an edge to follow.
type PerType struct{}

// MaxTypes is how many edge types [PerType] can walk at once.
const MaxTypes = 1024

func (PerType) check() error       { return nil }
func (PerType) move(c *crew) error { return ByWeight{}.move(c) }

func (PerType) derive(ctx context.Context, g *Graph) (*Graph, error) {
	layers, err := g.Layers(ctx)
	return layers.Graph, err
}

// Layers is a graph taken apart by edge type. Its vertices are, for each node, first one without edges that stands for
// the node as a whole, and then one for each type of which the node has an edge. [Graph.Vertex] gives the first.
type Layers struct {
	*Graph
	// Types names the layers, in alphabetical order.
	Types []string
}

// Layers reads the graph's layers, which share its memory. They are valid until it is closed, or walked by another
// rule that reads the snapshot. Their plain walks are those of [PerType].
func (g *Graph) Layers(ctx context.Context) (Layers, error) {
	types := slices.DeleteFunc(slices.Sorted(maps.Keys(g.snapshot.Stats().StoredTypes())), func(typ string) bool { return !g.selection.hasType(typ) })
	if len(types) > MaxTypes {
		return Layers{}, refusal.Errorf("there are %d edge types; choose at most %d", len(types), MaxTypes)
	}
	const name = "layers"
	if g.name == name {
		return Layers{g, types}, nil
	}
	layered, err := g.derive(ctx, name, func() (shape, error) {
		l := &lanes{list: []lane{{typ: noType}}}
		for i, typ := range types {
			l.list = append(l.list, lane{l.typeNumber(typ), uint16(i + 1)})
		}
		holders, err := g.holders(ctx, l)
		if err != nil {
			return shape{}, err
		}
		return shape{lanes: l}, l.fill(g.members.count, func(lane int, visit func(uint32)) { g.members.each(holders[lane], visit) })
	})
	return Layers{layered, types}, err
}

// holders returns all the selected nodes, and then for each of the lanes' types those that have an edge of it.
func (g *Graph) holders(ctx context.Context, l *lanes) ([]*roaring.Bitmap, error) {
	holders := []*roaring.Bitmap{g.members.set()}
	for range l.types {
		holders = append(holders, roaring.New())
	}
	return holders, g.snapshot.Arcs(0, noVertex-1, kv.Both, g.selection.Types, func(node uint32, arcs []kv.Arc) error {
		holders[l.types[g.snapshot.EdgeType(arcs[0])]].Add(node)
		return ctx.Err()
	})
}

// Layer returns the place in Types of a vertex's layer, or −1 if the vertex stands for a whole node.
func (l Layers) Layer(vertex uint32) int { return int(l.lanes.of[vertex]) - 1 }

// Whole returns the vertex that stands for the whole node of a vertex.
func (l Layers) Whole(vertex uint32) uint32 { return l.lanes.firsts[l.lanes.owners[vertex]] }
