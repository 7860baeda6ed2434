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
	levels []adjacency // one for each hop
	goal   uint32
	near   searchFrom // the goal's surroundings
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
	arcs, err := x.levels[hops].arcsOf(&x.leg, node)
	if x.closes && left == 1 && err == nil {
		arcs = x.levels[hops].towards(x.goal)
	}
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
