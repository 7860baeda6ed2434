package query

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// countStep is a whole query that only counts the edges between labels, without making a row of each.
type countStep struct {
	*reader
	link     cypher.Link // from Left to Right
	from, to []string    // labels
	results  []cypher.Aggregate
}

// asCount takes a first clause, and the one after it.
func asCount(r *reader, first, second cypher.Clause) (countStep, bool) {
	m, _ := first.(*cypher.Match)
	p, _ := second.(*cypher.Projection)
	if m == nil || p == nil || m.Optional || m.Search != nil || len(m.Links) != 1 || len(m.Nodes) != 2 || len(p.Keys) > 0 || r.snapshot.HidesEdges() {
		return countStep{}, false
	}
	s := countStep{reader: r, link: m.Links[0], results: p.Aggregates}
	if s.link.Direction == kv.In {
		s.link = leg{Link: s.link}.turned().Link
	}
	for _, condition := range m.Conditions {
		switch test, _ := condition.(cypher.HasLabel); {
		case isVariable(test.Of, s.link.Left):
			s.from = append(s.from, test.Label)
		case isVariable(test.Of, s.link.Right):
			s.to = append(s.to, test.Label)
		default:
			return s, false
		}
	}
	countsOther := func(a cypher.Aggregate) bool {
		constant, _ := a.Operand.(cypher.Literal)
		_, isBound := a.Operand.(cypher.Variable)
		return a.Op != "count" || a.Distinct || constant.Value == nil && !isBound
	}
	plain := s.link.Direction == kv.Out && !s.link.IsList && s.link.Left != s.link.Right
	return s, plain && len(s.results) > 0 && !slices.ContainsFunc(s.results, countsOther)
}

func (s countStep) String() string { return "Count the edges " + s.link.String() }

func (s countStep) run(next proceed) error {
	count, err := s.count()
	if err != nil {
		return err
	}
	for _, result := range s.results {
		s.env.Set(result.Variable, count)
	}
	return next()
}

// count reads the edges of the fewest nodes: the sources, the targets, or those that are not both, whose edges it takes
// from the stored total.
func (s countStep) count() (int64, error) {
	all := s.everyNode()
	labelled := func(labels []string) *roaring.Bitmap {
		nodes := all.Clone()
		for _, label := range labels {
			nodes.And(s.withLabel(label))
		}
		return nodes
	}
	from, to := labelled(s.from), labelled(s.to)
	notFrom, notTo := roaring.AndNot(all, from), roaring.AndNot(all, to)
	total, known := s.storedTotal()
	switch {
	case known && notFrom.GetCardinality()+notTo.GetCardinality() < min(from.GetCardinality(), to.GetCardinality()):
		fromOthers, err := s.countArcs(notFrom, kv.Out, all)
		toOthers, otherErr := s.countArcs(notTo, kv.In, from)
		return total - fromOthers - toOthers, cmp.Or(err, otherErr)
	case to.GetCardinality() < from.GetCardinality():
		return s.countArcs(to, kv.In, from)
	}
	return s.countArcs(from, kv.Out, to)
}

// storedTotal is not known if it would include the members of hyperedges, which the stats leave out.
func (s countStep) storedTotal() (total int64, known bool) {
	stats := s.snapshot.Stats()
	for name, count := range stats.Types {
		if len(s.link.Types) == 0 || slices.Contains(s.link.Types, name) {
			total += count
		}
	}
	return total, stats.Hyperedges == 0 || len(s.link.Types) > 0 && !slices.Contains(s.link.Types, kv.MemberType)
}

// countArcs counts the arcs of owners that lead to one of ends. It reads each stretch of close owners in one go.
func (s countStep) countArcs(owners *roaring.Bitmap, direction kv.Direction, ends *roaring.Bitmap) (count int64, err error) {
	const smallGap = 16
	isEnd := append(ends.ToDense(), 0)
	for nodes := owners.Iterator(); nodes.HasNext() && err == nil; {
		first := nodes.Next()
		last := first
		for nodes.HasNext() && nodes.PeekNext()-last <= smallGap {
			last = nodes.Next()
		}
		err = s.snapshot.Arcs(first, last, direction, s.link.Types, func(owner uint32, arcs []kv.Arc) error {
			if owners.Contains(owner) {
				for _, arc := range arcs {
					count += int64(isEnd[min(int(arc.Node/64), len(isEnd)-1)] >> (arc.Node % 64) & 1)
				}
			}
			return s.ctx.Err()
		})
	}
	return count, err
}
