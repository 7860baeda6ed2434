package eval

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A moment is the time of an edge or hyperedge, in Unix microseconds.
type moment int64

// timeless is before every cut, so what has no time is always trained on.
const timeless = moment(math.MinInt64)

func momentOf(arc kv.Arc) moment {
	if arc.HasTime() {
		return moment(arc.Time)
	}
	return timeless
}

// An edge is as its source sees it.
type edge struct {
	kv.Arc
	source uint32
	part   part
}

func (e edge) pair() pair { return pairOf(e.source, e.Node) }

// edges is those of a task.
type edges struct {
	list             []edge
	directed         pairSet
	sources, targets roaring.Bitmap

	// What a given split says of the edges of any type: the undirected pairs with one held out, and those to train on.
	held pairSet
	kept map[kv.EdgeID]bool
}

func (st *study) readEdges(ctx context.Context, types []string, splitProperty string) (*edges, error) {
	s := st.snapshot
	if err := refusal.CheckKnown("edge has the type", types, s.Stats().Types); err != nil {
		return nil, err
	}
	e, ordinary := &edges{kept: map[kv.EdgeID]bool{}}, s.NodeSet()
	err := s.Arcs(0, math.MaxUint32-1, kv.Out, nil, func(node uint32, arcs []kv.Arc) error {
		for _, arc := range arcs {
			if arc.Node == node || !ordinary.Contains(node) {
				continue
			}
			found := edge{Arc: arc, source: node}
			if splitProperty != "" {
				props, err := s.EdgeProps(node, arc)
				if err != nil {
					return err
				}
				found.part = partOf(props[splitProperty])
			}
			e.add(found, len(types) == 0 || slices.Contains(types, s.EdgeType(arc)))
		}
		return ctx.Err()
	})
	e.directed, e.held = setOf(e.directed), setOf(e.held)
	return e, err
}

func (e *edges) add(found edge, isAsked bool) {
	if found.part == trainPart {
		e.kept[found.EdgeID(found.source)] = true
	} else if found.part != unmarked {
		e.held = append(e.held, found.pair().undirected())
	}
	if isAsked {
		e.list, e.directed = append(e.list, found), append(e.directed, found.pair())
		e.sources.Add(found.source)
		e.targets.Add(found.Node)
	}
}
