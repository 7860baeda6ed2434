package graphio

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// An outTable is the nodes, edges or hyperedges of an export, as rows and columns.
type outTable struct {
	*exporter
	kind    Kind
	columns []*outColumn // those with roles, and after the survey those of properties
	count   int64
	scan    func(visit func(fields []any, props kv.Props) error) error // a field for each column with a role
}

func (e *exporter) newTable(kind Kind, count int64, roles ...role) *outTable {
	t := &outTable{exporter: e, kind: kind, count: count}
	for i, r := range roles {
		t.columns = append(t.columns, &outColumn{name: usualName(r), role: r, field: i})
	}
	return t
}

func usualName(of role) string {
	if of == fromRole || of == toRole {
		return usualEnds[0][of-fromRole]
	}
	return usualNames[of][0]
}

func (e *exporter) nodeTable() *outTable {
	t := e.newTable(Nodes, e.Stats().Nodes, idRole, labelRole)
	t.scan = func(visit func([]any, kv.Props) error) error {
		for node, err := range e.Nodes() {
			if err == nil {
				err = visit([]any{node.ID, listOf(node.Labels)}, node.Props)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return t
}

func (e *exporter) propertyTable(property string, nodes *roaring.Bitmap, isVector bool) *outTable {
	t := e.newTable(Nodes, int64(nodes.GetCardinality()), idRole)
	t.scan = func(visit func([]any, kv.Props) error) error {
		visitValue := func(node uint32, value any) error {
			id, err := e.ID(node)
			if err != nil {
				return err
			}
			return visit([]any{id}, kv.Props{property: value})
		}
		if isVector {
			return e.ScanVectors(property, nodes, func(node uint32, vector []float32) error { return visitValue(node, vector) })
		}
		return e.PropertyValues(property, nodes, visitValue)
	}
	return t
}

func (e *exporter) edgeTable() *outTable {
	t := e.newTable(Edges, e.Stats().Edges, fromRole, toRole, typeRole, weightRole, timeRole)
	t.scan = func(visit func([]any, kv.Props) error) error {
		return e.Arcs(0, math.MaxUint32, kv.Out, nil, func(owner uint32, arcs []kv.Arc) error {
			for _, arc := range arcs {
				edge, err := e.EdgeOf(owner, arc)
				if err == nil && edge.Type != kv.MemberType {
					err = visit(withMeasures(edge.Weight, edge.Time, edge.From, edge.To, edge.Type), edge.Props)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return t
}

func (e *exporter) hyperedgeTable() *outTable {
	t := e.newTable(Hyperedges, e.Stats().Hyperedges, membersRole, typeRole, weightRole, timeRole)
	t.scan = func(visit func([]any, kv.Props) error) error {
		ids, err := e.IDs(e.NodeSet(kv.HyperedgeLabel))
		for i := 0; i < len(ids) && err == nil; i++ {
			var h kv.Hyperedge
			if h, err = e.Hyperedge(ids[i]); err != nil || len(h.Members) == 0 {
				continue
			}
			fields := withMeasures(h.Weight, h.Time, listOf(h.Members), nil)
			if h.Type != "" {
				fields[1] = h.Type
			}
			err = visit(fields, h.Props)
		}
		return err
	}
	return t
}

func listOf(texts []string) any {
	if len(texts) == 0 {
		return nil
	}
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

func withMeasures(weight *float64, moment time.Time, fields ...any) []any {
	all := append(append(make([]any, 0, len(fields)+2), fields...), nil, nil)
	if weight != nil {
		all[len(fields)] = *weight
	}
	if !moment.IsZero() {
		all[len(fields)+1] = moment
	}
	return all
}

// survey counts the rows, finds the properties and their types, and drops the columns that no row needs.
func (t *outTable) survey() error {
	step, props := t.stepper("surveying "+string(t.kind), t.count), map[string]*outColumn{}
	t.count = 0
	err := t.scan(func(fields []any, values kv.Props) error {
		for i, field := range fields {
			if field != nil && t.columns[i].typ == "" {
				t.columns[i].typ = typeOf(field)
			}
		}
		for name, value := range values {
			if props[name] == nil {
				props[name] = &outColumn{name: name}
			}
			props[name].add(value)
		}
		t.count++
		return step()
	})
	t.columns = slices.DeleteFunc(t.columns, func(c *outColumn) bool {
		return c.typ == "" && !slices.Contains(requiredRoles[t.kind], c.role)
	})
	for _, name := range slices.Sorted(maps.Keys(props)) {
		t.columns = append(t.columns, props[name])
	}
	return err
}

// each passes on a value for each column, in a slice that it reuses.
func (t *outTable) each(visit func(values []any) error) error {
	step, values := t.stepper("writing "+string(t.kind), t.count), make([]any, len(t.columns))
	return t.scan(func(fields []any, props kv.Props) error {
		for i, c := range t.columns {
			if values[i] = props[c.name]; c.role != propertyRole {
				values[i] = fields[c.field]
			}
		}
		return firstError(func() error { return visit(values) }, step)
	})
}

// headings returns names under which an import gives each column its role, and gives the properties none.
func (t *outTable) headings() []string {
	headings := make([]string, len(t.columns))
	for i, c := range t.columns {
		isTaken := slices.ContainsFunc(rolesOfKind[t.kind][1:], func(r role) bool { return usualName(r) == c.name })
		if headings[i] = c.name; c.role == propertyRole && (isTaken || strings.HasPrefix(c.name, propertyPrefix)) {
			headings[i] = propertyPrefix + c.name
		}
	}
	for again := true; again; {
		trial := (&source{}).newLayout(t.kind)
		_ = trial.learn(headings) // The names differ, and include the required ones.
		again = false
		for i, c := range trial.columns {
			if c.role != t.columns[i].role && !c.fixed {
				headings[i], again = propertyPrefix+headings[i], true
			}
		}
	}
	return headings
}
