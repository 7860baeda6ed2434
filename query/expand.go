package query

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A leg is a link of a pattern, followed from one of its ends.
type leg struct {
	*reader
	cypher.Link      // with that end on the left
	backwards   bool // The pattern has it on the right.
	closes      bool // The other end is known too.
}

var opposite = [...]kv.Direction{kv.Both: kv.Both, kv.Out: kv.In, kv.In: kv.Out}

func (l leg) turned() leg {
	l.Left, l.Right, l.Direction, l.backwards = l.Right, l.Left, opposite[l.Direction], !l.backwards
	return l
}

// expandStep finds every path along a leg.
type expandStep struct {
	leg
	tests []*cypher.Loop // of each edge
	used  *[]kv.EdgeID   // the edges that the steps of this match are on

	trail  []cypher.Edge
	levels [cypher.MaxHops]adjacency
	goal   uint32
	near   searchFrom // the goal's surroundings
}

// An adjacency is the arcs of the node that a step last left from.
type adjacency struct {
	node         uint32
	arcs         []kv.Arc
	read, sorted bool
}

func (x *expandStep) String() string {
	text := "Expand " + x.Link.String()
	if x.closes {
		text = "Connect " + x.Link.String()
	}
	for _, test := range x.tests {
		text += "\n  testing each edge: " + cypher.Format("", test.Where)
	}
	return text
}

func (x *expandStep) run(next proceed) error {
	if x.closes {
		x.goal = x.node(x.Right)
	}
	if x.closes && x.MaxHops > 1 { // Meeting in the middle takes the square root of the work.
		if err := x.near.grow(x.turned(), x.goal, x.MaxHops/2); err != nil {
			return err
		}
	}
	return x.walk(x.node(x.Left), next)
}

func (x *expandStep) walk(node uint32, next proceed) error {
	hops := len(x.trail)
	if hops >= x.MinHops && (!x.closes || node == x.goal) {
		if err := x.arrive(node, next); err != nil {
			return err
		}
	}
	left := x.MaxHops - hops
	if left == 0 || x.closes && left <= x.MaxHops/2 && !x.near.within(node, left) {
		return nil
	}
	arcs, err := x.arcsOf(&x.levels[hops], node, x.closes && left == 1)
	for i := 0; i < len(arcs) && err == nil; i++ {
		if !x.closes || left > 1 || arcs[i].Node == x.goal {
			err = x.take(cypher.Edge{Owner: node, Arc: arcs[i]}, next)
		}
	}
	return cmp.Or(err, x.ctx.Err())
}

func (x *expandStep) take(edge cypher.Edge, next proceed) error {
	id := edge.ID()
	if slices.Contains(*x.used, id) {
		return nil
	}
	for _, test := range x.tests {
		x.env.Set(test.Item, edge)
		if holds, err := x.env.Holds(test.Where); !holds {
			return err
		}
	}
	x.trail, *x.used = append(x.trail, edge), append(*x.used, id)
	err := x.walk(edge.Arc.Node, next)
	x.trail, *x.used = x.trail[:len(x.trail)-1], (*x.used)[:len(*x.used)-1]
	return err
}

func (x *expandStep) arrive(node uint32, next proceed) error {
	if !x.closes {
		x.env.Set(x.Right, cypher.Node(node))
	}
	if x.Read && !x.IsList {
		x.env.Set(x.Variable, x.trail[0])
	} else if x.Read {
		edges := make([]any, len(x.trail))
		for i, edge := range x.trail {
			edges[i] = edge
		}
		if x.backwards {
			slices.Reverse(edges)
		}
		x.env.Set(x.Variable, edges)
	}
	return next()
}

// arcsOf returns the arcs of a node. With toGoal, it may leave out those that lead elsewhere.
func (x *expandStep) arcsOf(a *adjacency, node uint32, toGoal bool) ([]kv.Arc, error) {
	const arcBytes, few = 32, 32
	if !a.read || a.node != node {
		room := cap(a.arcs)
		*a = adjacency{node: node, arcs: a.arcs[:0], read: true}
		err := x.snapshot.Arcs(node, node, x.Direction, x.Types, func(_ uint32, arcs []kv.Arc) error {
			for _, arc := range arcs {
				if x.Direction != kv.Both || arc.Node != node || !arc.Incoming() { // A self-loop comes twice.
					a.arcs = append(a.arcs, arc)
				}
			}
			return nil
		})
		return a.arcs, cmp.Or(err, x.env.Hold(arcBytes*int64(cap(a.arcs)-room)))
	}
	if !toGoal || len(a.arcs) <= few {
		return a.arcs, nil
	}
	if !a.sorted {
		slices.SortStableFunc(a.arcs, func(a, b kv.Arc) int { return cmp.Compare(a.Node, b.Node) })
		a.sorted = true
	}
	find := func(node uint32) int {
		at, _ := slices.BinarySearchFunc(a.arcs, node, func(arc kv.Arc, node uint32) int { return cmp.Compare(arc.Node, node) })
		return at
	}
	return a.arcs[find(x.goal):find(x.goal+1)], nil
}

// A searchFrom is a breadth-first search that goes on where it stopped, if it is asked about the same start again.
type searchFrom struct {
	*expansion
	held int64
}

func (s *searchFrom) grow(l leg, start uint32, depth int) error {
	const visitBytes = 40
	if s.expansion == nil || s.start != start {
		s.expansion = newExpansion(l.snapshot, l.Direction, l.Types, start)
	}
	for s.depth < depth {
		err, before := s.expansion.grow(l.ctx, 1), s.held
		s.held = visitBytes * int64(len(s.visits))
		if err := cmp.Or(err, l.env.Hold(s.held-before)); err != nil {
			return err
		}
	}
	return nil
}

func (s *searchFrom) within(node uint32, hops int) bool {
	v, visited := s.visits[node]
	return visited && int(v.depth) <= hops
}

// reachStep finds each end of the paths along a leg once, where neither their number nor their edges matter. The paths
// may be as short as one hop.
type reachStep struct {
	leg
	search searchFrom
}

func (s *reachStep) String() string { return "Reach " + s.Link.String() + " breadth first" }

func (s *reachStep) run(next proceed) error {
	start := s.node(s.Left)
	if !s.closes {
		s.search.expansion = nil
	}
	for depth := 0; depth <= s.MaxHops; depth++ {
		if err := s.search.grow(s.leg, start, depth); err != nil {
			return err
		}
		if s.closes && s.reached(start, s.node(s.Right)) {
			return next()
		}
		for i := 0; !s.closes && depth > 0 && i < len(s.search.frontier); i++ {
			s.env.Set(s.Right, cypher.Node(s.search.frontier[i]))
			if err := next(); err != nil {
				return err
			}
		}
	}
	if s.closes || !s.reached(start, start) {
		return nil
	}
	s.env.Set(s.Right, cypher.Node(start))
	return next()
}

// reached knows that a path may not use an edge twice, so the start counts only if it lies on a short enough cycle.
func (s *reachStep) reached(start, node uint32) bool {
	if node == start {
		return s.MinHops == 0 || s.search.shortestCycle <= s.MaxHops
	}
	return s.search.within(node, s.MaxHops)
}

// connectStep follows a leg whose ends are both known, from the one that stays the same from row to row, and so has
// been read already.
type connectStep struct {
	leg
	forth, back         step
	lastLeft, lastRight uint32
}

func (s *connectStep) String() string { return s.forth.String() }

func (s *connectStep) run(next proceed) error {
	left, right, chosen := s.node(s.Left), s.node(s.Right), s.forth
	if left != s.lastLeft && right == s.lastRight {
		chosen = s.back
	}
	s.lastLeft, s.lastRight = left, right
	return chosen.run(next)
}
