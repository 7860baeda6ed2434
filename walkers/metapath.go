package walkers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Metapaths keeps each walk to one repeating pattern of labels (Dong et al. 2017), such as "Author-Paper-Author". An
// edge type can stand between two labels: "User-[BOUGHT]-Item-[SAW]-User". A pattern that does not end on its first
// label is followed there and back. A name that holds a hyphen goes in backticks.
//
// For each pattern, walks start at the nodes of its first label, and choose by weight among the edges that fit.
type Metapaths []string

// hops returns those of all patterns, and the number of the hop that follows each.
func (m Metapaths) hops() (hops []hop, next []int, err error) {
	for _, text := range m {
		own, err := parsePattern(text)
		if err != nil {
			return nil, nil, err
		}
		for i := range own {
			next = append(next, len(hops)+(i+1)%len(own))
		}
		hops = append(hops, own...)
	}
	if len(hops) == 0 || len(hops) > maxHops {
		return nil, nil, refusal.Errorf("metapaths must have from 1 to %d steps in all, not %d", maxHops, len(hops))
	}
	return hops, next, nil
}

// Labels returns the labels of valid patterns, each once and in the order of their appearance.
func (m Metapaths) Labels() (labels []string) {
	hops, _, _ := m.hops()
	for _, h := range hops {
		if !slices.Contains(labels, h.from) {
			labels = append(labels, h.from)
		}
	}
	return labels
}

// Joiner returns the test of whether valid patterns step, in either direction, along an edge of a type between nodes
// of some labels.
func (m Metapaths) Joiner() func(labels []string, edgeType string, others []string) bool {
	hops, _, _ := m.hops()
	return func(labels []string, edgeType string, others []string) bool {
		return slices.ContainsFunc(hops, func(h hop) bool {
			leads := func(from, to []string) bool { return slices.Contains(from, h.from) && slices.Contains(to, h.to) }
			return (h.typ == "" || h.typ == edgeType) && (leads(labels, others) || leads(others, labels))
		})
	}
}

func (m Metapaths) check() error {
	_, _, err := m.hops()
	return err
}

func (Metapaths) move(c *crew) error { return ByWeight{}.move(c) }

// derive makes a lane of each hop.
func (m Metapaths) derive(ctx context.Context, g *Graph) (*Graph, error) {
	split, err := g.derive(ctx, fmt.Sprintf("metapaths %q", m), func() (shape, error) { return m.shape(g) })
	if err != nil {
		return nil, err
	}
	hops, _, _ := m.hops()
	passable := make([]bool, len(hops))
	for vertex, lane := range split.lanes.of {
		passable[lane] = passable[lane] || split.degrees[vertex] > 0
	}
	at := slices.Index(passable, false)
	if at < 0 {
		return split, nil
	}
	pairs, err := g.labelPairs(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pair := range pairs {
		names = append(names, pair.String())
	}
	return nil, refusal.Errorf("no selected edge can take the step %v of the metapath; the label pairs that exist are: %.2000s",
		hops[at], cmp.Or(strings.Join(names, ", "), "none, since no edge joins nodes with labels"))
}

func (m Metapaths) shape(g *Graph) (shape, error) {
	hops, next, err := m.hops()
	if err != nil {
		return shape{}, err
	}
	l := &lanes{}
	for i, h := range hops {
		l.list = append(l.list, lane{l.typeNumber(h.typ), uint16(next[i])})
	}
	return shape{lanes: l}, l.fill(g.members.count, func(lane int, visit func(uint32)) {
		g.members.each(g.snapshot.NodeSet(hops[lane].from), visit)
	})
}

// starts reports whether a lane is the first of its pattern, to which only the last leads.
func (l *lanes) starts(lane uint16) bool { return lane == 0 || l.list[lane-1].next != lane }

// Along reads the graph again, with the same vertices but only the edges that the patterns can follow. The result
// shares the graph's memory, and is valid until that is closed, or walked by a rule that reads the snapshot.
func (g *Graph) Along(ctx context.Context, patterns Metapaths) (*Graph, error) {
	return g.derive(ctx, fmt.Sprintf("along %q", patterns), func() (shape, error) {
		s, err := patterns.shape(g)
		if err == nil {
			s.lanes.joined = true
		}
		return s, err
	})
}

// ShortMetapaths returns a pattern A-B-A for each two labels A and B that an edge joins, or A-A if they are the same.
func (g *Graph) ShortMetapaths(ctx context.Context) (patterns Metapaths, err error) {
	pairs, err := g.labelPairs(ctx)
	for _, pair := range pairs {
		pair.typ = ""
		returns := slices.ContainsFunc(pairs, func(h hop) bool { return h.from == pair.to && h.to == pair.from })
		if (returns || !g.Directed()) && !slices.Contains(patterns, hop{from: pair.to, to: pair.from}.String()) && !slices.Contains(patterns, pair.String()) {
			patterns = append(patterns, pair.String())
		}
	}
	return patterns, err
}

// labelPairs lists the hops that the selected edges can take, each in the direction in which it is followed, or else
// stored.
func (g *Graph) labelPairs(ctx context.Context) ([]hop, error) {
	labels := slices.Sorted(maps.Keys(g.snapshot.Stats().Labels))
	labels = append(labels, kv.HyperedgeLabel)
	own := &lanes{list: make([]lane, len(labels))} // Only to look up the labels of a member.
	if err := own.fill(g.members.count, func(lane int, visit func(uint32)) { g.members.each(g.snapshot.NodeSet(labels[lane]), visit) }); err != nil {
		return nil, err
	}
	type link struct {
		from, to uint16
		typ      string
	}
	found, last := map[link]bool{}, link{}
	err := g.snapshot.Arcs(0, noVertex-1, max(g.selection.Direction, kv.Out), g.selection.Types, func(node uint32, arcs []kv.Arc) error {
		owner, selected := g.members.of(node)
		for i := 0; i < len(arcs) && selected; i++ {
			target, selected := g.members.of(arcs[i].Node)
			if !selected {
				continue
			}
			for _, from := range own.lanesOf(owner) {
				for _, to := range own.lanesOf(target) {
					if l := (link{from, to, g.snapshot.EdgeType(arcs[i])}); l != last {
						found[l], last = true, l
					}
				}
			}
		}
		return ctx.Err()
	})
	var pairs []hop
	for l := range found {
		pairs = append(pairs, hop{labels[l.from], l.typ, labels[l.to]})
	}
	slices.SortFunc(pairs, func(a, b hop) int { return strings.Compare(a.String(), b.String()) })
	return pairs, err
}
