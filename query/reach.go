package query

import (
	"cmp"

	"github.com/cairn/cairn/internal/cypher"
)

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
