package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// planSearch plans a match that has a SEARCH in three parts: the inputs, for each of which there is one search; the
// search, among the nodes for which the whole match has a row; and those rows.
func planSearch(r *reader, searcher *Searcher, m *cypher.Match, distinct bool) []step {
	node, nodes := m.Search.Node, cypher.Slots{}.With(m.Nodes...)
	apart := nodes.Minus(connected(m.Links, cypher.Uses(node)))
	inputs := apart.Or(cypher.Uses(m.Search.Vector)).Minus(m.Outer)
	given := m.Outer.Or(inputs).With(node)

	var own, joint, late []cypher.Expr
	for _, condition := range m.Conditions {
		switch uses := cypher.Uses(condition); {
		case uses.Has(m.Search.Score):
			late = append(late, condition)
		case !uses.Within(given):
			joint = append(joint, condition)
		case uses.Has(node):
			own = append(own, condition)
		}
	}
	rest := cypher.Match{Nodes: m.Nodes, Links: m.Links, Paths: m.Paths, Conditions: joint, Outer: given}
	if len(joint) > 0 || slices.ContainsFunc(m.Links, touches(node)) {
		own = append(own, &cypher.Subquery{Match: new(rest)})
	}
	rest.Conditions = slices.Concat(joint, late)
	search := &searchStep{selection: newSelection(filter{r, node}, own), searcher: searcher, clause: m.Search}
	return slices.Concat(planInputs(r, m, inputs), []step{search}, planMatch(r, &rest, given.With(m.Search.Score), distinct))
}

func touches(node cypher.Variable) func(cypher.Link) bool {
	return func(link cypher.Link) bool { return link.Left == node || link.Right == node }
}

// planInputs finds each combination of inputs once, by the part of the pattern that lies around them.
func planInputs(r *reader, m *cypher.Match, inputs cypher.Slots) []step {
	links := slices.DeleteFunc(slices.Clone(m.Links), touches(m.Search.Node))
	around := connected(links, inputs)
	part := &cypher.Match{
		Nodes:      slices.DeleteFunc(slices.Clone(m.Nodes), func(node cypher.Variable) bool { return !around.Has(node) && !m.Outer.Has(node) }),
		Links:      slices.DeleteFunc(links, func(link cypher.Link) bool { return !around.Has(link.Left) }),
		Conditions: m.Conditions,
	}
	steps := planMatch(r, part, m.Outer, true)
	if len(part.Links) == 0 {
		return steps
	}
	return []step{inputsStep{r, steps, inputs.Variables()}}
}

// inputsStep finds all inputs before it passes on the first, since what follows overwrites its steps' other variables.
type inputsStep struct {
	*reader
	steps  []step
	inputs []cypher.Variable
}

func (s inputsStep) String() string { return indented("Gather what to search for", s.steps) }

func (s inputsStep) run(next proceed) error {
	var all [][]any
	seen, held := map[string]bool{}, int64(0)
	err := chain(s.steps, func() error {
		values := s.save(nil, s.inputs)
		key := string(cypher.AppendKey(nil, values))
		if seen[key] {
			return nil
		}
		bytes := int64(96 + 32*len(values))
		seen[key], all, held = true, append(all, values), held+bytes
		return s.env.Hold(bytes)
	})()
	for i := 0; i < len(all) && err == nil; i++ {
		s.restore(s.inputs, all[i])
		err = next()
	}
	_ = s.env.Hold(-held) // Giving back cannot go past the limit.
	return err
}

// searchStep finds the nearest nodes of a selection.
type searchStep struct {
	*selection
	searcher *Searcher
	clause   *cypher.Search

	plan    *plan
	holders uint64 // how many nodes have a vector
}

func (s *searchStep) String() string {
	return fmt.Sprintf("Search %s for the %d nearest %v to %s", s.clause.Property, s.clause.Limit, s.clause.Node, cypher.Format("", s.clause.Vector)) + s.describe()
}

func (s *searchStep) run(next proceed) error {
	defer s.env.Release(s.env.Mark())
	matches, err := s.matches()
	if fault, isFault := errors.AsType[*Error](err); isFault {
		return s.clause.At.Place(fault)
	} else if errors.Is(err, kv.ErrInvalid) || errors.Is(err, kv.ErrNoVector) {
		return s.clause.At.Place(cypher.Errorf("%v", err))
	}
	for i := 0; i < len(matches) && err == nil; i++ {
		s.env.Set(s.clause.Node, cypher.Node(matches[i].Node))
		s.env.Set(s.clause.Score, float64(matches[i].Score))
		err = next()
	}
	return err
}

func (s *searchStep) matches() (_ []index.Match, err error) {
	const matchBytes, patience = 64, 16
	if s.plan == nil {
		if err := s.prepare(); err != nil {
			return nil, err
		}
	}
	value, err := s.env.Eval(s.clause.Vector)
	if value == nil || s.clause.Limit == 0 || err != nil {
		return nil, err
	}
	vector, isVector := cypher.AsVector(value)
	if !isVector {
		return nil, cypher.Errorf("SEARCH needs a vector or a list of numbers, not %s", cypher.Describe(value))
	}
	q := index.Query{Vector: vector, K: s.plan.k()}
	if _, err := s.plan.likes(nil, vector); err != nil {
		return nil, err
	}
	if q.Among, err = s.candidates(patience); err != nil || q.Among.IsEmpty() {
		return nil, err
	} else if q.Among.GetCardinality() == s.holders {
		q.Among = nil
	}
	var pass sieve
	if dear := s.dear(); len(dear) > 0 {
		pass = func(nodes *roaring.Bitmap) (*roaring.Bitmap, error) { return s.whereAll(dear, nodes) }
	}
	if err := s.env.Spend(matchBytes * int64(q.K)); err != nil {
		return nil, err
	}
	return s.plan.search(s.ctx, q, pass)
}

func (s *searchStep) prepare() (err error) {
	all := s.snapshot.VectorSet(s.clause.Property)
	s.holders = all.GetCardinality()
	search := Near(nil).In(s.clause.Property).Top(int(max(1, min(s.clause.Limit, int64(s.holders), MaxTop+1))))
	if s.plan, err = s.searcher.newPlan(s.ctx, s.snapshot, search); err == nil {
		s.base, err = s.whereAll(s.fixedCheap, all)
	}
	return err
}
