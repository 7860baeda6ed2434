package query

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// seekStep finds the nodes that a condition names: n.id = …, n.id IN …, n = … or n IN ….
type seekStep struct {
	*reader
	target     cypher.Variable
	condition  cypher.Operation
	value      cypher.Expr
	byID, many bool
}

func asSeek(condition cypher.Expr, node cypher.Variable) (seekStep, bool) {
	operation, _ := condition.(cypher.Operation)
	s := seekStep{target: node, condition: operation, many: operation.Op == cypher.In}
	for i, operand := range operation.Operands {
		p, _ := operand.(cypher.Property)
		s.byID = p.Key == idProperty && isVariable(p.Of, node)
		if (s.byID || isVariable(operand, node)) && (operation.Op == cypher.Equal || s.many && i == 0) {
			s.value = operation.Operands[1-i]
			return s, true
		}
	}
	return s, false
}

func (s seekStep) String() string { return "Look up " + cypher.Format("", s.condition) }

func (s seekStep) run(next proceed) error {
	defer s.env.Release(s.env.Mark())
	value, err := s.env.Eval(s.value)
	if value == nil || err != nil {
		return err
	}
	if s.many {
		nodes, err := s.listed(value)
		if err != nil {
			return err
		}
		return s.scan(s.target, nodes, next)
	}
	if id, isText := value.(string); isText && s.byID {
		node, err := s.snapshot.Number(id)
		if errors.Is(err, kv.ErrNoNode) {
			return nil
		} else if err != nil {
			return err
		}
		value = cypher.Node(node)
	} else if _, isNode := value.(cypher.Node); !isNode || s.byID {
		return nil
	}
	s.env.Set(s.target, value)
	return next()
}

func (s seekStep) listed(list any) (*roaring.Bitmap, error) {
	items, isList := cypher.AsList(list)
	if !isList {
		return nil, s.condition.At.Place(cypher.Errorf("IN needs a list, not %s", cypher.Describe(list)))
	} else if s.byID {
		return s.withIDs(items)
	}
	nodes := roaring.New()
	for _, item := range items {
		if node, ok := item.(cypher.Node); ok {
			nodes.Add(uint32(node))
		}
	}
	return nodes, nil
}

// A selection is the conditions on one node, sorted by what they cost. Those that read nothing else of the row are
// fixed, and their answer is kept.
type selection struct {
	filter
	fixedCheap, fixedDear []cypher.Expr
	cheapInRow, dearInRow []cypher.Expr

	base *roaring.Bitmap // the nodes that the fixed conditions have left so far
	runs int
}

func newSelection(f filter, conditions []cypher.Expr) *selection {
	s := &selection{filter: f}
	for _, condition := range conditions {
		cheap, dear := &s.cheapInRow, &s.dearInRow
		if cypher.Uses(condition).Within(cypher.Uses(f.subject)) {
			cheap, dear = &s.fixedCheap, &s.fixedDear
		}
		if f.cheap(condition) {
			*cheap = append(*cheap, condition)
		} else {
			*dear = append(*dear, condition)
		}
	}
	return s
}

func (s *selection) describe() (text string) {
	if cheap := slices.Concat(s.fixedCheap, s.cheapInRow); len(cheap) > 0 {
		text = " by bitmap: " + cypher.Format(" AND ", cheap...)
	}
	if dear := s.dear(); len(dear) > 0 {
		text += "\n  testing each: " + cypher.Format(" AND ", dear...)
	}
	return text
}

// dear returns the conditions that are left to try on each candidate.
func (s *selection) dear() []cypher.Expr { return slices.Concat(s.fixedDear, s.dearInRow) }

// candidates returns the nodes that pass the cheap conditions in this row. After it has been asked the given number of
// times, it pays to try the fixed dear ones on all nodes, once.
func (s *selection) candidates(patience int) (_ *roaring.Bitmap, err error) {
	if s.base == nil {
		if s.base, err = s.whereAll(s.fixedCheap, s.start()); err != nil {
			return nil, err
		}
	}
	if s.runs++; s.runs > patience && len(s.cheapInRow) == 0 {
		if s.base, err = s.whereAll(s.fixedDear, s.base); err != nil {
			return nil, err
		}
		s.fixedDear = nil
	}
	return s.whereAll(s.cheapInRow, s.base)
}

func (s *selection) start() *roaring.Bitmap {
	for _, condition := range s.fixedCheap {
		if test, ok := condition.(cypher.HasLabel); ok {
			return s.withLabel(test.Label)
		}
	}
	return s.everyNode()
}

// scanStep finds the nodes that pass conditions.
type scanStep struct {
	*selection
	// If a dear condition is own = other, where own reads only the node and other only the row, a scan that is run
	// again and again hashes the nodes by own.
	own, other cypher.Expr
	table      map[string][]uint32
}

func newScan(f filter, conditions []cypher.Expr) *scanStep {
	s, subject := &scanStep{selection: newSelection(f, conditions)}, cypher.Uses(f.subject)
	for _, condition := range s.dearInRow {
		if equal, _ := condition.(cypher.Operation); equal.Op == cypher.Equal && len(s.cheapInRow) == 0 {
			for i, own := range equal.Operands {
				if other := equal.Operands[1-i]; cypher.Uses(own) == subject && !cypher.Uses(other).Has(f.subject) {
					s.own, s.other = own, other
					return s
				}
			}
		}
	}
	return s
}

func (s *scanStep) String() string {
	if s.own != nil {
		return "Hash " + s.subject.String() + " on " + cypher.Format("", s.own) + s.describe()
	}
	return "Scan " + s.subject.String() + s.describe()
}

func (s *scanStep) run(next proceed) error {
	nodes, err := s.candidates(1)
	if err == nil && s.own != nil && s.runs > 1 {
		nodes, err = s.lookUp(nodes)
	}
	if err != nil {
		return err
	}
	check := checkStep{s.reader, s.dear()}
	return s.scan(s.subject, nodes, func() error { return check.run(next) })
}

// lookUp returns those of nodes whose own value may be equal to the row's. nodes is always the same set.
func (s *scanStep) lookUp(nodes *roaring.Bitmap) (*roaring.Bitmap, error) {
	const entryBytes = 96
	var key []byte
	if s.table == nil {
		s.table = map[string][]uint32{}
		err := s.scan(s.subject, nodes, func() error {
			defer s.env.Release(s.env.Mark())
			value, err := s.env.Eval(s.own)
			if value == nil || err != nil {
				return err
			}
			key = cypher.AppendKey(key[:0], value)
			text := string(key)
			if s.table[text] = append(s.table[text], s.node(s.subject)); len(s.table[text]) == 1 {
				return s.env.Hold(entryBytes + int64(len(key)))
			}
			return s.env.Hold(8)
		})
		if err != nil {
			return nil, err
		}
	}
	defer s.env.Release(s.env.Mark())
	value, err := s.env.Eval(s.other)
	return roaring.BitmapOf(s.table[string(cypher.AppendKey(key[:0], value))]...), err
}
