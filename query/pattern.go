package query

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/cypher"
)

// A probe is the plan of a pattern within an expression, and what its last run found.
type probe struct {
	run      proceed
	constant bool // It reads nothing of the row, so one run serves all.
	ran      bool
	count    int64
	nodes    *roaring.Bitmap
}

type probeKey struct {
	*cypher.Subquery
	free cypher.Slots // the variable whose values are sought, if any
}

// probe runs a subquery, and calls found at each match.
func (r *reader) probe(key probeKey, found func(*probe) error) (*probe, error) {
	p := r.probes[key]
	if p == nil {
		given := key.Outer.Minus(key.free)
		p = &probe{constant: given == cypher.Slots{}}
		p.run = chain(planMatch(r, key.Match, given, !key.Counts), func() error { return found(p) })
		r.probes[key] = p
	}
	if p.ran && p.constant {
		return p, nil
	}
	p.ran, p.count, p.nodes = true, 0, nil
	return p, unlessEnough(p.run())
}

func (r *reader) Count(s *cypher.Subquery) (int64, error) {
	p, err := r.probe(probeKey{Subquery: s}, func(p *probe) error {
		if p.count++; !s.Counts {
			return errEnough
		}
		return nil
	})
	return p.count, err
}

// anchored reports whether a pattern links the subject to one given node, from which all matches can be found at once.
func (f filter) anchored(s *cypher.Subquery) bool {
	if s.Counts || !s.Outer.Has(f.subject) {
		return false
	}
	linked := connected(s.Links, cypher.Slots{}.With(f.subject))
	return slices.ContainsFunc(s.Nodes, func(node cypher.Variable) bool {
		return node.Slot != f.subject.Slot && linked.Has(node) && (s.Outer.Has(node) || slices.ContainsFunc(s.Conditions, func(c cypher.Expr) bool {
			k, ok := asSeek(c, node)
			return ok && !k.many && cypher.Uses(k.value).Within(s.Outer.Minus(cypher.Uses(f.subject)))
		}))
	})
}

// connected returns nodes and all that links lead to from them.
func connected(links []cypher.Link, nodes cypher.Slots) cypher.Slots {
	for before := (cypher.Slots{}); before != nodes; {
		before = nodes
		for _, link := range links {
			if nodes.Has(link.Left) || nodes.Has(link.Right) {
				nodes = nodes.With(link.Left, link.Right)
			}
		}
	}
	return nodes
}

// reach returns the nodes that match an anchored pattern as its subject.
func (f filter) reach(s *cypher.Subquery) (*roaring.Bitmap, error) {
	p, err := f.probe(probeKey{s, cypher.Uses(f.subject)}, func(p *probe) error {
		if p.nodes == nil {
			p.nodes = roaring.New()
		}
		p.nodes.Add(f.node(f.subject))
		return nil
	})
	if p.nodes == nil {
		return roaring.New(), err
	}
	return p.nodes, err
}
