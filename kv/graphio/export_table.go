package graphio

import (
	"fmt"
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

// An outColumn knows what its values ask of a format.
type outColumn struct {
	name  string
	role  role
	field int
	typ   valueType // empty if there are no values; jsonType if they differ in type, or nothing simpler holds them

	awkward awkwardness
	reader  column // what an import would make of the column as text
	guess   guess
}

// awkwardness is what makes a format fall back on JSON for a column.
type awkwardness uint8

const (
	awkwardInCSV awkwardness = 1 << iota
	awkwardInXML
	awkwardInParquet
)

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

func typeOf(value any) valueType {
	switch value := value.(type) {
	case string:
		return stringType
	case int64:
		return intType
	case float64:
		return floatType
	case bool:
		return boolType
	case time.Time:
		return timeType
	case []float32:
		return vectorType
	case []any:
		if len(value) > 0 && !slices.ContainsFunc(value, func(item any) bool { return typeOf(item) != typeOf(value[0]) }) {
			if element := typeOf(value[0]); !element.isList() && element != vectorType && element != jsonType {
				return element + listSuffix
			}
		}
	}
	return jsonType
}

func (c *outColumn) add(value any) {
	if typ := typeOf(value); c.typ == "" {
		c.typ = typ
	} else if typ != c.typ {
		c.typ = jsonType
	}
	if text, is := value.(string); is && !c.guess.isText() {
		c.guess.add(&c.reader, text, 0)
	}
	c.awkward |= awkwardnessOf(value)
}

func awkwardnessOf(value any) (found awkwardness) {
	switch value := value.(type) {
	case string:
		if value == "" || value == `\N` || !fitsCSV(value) {
			found |= awkwardInCSV
		}
		if !fitsXML(value) {
			found |= awkwardInXML
		}
	case time.Time:
		if !time.UnixMicro(value.UnixMicro()).Equal(value) {
			found |= awkwardInParquet
		}
	case []any:
		for _, item := range value {
			if text, is := item.(string); is && (strings.Contains(text, ";") || isMissing(text)) {
				found |= awkwardInCSV
			}
			found |= awkwardnessOf(item)
		}
	}
	return found
}

// typeIn returns the column's type in a format that has lists or not, and finds some values awkward.
func (c *outColumn) typeIn(awkward awkwardness, hasLists bool) valueType {
	switch {
	case c.role == labelRole || c.role == membersRole:
		return stringType + listSuffix
	case c.typ == "":
		return stringType
	case c.role == propertyRole && (c.awkward&awkward != 0 || c.typ.isList() && !hasLists):
		return jsonType
	}
	return c.typ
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

// appendAs spells a value of a type that has a plain text.
func appendAs(to []byte, typ valueType, value any) ([]byte, error) {
	if typ == jsonType {
		return appendJSON(to, value)
	}
	switch value := value.(type) {
	case string:
		return append(to, value...), nil
	case float64:
		return appendFloat(to, value), nil
	case time.Time:
		text, err := value.AppendText(to)
		if err != nil {
			return nil, fmt.Errorf("the time %v is outside the years 0 to 9999; export to .parquet", value)
		}
		return text, nil
	case []float32:
		return append(appendVector(append(to, '['), value, ','), ']'), nil
	}
	return fmt.Append(to, value), nil
}

// joined spells labels or members.
func joined(format string, c *outColumn, list any) (string, error) {
	what, separators := "label", labelSeparators
	if c.role == membersRole {
		what, separators = "member", memberSeparators
	}
	var texts []string
	items, _ := list.([]any)
	for _, item := range items {
		text := textOf(item)
		if strings.ContainsAny(text, separators) || text != trimBlanks(text) {
			return "", cannotHold(format, what, text)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, separators[:1]), nil
}
