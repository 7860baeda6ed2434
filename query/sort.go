package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/cypher"
)

// sortStage is ORDER BY. Ties keep their order. Under a LIMIT, it holds only about twice the rows that are wanted.
type sortStage struct {
	*reader
	order  []cypher.SortKey
	kept   []cypher.Variable
	wanted int

	rows []sortedRow
	seen int
	cut  bool // The first wanted rows are in order, and any that is not before the last of them is too late.
}

type sortedRow struct {
	values []any // the keys, and then the kept variables
	number int
	bytes  int64
}

const allRows = math.MaxInt32 / 2

func newSort(r *reader, c *cypher.Projection) *sortStage {
	kept := cypher.Uses(c.Where...).With(c.Columns...).Variables()
	return &sortStage{reader: r, order: c.Order, kept: kept, wanted: int(min(allRows, min(allRows, c.Skip)+min(allRows, c.Limit)))}
}

func (s *sortStage) String() string {
	keys := make([]cypher.Expr, len(s.order))
	for i, key := range s.order {
		if keys[i] = key.Expr; key.Descending {
			keys[i] = cypher.Format("", key.Expr) + " DESC"
		}
	}
	if s.wanted < allRows {
		return fmt.Sprintf("Keep the first %d by %s", s.wanted, cypher.Format(", ", keys...))
	}
	return "Sort by " + cypher.Format(", ", keys...)
}

func (s *sortStage) runOver(rows source, emit proceed) error {
	var keys []any
	err := rows(func() error {
		defer s.env.Release(s.env.Mark())
		keys = keys[:0]
		for _, key := range s.order {
			value, err := s.env.Eval(key.Expr)
			if keys = append(keys, value); err != nil {
				return err
			}
		}
		return s.add(keys)
	})
	if err == nil {
		err = s.sort()
	}
	for i := 0; i < len(s.rows) && err == nil; i++ {
		s.restore(s.kept, s.rows[i].values[len(s.order):])
		err = cmp.Or(emit(), s.ctx.Err())
	}
	return err
}

func (s *sortStage) add(keys []any) (err error) {
	const slack = 64
	s.seen++
	row := sortedRow{values: keys, number: s.seen}
	if s.cut && s.compare(row, s.rows[s.wanted-1]) > 0 {
		return nil
	}
	row.values = s.save(append(make([]any, 0, len(keys)+len(s.kept)), keys...), s.kept)
	row.bytes, err = s.env.Size(row.values)
	s.rows = append(s.rows, row)
	if err = cmp.Or(err, s.env.Hold(row.bytes)); err != nil || len(s.rows)-slack < 2*s.wanted {
		return err
	}
	err = s.sort()
	for _, late := range s.rows[s.wanted:] {
		err = cmp.Or(err, s.env.Hold(-late.bytes))
	}
	s.rows, s.cut = slices.Delete(s.rows, s.wanted, len(s.rows)), true
	return err
}

func (s *sortStage) sort() error {
	slices.SortFunc(s.rows, func(a, b sortedRow) int {
		if s.ctx.Err() != nil { // Among equal rows, the sort ends at once.
			return 0
		}
		return s.compare(a, b)
	})
	return s.ctx.Err()
}

func (s *sortStage) compare(a, b sortedRow) int {
	for i, key := range s.order {
		if sign := cypher.Order(a.values[i], b.values[i]); sign != 0 && key.Descending {
			return -sign
		} else if sign != 0 {
			return sign
		}
	}
	return cmp.Compare(a.number, b.number)
}
