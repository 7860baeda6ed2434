package query

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// A reference answers queries from lists in memory. It tries every edge for every link in the order in which they are
// written, tests conditions last, and finishes each clause before the next.
type reference struct {
	testing.TB
	nodes []kv.Node // by number
	arcs  []cypher.Edge
	edges map[kv.EdgeID]kv.Edge
	env   *cypher.Env
}

// A plainRow has the value of each slot.
type plainRow map[int]any

func newReference(f fixture) *reference {
	r := &reference{TB: f, edges: map[kv.EdgeID]kv.Edge{}}
	r.env = cypher.NewEnv(f.Context(), r, 1<<60)
	testgraph.Must(f, f.db.View(func(s *kv.Snapshot) error {
		for node, err := range s.Nodes() {
			testgraph.Must(f, err)
			r.nodes = append(r.nodes, node)
		}
		return s.Arcs(0, uint32(len(r.nodes)), kv.Out, nil, func(node uint32, arcs []kv.Arc) (err error) {
			for _, arc := range arcs {
				r.arcs = append(r.arcs, cypher.Edge{Owner: node, Arc: arc})
				r.edges[arc.EdgeID(node)], err = s.EdgeOf(node, arc)
			}
			return err
		})
	}))
	return r
}

func (r *reference) Properties(element any) (map[string]any, error) {
	props := map[string]any{}
	if node, isNode := element.(cypher.Node); isNode {
		maps.Copy(props, r.nodes[node].Props)
		props[idProperty] = r.nodes[node].ID
		return props, nil
	}
	edge := r.edges[element.(cypher.Edge).ID()]
	if maps.Copy(props, edge.Props); edge.Weight != nil {
		props["weight"] = *edge.Weight
	}
	return props, nil
}

func (r *reference) Property(element any, key string) (any, error) {
	if node, isNode := element.(cypher.Node); isNode && key != idProperty {
		return r.nodes[node].Props[key], nil
	}
	props, err := r.Properties(element)
	return props[key], err
}

func (r *reference) Labels(node cypher.Node) ([]string, error) { return r.nodes[node].Labels, nil }
func (r *reference) Type(edge cypher.Edge) string              { return r.edges[edge.ID()].Type }

func (r *reference) HasLabel(node cypher.Node, label string) bool {
	return slices.Contains(r.nodes[node].Labels, label)
}

func (r *reference) Count(s *cypher.Subquery) (count int64, _ error) {
	r.match(s.Match, s.Conditions, func() { count++ })
	return count, nil
}

func (r *reference) eval(expr cypher.Expr) any {
	value, err := r.env.Eval(expr)
	if err != nil {
		r.Fatal(cypher.Format("", expr), err)
	}
	return value
}

func (r *reference) holds(conditions ...cypher.Expr) bool {
	return !slices.ContainsFunc(conditions, func(c cypher.Expr) bool { holds, _ := r.eval(c).(bool); return !holds })
}

func (r *reference) match(m *cypher.Match, conditions []cypher.Expr, found func()) {
	// each gives a variable every node in turn, unless it has one.
	each := func(v cypher.Variable, known cypher.Slots, then func(cypher.Slots)) {
		for node := range r.nodes {
			if !known.Has(v) {
				r.env.Set(v, cypher.Node(node))
			}
			if r.env.Get(v) == cypher.Node(node) {
				then(known.With(v))
			}
		}
	}
	var rest func(links []cypher.Link, nodes []cypher.Variable, known cypher.Slots, used []any)
	rest = func(links []cypher.Link, nodes []cypher.Variable, known cypher.Slots, used []any) {
		switch {
		case len(links) > 0:
			link := links[0]
			each(link.Left, known, func(known cypher.Slots) {
				r.trails(link, r.env.Get(link.Left).(cypher.Node), used, nil, func(end cypher.Node, trail []any) {
					if r.env.Set(link.Variable, trail); !link.IsList {
						r.env.Set(link.Variable, trail[0])
					}
					if !known.Has(link.Right) || r.env.Get(link.Right) == end {
						r.env.Set(link.Right, end)
						rest(links[1:], nodes, known.With(link.Right), slices.Concat(used, trail))
					}
				})
			})
		case len(nodes) > 0:
			each(nodes[0], known, func(known cypher.Slots) { rest(nil, nodes[1:], known, nil) })
		default:
			for _, path := range m.Paths {
				r.env.Set(path.Variable, r.eval(path.Expr))
			}
			if r.holds(conditions...) {
				found()
			}
		}
	}
	rest(m.Links, m.Nodes, m.Outer, nil)
}

func (r *reference) trails(link cypher.Link, at cypher.Node, used, trail []any, found func(cypher.Node, []any)) {
	if len(trail) >= link.MinHops {
		found(at, append([]any{}, trail...))
	}
	for i := 0; i < len(r.arcs) && len(trail) < link.MaxHops; i++ {
		edge := r.arcs[i]
		from, to := edge.Ends()
		if link.Direction == kv.In || link.Direction == kv.Both && to == at {
			from, to = to, from
		}
		if from == at && (link.Types == nil || slices.Contains(link.Types, r.Type(edge))) && !slices.Contains(slices.Concat(used, trail), any(edge)) {
			r.trails(link, to, used, append(trail, edge), found)
		}
	}
}

// run returns the values of the last columns.
func (r *reference) run(q *cypher.Query) (values [][]any) {
	rows := []plainRow{{}}
	for _, clause := range q.Clauses {
		if p, ok := clause.(*cypher.Projection); ok {
			rows = r.project(p, rows)
			continue
		}
		var next []plainRow
		for _, row := range rows {
			next = append(next, r.extend(clause, r.load(row))...)
		}
		rows = next
	}
	for _, row := range rows {
		values = append(values, row.values(q.Clauses[len(q.Clauses)-1].(*cypher.Projection).Columns))
	}
	return values
}

func (row plainRow) values(variables []cypher.Variable) (values []any) {
	for _, v := range variables {
		values = append(values, row[v.Slot])
	}
	return values
}

func (r *reference) load(row plainRow) plainRow {
	for slot, value := range row {
		r.env.Set(cypher.Variable{Slot: slot}, value)
	}
	return row
}

func (r *reference) extend(clause cypher.Clause, row plainRow) (rows []plainRow) {
	add := func(variables ...cypher.Variable) {
		rows = append(rows, maps.Clone(row))
		for _, v := range variables {
			rows[len(rows)-1][v.Slot] = r.env.Get(v)
		}
	}
	if unwind, ok := clause.(*cypher.Unwind); ok {
		items, _ := r.eval(unwind.Expr).([]any)
		for _, item := range items {
			r.env.Set(unwind.Variable, item)
			add(unwind.Variable)
		}
		return rows
	}
	m := clause.(*cypher.Match)
	early := slices.DeleteFunc(slices.Clone(m.Conditions), func(c cypher.Expr) bool { return m.Search != nil && cypher.Uses(c).Has(m.Search.Score) })
	r.match(m, early, func() { add(m.Declared.Variables()...) })
	if m.Search != nil {
		rows = r.nearest(m, rows)
	}
	if m.Optional && len(rows) == 0 {
		for _, v := range m.Declared.Variables() {
			r.env.Set(v, nil)
		}
		add(m.Declared.Variables()...)
	}
	return rows
}

// nearest keeps a row if fewer than k other nodes score higher in the rows of the same search.
func (r *reference) nearest(m *cypher.Match, rows []plainRow) (kept []plainRow) {
	s := m.Search
	inputs := cypher.Slots{}.With(m.Nodes...).Minus(connected(m.Links, cypher.Uses(s.Node))).Or(cypher.Uses(s.Vector)).Variables()
	for _, rows := range groupRows(rows, inputs) {
		scores := map[cypher.Node]float64{}
		for _, row := range rows {
			r.load(row)
			node := row[s.Node.Slot].(cypher.Node)
			target, _ := cypher.AsVector(r.eval(s.Vector))
			if own, _ := r.nodes[node].Props[s.Property].([]float32); len(own) > 0 && len(target) > 0 {
				scores[node] = float64(index.Score(kv.Cosine, target, own))
			}
		}
		best := slices.SortedFunc(maps.Keys(scores), func(a, b cypher.Node) int { return cmp.Compare(scores[b], scores[a]) })
		for _, row := range rows {
			node := row[s.Node.Slot].(cypher.Node)
			row[s.Score.Slot] = scores[node]
			if r.load(row); slices.Contains(best[:min(len(best), int(s.Limit))], node) && r.holds(m.Conditions...) {
				kept = append(kept, row)
			}
		}
	}
	return kept
}

func groupRows(rows []plainRow, by []cypher.Variable) (groups [][]plainRow) {
	for _, row := range rows {
		at := slices.IndexFunc(groups, func(group []plainRow) bool {
			return slices.EqualFunc(group[0].values(by), row.values(by), func(a, b any) bool { return cypher.Order(a, b) == 0 })
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], row)
	}
	return groups
}

func (r *reference) project(p *cypher.Projection, rows []plainRow) []plainRow {
	var keys []cypher.Variable
	for _, key := range p.Keys {
		keys = append(keys, key.Variable)
		for _, row := range rows {
			r.load(row)[key.Slot] = r.eval(key.Expr)
		}
	}
	if p.Distinct || len(p.Aggregates) > 0 {
		groups := groupRows(rows, keys)
		if rows = nil; len(groups)+len(keys) == 0 {
			groups = append(groups, nil)
		}
		for _, group := range groups {
			rows = append(rows, r.total(p, group))
		}
	}
	slices.SortStableFunc(rows, func(a, b plainRow) (sign int) {
		for _, key := range p.Order {
			r.load(a)
			first := r.eval(key.Expr)
			r.load(b)
			sign = cmp.Or(sign, cypher.Order(first, r.eval(key.Expr))*map[bool]int{false: 1, true: -1}[key.Descending])
		}
		return sign
	})
	rows = rows[min(int64(len(rows)), p.Skip):]
	return slices.DeleteFunc(rows[:min(int64(len(rows)), p.Limit)], func(row plainRow) bool { r.load(row); return !r.holds(p.Where...) })
}

func (r *reference) total(p *cypher.Projection, group []plainRow) plainRow {
	total := plainRow{}
	for _, a := range p.Aggregates {
		var tally cypher.Tally
		for _, row := range group {
			r.load(row)
			testgraph.Must(r, a.Add(r.env, &tally))
		}
		result, err := a.Result(&tally)
		total[a.Slot] = result
		testgraph.Must(r, err)
	}
	if len(group) > 0 {
		maps.Copy(total, group[len(group)-1])
	}
	r.load(total)
	for _, item := range p.Totals {
		total[item.Slot] = r.eval(item.Expr)
	}
	return total
}
