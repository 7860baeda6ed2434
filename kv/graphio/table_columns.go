package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/sheet"
)

func (t *table) nameColumns() error {
	names, width := t.header, len(t.header)
	if names == nil {
		width = len(t.rows[0].cells)
	}
	switch {
	case width == 1 && t.kind == Edges:
		return errors.New("the table has one column, and an edge needs two; if a character separates them, give --delimiter")
	case t.Columns != nil && len(t.Columns) != width:
		return fmt.Errorf("--columns has %d names, but the table has %d columns", len(t.Columns), width)
	case t.Columns != nil:
		names = t.Columns
	case names == nil && t.kind == Hyperedges && t.ColumnTypes == nil:
		return t.takeAllAsMembers()
	case names == nil:
		names = make([]string, width)
		for i := range names {
			names[i] = "column" + strconv.Itoa(i+1)
		}
		copy(names, t.implied)
		t.positional = true
	default:
		t.positional = isPlaceholderHeader(names)
	}
	isNeo4j := slices.ContainsFunc(names, func(name string) bool {
		given := tableColumn(t.kind, name).role
		return given == idRole || given == fromRole
	})
	columns := make([]column, width)
	for i, name := range names {
		if !isNeo4j {
			name = sheet.Unescape(name)
		}
		columns[i] = tableColumn(t.kind, strings.Clone(name))
		columns[i].literal = isNeo4j
	}
	t.applyConventions(columns, isNeo4j)
	if err := t.extend(columns...); err != nil {
		return err
	}
	if err := cmp.Or(t.checkReferences(), t.checkRequiredRoles(), t.checkMembers()); err != nil {
		return err
	}
	if t.header == nil && t.Columns == nil {
		return t.guessUnnamed()
	}
	return nil
}

// checkMembers keeps a list such as "a,b,c" from becoming one member.
func (t *table) checkMembers() error {
	at := t.at[membersRole]
	if at < 0 || t.columns[at].fixed || !allCells(t.rows, at, func(cell string) bool {
		return !strings.Contains(cell, memberSeparators) && strings.ContainsAny(cell, ",; ")
	}) {
		return nil
	}
	return fmt.Errorf("members must be joined by %s; if each cell is a single id, give --column %s",
		memberSeparators, shellWord(t.columns[at].heading+":members"))
}

func (t *table) takeAllAsMembers() error {
	for _, row := range t.rows {
		if t.delimiter != '|' && strings.Contains(row.text, memberSeparators) {
			return errors.New("the table has no header; name its columns, as in --columns members,weight")
		}
	}
	t.allMembers = true
	t.note("every cell is a member")
	return nil
}

// applyConventions allows for what neo4j-admin, Gremlin and Gephi mean by their columns.
func (t *table) applyConventions(columns []column, isNeo4j bool) {
	has := func(name string) bool {
		return slices.ContainsFunc(columns, func(c column) bool { return strings.EqualFold(c.heading, name) })
	}
	isDirection := func(cell string) bool {
		return slices.Contains([]string{"directed", "undirected", "mixed"}, strings.ToLower(cell))
	}
	for i := range columns {
		switch c, name := &columns[i], strings.ToLower(columns[i].heading); {
		case c.fixed:
		case isNeo4j && (t.kind == Nodes || name != "weight" && name != "time"):
			c.declare(t.kind, string(stringType))
		case t.kind == Edges && name == "~label": // Gremlin's
			c.role = typeRole
		case t.kind == Edges && name == "type" && has("source") && !has("src") && allCells(t.rows, i, isDirection):
			c.role = ignoredRole
			t.note("%s holds Gephi's direction, and not an edge type", c.heading)
		case t.kind == Nodes && name == "label" && !has("labels") && t.holdsDisplayNames(i, c.heading) && t.ColumnTypes[c.heading] == "":
			c.declare(t.kind, string(stringType))
			t.note("%[1]s holds display names; give --column %[1]s:label to make them labels", c.heading)
		}
	}
}

// holdsDisplayNames tells Gephi's Label, which names one node, from a label that many share.
func (t *table) holdsDisplayNames(column int, heading string) bool {
	const manyLabels = 32
	distinct, filled, likeID := map[string]bool{}, 0, 0
	for _, row := range t.rows {
		if column < len(row.cells) && row.cells[column] != "" {
			distinct[row.cells[column]], filled = true, filled+1
			if column > 0 && row.cells[column] == row.cells[0] {
				likeID++
			}
		}
	}
	return filled > 0 && likeID == filled ||
		len(distinct) > manyLabels && 2*len(distinct) > filled ||
		heading == "Label" && len(distinct) == filled && filled > 2
}

// guessUnnamed settles the columns of a table without a header that neither position nor a flag explains.
func (t *table) guessUnnamed() error {
	unnamed := slices.DeleteFunc(slices.Clone(t.props), func(at int) bool { return t.columns[at].fixed || !allCells(t.rows, at, anyCell) })
	switch {
	case len(unnamed) == 0 || t.kind == Vectors || t.kind == Nodes && t.ID != "" || t.From != "" && t.To != "":
		return nil
	case t.kind == Nodes:
		return fmt.Errorf("the table has %d columns and no header; name them, as in --columns id,label", len(t.columns))
	case len(t.columns) != 3 || unnamed[0] != 2:
		return fmt.Errorf("the table has %d columns and no header; name them, as in --columns src,dst,weight,time", len(t.columns))
	}
	const earliestTime = 1e8 // 1973, in Unix seconds
	isSmall := func(cell string) bool {
		number, _ := plainNumber(strings.Replace(cell, ",", ".", 1))
		return isNumber(cell) && number < earliestTime
	}
	isDate := func(cell string) bool {
		_, err := new(timeReader).readDate(cell)
		return err == nil || errors.Is(err, errAmbiguous)
	}
	switch {
	case allCells(t.rows, 2, isSmall) && !allCells(t.rows, 2, allDigits):
		t.give(2, weightRole)
	case allCells(t.rows, 2, isDate):
		t.give(2, timeRole)
	case allCells(t.rows, 2, isNumber):
		return errors.New("the table has no header, and its third column may be a weight or a time; give --weight 3 or --time 3")
	default:
		return errors.New("the table has no header; name its columns, as in --columns src,dst,type or --columns src,type,dst")
	}
	t.props = slices.DeleteFunc(t.props, func(at int) bool { return at == 2 })
	return nil
}

func anyCell(string) bool { return true }
