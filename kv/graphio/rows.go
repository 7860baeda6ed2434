package graphio

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/kv"
)

// A row has a cell or a typed value for each column of its layout. It lasts until the next row.
type row struct {
	*layout
	line   int
	cells  []string
	values []any
}

// A rowReader is a format that consists of rows.
type rowReader func(s *source, visit func(*row) error) error

// rawText returns what the row has in a column, as text.
func (r *row) rawText(at int) string {
	if r.values != nil {
		return textOf(r.values[at])
	}
	return r.cells[at]
}

func (r *row) text(of role) string {
	switch at := r.at[of]; {
	case at < 0:
		return ""
	case r.values != nil:
		return textOf(r.values[at])
	default:
		return r.columns[at].text(r.cells[at])
	}
}

// list returns the items of a cell, which any of separators joins.
func (r *row) list(of role, separators string) (items []string) {
	if at := r.at[of]; at >= 0 && r.values != nil {
		if list, is := r.values[at].([]any); is {
			for _, item := range list {
				items = append(items, textOf(item))
			}
			return items
		}
	}
	for item := range strings.FieldsFuncSeq(r.text(of), func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		if item = trimBlanks(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *row) id(of role) (string, error) {
	c, id := &r.columns[r.at[of]], r.text(of)
	if id == "" {
		return "", fmt.Errorf("the %s (column %.80q) is empty", roleNames[of], c.heading)
	}
	return inSpace(c.space, id), nil
}

func inSpace(space, id string) string {
	if space == "" || id == "" {
		return id
	}
	return space + ":" + id
}

// properties returns nil if there are none. With withEmpty, an empty cell gives a nil value, which removes the property.
func (r *row) properties(withEmpty bool) (props kv.Props, err error) {
	for _, at := range r.props {
		c := &r.columns[at]
		var value any
		if r.values != nil {
			value, err = c.convert(r.values[at])
		} else {
			value, err = c.parse(r.cells[at])
		}
		if err != nil {
			return nil, c.blame(err)
		}
		if value != nil || withEmpty {
			if props == nil {
				props = make(kv.Props, len(r.props))
			}
			props[c.name] = value
		}
	}
	return props, nil
}

func (r *row) measures() (weight *float64, moment time.Time, err error) {
	if at := r.at[weightRole]; at >= 0 {
		if weight, err = r.weight(at); err != nil {
			return nil, time.Time{}, r.columns[at].blame(err)
		}
	}
	at := r.at[timeRole]
	if at < 0 {
		return weight, time.Time{}, nil
	}
	if r.values != nil {
		if moment, is := r.values[at].(time.Time); is {
			return weight, moment, nil
		}
	}
	if text := r.rawText(at); !isMissing(text) {
		moment, err = r.columns[at].times.read(text)
	}
	return weight, moment, r.columns[at].blame(err)
}

func (r *row) weight(at int) (*float64, error) {
	if r.values != nil {
		if weight, is := r.values[at].(float64); is && !math.IsNaN(weight) {
			return &weight, nil
		}
	}
	text := r.rawText(at)
	if isMissing(text) {
		return nil, nil
	}
	weight, err := r.columns[at].numbers.read(text)
	return &weight, err
}

const (
	labelSeparators  = ";|"
	memberSeparators = "|"
)

func (r *row) node(withEmpty bool) (node kv.Node, err error) {
	if node.ID, err = r.id(idRole); err != nil {
		return kv.Node{}, err
	}
	if node.Labels = r.Labels; r.at[labelRole] >= 0 {
		node.Labels = append(r.list(labelRole, labelSeparators), r.Labels...)
	}
	if space := r.columns[r.at[idRole]].space; len(node.Labels) == 0 && space != "" {
		node.Labels = []string{space}
	}
	node.Props, err = r.properties(withEmpty)
	return node, err
}

func (r *row) edge(edge *kv.Edge, withEmpty bool) (err error) {
	if edge.From, err = r.id(fromRole); err != nil {
		return err
	}
	if edge.To, err = r.id(toRole); err != nil {
		return err
	}
	edge.Type = r.text(typeRole)
	if edge.Weight, edge.Time, err = r.measures(); err != nil {
		return err
	}
	edge.Props, err = r.properties(withEmpty)
	return err
}

func (r *row) members() (members []string) {
	if r.allMembers {
		members = slices.DeleteFunc(slices.Clone(r.cells), isEmpty)
	} else {
		members = r.list(membersRole, memberSeparators)
	}
	for i, member := range members {
		members[i] = inSpace(r.IDSpace, member)
	}
	return members
}

func (r *row) hyperedge(withEmpty bool) (hyperedge kv.Hyperedge, err error) {
	hyperedge.Members, hyperedge.Type = r.members(), r.text(typeRole)
	if hyperedge.Weight, hyperedge.Time, err = r.measures(); err != nil {
		return kv.Hyperedge{}, err
	}
	hyperedge.Props, err = r.properties(withEmpty)
	return hyperedge, err
}

// A record is a row of a format in which every row names its own columns.
type record struct {
	kind   Kind
	line   int
	names  []string
	values []any
}

func (r *record) add(name string, value any) {
	r.names, r.values = append(r.names, name), append(r.values, value)
}

// layoutOf returns the layout that the file's records of a kind share.
func (s *source) layoutOf(kind Kind) *layout {
	at := slices.IndexFunc(s.layouts, func(l *layout) bool { return l.kind == kind })
	if at < 0 {
		at, s.layouts = len(s.layouts), append(s.layouts, s.newLayout(kind))
	}
	return s.layouts[at]
}

// learn adds the columns that the layout has not met.
func (l *layout) learn(names []string) error {
	var added []column
	for _, name := range names {
		if _, known := l.byName[name]; !known {
			name = strings.Clone(name)
			l.byName[name], added = -1, append(added, plainColumn(name))
		}
	}
	if added == nil && l.columns != nil {
		return nil
	}
	if err := l.extend(added...); err != nil {
		return err
	}
	return l.checkRequiredRoles()
}

// visitRecord passes on a record as a row.
func (s *source) visitRecord(r record, visit func(*row) error) error {
	l := s.layoutOf(r.kind)
	if err := l.learn(r.names); err != nil {
		return atLine(r.line, err)
	}
	values := make([]any, len(l.columns))
	for i, name := range r.names {
		values[l.byName[name]] = r.values[i]
	}
	return atLine(r.line, visit(&row{layout: l, line: r.line, values: values}))
}
