package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// Doubts lists what may be slips in the search: names that the snapshot lacks, and constants of another kind than the
// property that they are compared with. They are no error, since the data may yet come, but they are the usual reason
// for a surprising answer.
func (s Search) Doubts(snapshot *kv.Snapshot) []string {
	d := newDoubter(snapshot)
	d.nodes = d.nodes.With(candidate)
	d.check("label", d.stats.Labels, s.labels...)
	d.check("property", d.stats.Properties, s.show...)
	for _, r := range []*reach{s.within, s.unlinked} {
		if r != nil {
			d.check("edge type", d.stats.Types, r.types...)
		}
	}
	d.expressions(s.conditions...)
	return d.list()
}

// Doubts is [Search.Doubts] for a query.
func (r *Result) Doubts() (doubts []string) {
	_ = r.view(func(s *kv.Snapshot) error { // A failure is for Rows to report.
		d := newDoubter(s)
		for _, clause := range r.query.Clauses {
			switch clause := clause.(type) {
			case *cypher.Match:
				d.expressions(&cypher.Subquery{Match: clause})
			case *cypher.Projection:
				d.projection(clause)
			}
		}
		doubts = d.list()
		return nil
	})
	return doubts
}

type doubter struct {
	snapshot *kv.Snapshot
	stats    kv.Stats
	nodes    cypher.Slots   // the variables that are known to be nodes
	samples  map[string]any // a value of each property
	doubts   []string
}

func newDoubter(s *kv.Snapshot) *doubter {
	d := &doubter{snapshot: s, stats: s.Stats(), samples: map[string]any{}}
	d.stats.Labels[kv.HyperedgeLabel], d.stats.Types[kv.MemberType] = d.stats.Hyperedges, d.stats.Hyperedges
	return d
}

func (d *doubter) list() []string { return slices.Compact(slices.Sorted(slices.Values(d.doubts))) }

func (d *doubter) check(kind string, counts map[string]int64, names ...string) {
	for _, name := range names {
		if counts[name] == 0 && (kind != "property" || name != idProperty && !d.snapshot.IsVectorProperty(name)) {
			doubt := fmt.Sprintf("the database has no %s %.200q", kind, name)
			others := slices.Sorted(maps.Keys(counts))
			if at := slices.IndexFunc(others, func(other string) bool { return counts[other] > 0 && strings.EqualFold(other, name) }); at >= 0 {
				doubt += fmt.Sprintf(", but has %q", others[at])
			}
			d.doubts = append(d.doubts, doubt)
		}
	}
}

func (d *doubter) projection(p *cypher.Projection) {
	for _, item := range slices.Concat(p.Keys, p.Totals) {
		if d.expressions(item.Expr); d.isNode(item.Expr) {
			d.nodes = d.nodes.With(item.Variable)
		}
	}
	for _, a := range p.Aggregates {
		d.expressions(a.Operand)
	}
	for _, key := range p.Order {
		d.expressions(key.Expr)
	}
	d.expressions(p.Where...)
}

func (d *doubter) isNode(expr cypher.Expr) bool {
	v, ok := expr.(cypher.Variable)
	return ok && d.nodes.Has(v)
}

func (d *doubter) expressions(exprs ...cypher.Expr) {
	for _, expr := range exprs {
		cypher.Walk(expr, d.part)
	}
}

func (d *doubter) part(part cypher.Expr) {
	switch part := part.(type) {
	case cypher.HasLabel:
		if d.isNode(part.Of) {
			d.check("label", d.stats.Labels, part.Label)
		}
	case cypher.Property:
		if d.isNode(part.Of) {
			d.check("property", d.stats.Properties, part.Key)
		}
	case *cypher.Subquery:
		d.nodes = d.nodes.With(part.Nodes...)
		for _, link := range part.Links {
			d.check("edge type", d.stats.Types, link.Types...)
		}
	case cypher.Operation:
		for _, operand := range part.Operands[:min(2, len(part.Operands))] {
			if p, _ := operand.(cypher.Property); d.isNode(p.Of) {
				d.comparison(part, p.Of.(cypher.Variable))
			}
		}
	}
}

func (d *doubter) comparison(condition cypher.Expr, node cypher.Variable) {
	t, ok := asTest(condition, node)
	constant, _ := t.other.(cypher.Literal)
	value := constant.Value
	if list, _ := value.([]any); t.op == cypher.In && len(list) > 0 {
		value = list[0]
	}
	if !ok || t.op == cypher.IsNull || !index.Indexable(value) {
		return
	}
	if id, isText := value.(string); isText && t.key == idProperty && t.op == cypher.Equal {
		if _, err := d.snapshot.Number(id); err != nil {
			d.check("node", nil, id)
		}
	} else if sample := d.sample(t.key); sample != nil && index.AllOfKind(sample) != index.AllOfKind(value) {
		d.doubts = append(d.doubts, fmt.Sprintf("%v.%s holds values such as %s, which never match %s", node, t.key, cypher.Describe(sample), cypher.Describe(value)))
	}
}

func (d *doubter) sample(property string) any {
	if _, read := d.samples[property]; !read && d.stats.Properties[property] > 0 {
		_ = d.snapshot.PropertyValues(property, d.snapshot.NodeSet(), func(_ uint32, value any) error { // A failure is the search's to report.
			d.samples[property] = value
			return errEnough
		})
	}
	return d.samples[property]
}
