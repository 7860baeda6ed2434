package walkers

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/cairn/cairn/kv"
)

// A reader decodes blocks from the snapshot, into buffers that belong to one goroutine.
//
// It works in members, which are the selected nodes numbered from zero. They are the graph's vertices, unless that
// has [lanes].
type reader struct {
	graph     *Graph
	sawWeight bool // in a property
	hasHub    bool // It holds the graph's hub lock.

	sides   [2]side // outgoing and incoming
	picked  [2][]entry
	moments []moment
	block   block
	degrees []uint32
}

// An entry is a neighbour in the high half and a weight's bits in the low, so that entries sort as numbers.
type entry uint64

func entryOf(target uint32, weight float32) entry {
	return entry(target)<<32 | entry(math.Float32bits(weight))
}
func (e entry) target() uint32  { return uint32(e >> 32) }
func (e entry) weight() float32 { return math.Float32frombits(uint32(e)) }

// A side is the edges of consecutive members in one direction.
type side struct {
	counts  []uint32 // by member
	entries []entry
	times   []float64 // only for a timed graph
	types   []uint16  // only for a graph with lanes
}

// take returns the edges of the next member.
func (s *side) take() (own side) {
	count := int(s.counts[0])
	s.counts = s.counts[1:]
	own.entries, s.entries = s.entries[:count], s.entries[count:]
	if len(s.times) > 0 {
		own.times, s.times = s.times[:count], s.times[count:]
	}
	if len(s.types) > 0 {
		own.types, s.types = s.types[:count], s.types[count:]
	}
	return own
}

// read fills r.block and r.degrees for the members from first on, and returns where it stopped: at end, or sooner if
// that takes more than limit edges in a direction. One member is always read whole. Call done after using the block.
func (r *reader) read(first, end uint32, limit int) (stop uint32, err error) {
	for i, direction := range []kv.Direction{kv.Out, kv.In} {
		s := &r.sides[i]
		*s = side{append(s.counts[:0], make([]uint32, end-first)...), s.entries[:0], s.times[:0], s.types[:0]}
		if chosen := r.graph.selection.Direction; chosen == kv.Both || chosen == direction {
			if end, err = r.scan(s, direction, first, end, limit); err != nil {
				return 0, err
			}
		}
	}
	r.block, r.degrees = block{r.block.targets[:0], r.block.times[:0], r.block.weights[:0]}, r.degrees[:0]
	out, in := r.sides[0], r.sides[1]
	for member := first; member < end; member++ {
		switch outs, ins := out.take(), in.take(); {
		case r.graph.clock != "":
			r.addByTime(outs, ins)
		case r.graph.lanes != nil:
			r.graph.lanes.add(r, member, outs, ins)
		default:
			r.addDistinct(outs.entries, ins.entries)
		}
	}
	return end, nil
}

// done drops the buffers if a hub has swollen them.
func (r *reader) done() {
	if r.hasHub {
		*r = reader{graph: r.graph, sawWeight: r.sawWeight}
		r.graph.hubs.Unlock()
	}
}

var errFull = errors.New("the block is full")

func (r *reader) scan(s *side, direction kv.Direction, first, end uint32, limit int) (stop uint32, err error) {
	g := r.graph
	err = g.snapshot.Arcs(g.members.node(first), g.members.node(end-1), direction, g.selection.Types, func(node uint32, arcs []kv.Arc) error {
		owner, selected := g.members.of(node)
		if !selected {
			return nil
		}
		if len(s.entries) > limit {
			if owner > first {
				end = owner
				return errFull
			}
			if len(s.entries) > 2*limit && !r.hasHub { // One goroutine at a time may go far beyond its share.
				g.hubs.Lock()
				r.hasHub = true
			}
		}
		before := len(s.entries)
		err := r.keep(s, node, arcs)
		s.counts[owner-first] += uint32(len(s.entries) - before)
		return err
	})
	if errors.Is(err, errFull) {
		err = nil
	}
	return end, err
}

// keep appends those of a node's arcs that are selected.
func (r *reader) keep(s *side, node uint32, arcs []kv.Arc) (err error) {
	g, entries := r.graph, s.entries
	// A self-loop is one edge, not two.
	skipLoops, ownWeights := g.selection.Direction == kv.Both && arcs[0].Incoming(), !g.selection.readsProperty()
	for i := range arcs {
		target, selected := g.members.of(arcs[i].Node)
		if !selected || skipLoops && arcs[i].Node == node {
			continue
		}
		weight := float32(1)
		if arcs[i].Weight != 1 || !ownWeights {
			if weight, err = r.weigh(node, arcs[i]); err != nil {
				return err
			} else if weight == 0 {
				continue
			}
		}
		if g.clock != "" {
			time, has, err := r.timeOf(node, arcs[i])
			if err != nil {
				return err
			} else if !has {
				continue
			}
			s.times = append(s.times, time)
		}
		entries = append(entries, entryOf(target, weight))
	}
	if g.lanes != nil {
		typ := g.lanes.types[g.snapshot.EdgeType(arcs[0])]
		for range len(entries) - len(s.entries) {
			s.types = append(s.types, typ)
		}
	}
	s.entries = entries
	return nil
}

// addDistinct adds a vertex to the block, with the weights of parallel edges summed. Each list is in order already
// unless it has edges of several types.
func (r *reader) addDistinct(a, b []entry) {
	for _, list := range [][]entry{a, b} {
		if !slices.IsSorted(list) {
			slices.Sort(list)
		}
	}
	targets, weights := slices.Grow(r.block.targets, len(a)+len(b)), slices.Grow(r.block.weights, len(a)+len(b))
	last, sum := uint32(noVertex), 0.0
	for len(a)+len(b) > 0 {
		var e entry
		if len(b) == 0 || len(a) > 0 && a[0] <= b[0] {
			e, a = a[0], a[1:]
		} else {
			e, b = b[0], b[1:]
		}
		if e.target() == last {
			sum += float64(e.weight())
			weights[len(weights)-1] = float32(sum)
		} else {
			last, sum = e.target(), float64(e.weight())
			targets, weights = append(targets, last), append(weights, e.weight())
		}
	}
	r.degrees = append(r.degrees, uint32(len(targets)-len(r.block.targets)))
	r.block.targets, r.block.weights = targets, weights
}

// A moment is an entry with its time.
type moment struct {
	time float64
	entry
}

// addByTime adds a vertex to the block, with an arc for each edge.
func (r *reader) addByTime(sides ...side) {
	r.moments = r.moments[:0]
	for _, s := range sides {
		for i, e := range s.entries {
			r.moments = append(r.moments, moment{s.times[i], e})
		}
	}
	slices.SortFunc(r.moments, func(a, b moment) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.entry, b.entry)) })
	b := &r.block
	for _, m := range r.moments {
		b.targets, b.times, b.weights = append(b.targets, m.target()), append(b.times, m.time), append(b.weights, m.weight())
	}
	r.degrees = append(r.degrees, uint32(len(r.moments)))
}
