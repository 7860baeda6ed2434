package query

import (
	"cmp"
	"strings"

	"github.com/cairn/cairn/internal/cypher"
)

// groupStage makes one row of all that have the same keys, in the order in which the keys first came.
type groupStage struct {
	*reader
	*cypher.Projection
}

type rowGroup struct {
	saved   []any
	tallies []cypher.Tally
}

func (s groupStage) String() string {
	var names []string
	for _, a := range s.Aggregates {
		names = append(names, a.Name)
	}
	if len(s.Keys) == 0 {
		return "Aggregate " + strings.Join(names, ", ")
	}
	return "Aggregate " + strings.Join(names, ", ") + " by " + describeItems(s.Keys)
}

func (s groupStage) runOver(rows source, emit proceed) error {
	kept := s.Carried.Variables()
	for _, key := range s.Keys {
		kept = append(kept, key.Variable)
	}
	groups, err := s.gather(rows, kept)
	for i := 0; i < len(groups) && err == nil; i++ {
		s.restore(kept, groups[i].saved)
		for j := 0; j < len(s.Aggregates) && err == nil; j++ {
			var result any
			result, err = s.Aggregates[j].Result(&groups[i].tallies[j])
			s.env.Set(s.Aggregates[j].Variable, result)
		}
		if err = cmp.Or(err, s.ctx.Err()); err == nil {
			err = emit()
		}
	}
	return err
}

func (s groupStage) gather(rows source, kept []cypher.Variable) (groups []rowGroup, err error) {
	const groupBytes = 128
	numbers := map[string]int{}
	var key, lastKey []byte
	open := func() error {
		g := rowGroup{s.save(make([]any, 0, len(kept)), kept), make([]cypher.Tally, len(s.Aggregates))}
		numbers[string(key)], groups = len(groups), append(groups, g)
		return cmp.Or(s.env.HoldValue(g.saved), s.env.Hold(int64(groupBytes+len(key)+cypher.TallyBytes*len(g.tallies))))
	}
	number := -1
	err = rows(func() (err error) {
		key, lastKey = lastKey[:0], key
		for _, item := range s.Keys {
			key = cypher.AppendKey(key, s.env.Get(item.Variable))
		}
		if number < 0 || string(key) != string(lastKey) { // The rows of a group often come together.
			var known bool
			if number, known = numbers[string(key)]; !known {
				number, err = len(groups), open()
			}
		}
		defer s.env.Release(s.env.Mark())
		for i := 0; i < len(s.Aggregates) && err == nil; i++ {
			err = s.Aggregates[i].Add(s.env, &groups[number].tallies[i])
		}
		return err
	})
	if err == nil && len(groups) == 0 && len(s.Keys) == 0 {
		err = open()
	}
	return groups, err
}
