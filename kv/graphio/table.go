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

// A table is a delimited text file whose shape and columns are known.
type table struct {
	*layout
	shape
	comments, shortRows int // in the last pass
}

// readTable is the rowReader of delimited text.
func (s *source) readTable(visit func(*row) error) error {
	found, err := s.findShape()
	if err != nil {
		return err
	}
	t := &table{layout: s.layoutOf(s.Kind), shape: found}
	if err := t.nameColumns(); err != nil {
		return atLine(cmp.Or(t.headerLine, t.after+1), err)
	}
	if err := t.survey(); err != nil {
		return err
	}
	last := ""
	err = t.each(func(r *row) error {
		last = r.cells[0]
		return visit(r)
	})
	t.noteShape(last)
	return err
}

func (t *table) noteShape(lastRow string) {
	described := cmp.Or(delimiterNames[t.delimiter], strconv.QuoteRune(rune(t.delimiter))) + " between cells, "
	if len(t.columns) == 1 {
		described = "one column, "
	}
	switch {
	case t.header == nil:
		t.note("%sno header, data from line %d", described, t.after+1)
	case t.headerLine > t.after:
		t.note("%sheader in a comment, data from line %d", described, t.after+1)
	default:
		t.note("%sheader on line %d", described, t.headerLine)
	}
	if t.comments > 0 {
		t.note("comment lines among the rows, passed over: %d", t.comments)
	}
	if t.shortRows > 0 {
		t.note("rows that end early, read with empty cells: %d", t.shortRows)
	}
	if slices.Contains([]string{"total", "totals", "sum", "grandtotal"}, squeezed(lastRow)) {
		t.note("the last row starts with %q and was read as data; remove it if it is a row of totals", lastRow)
	}
}

func (t *table) nameColumns() error {
	names, width := t.header, len(t.header)
	if names == nil {
		width = len(t.rows[0].cells)
	}
	switch {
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
	if err := cmp.Or(t.checkReferences(), t.checkRequiredRoles()); err != nil {
		return err
	}
	if t.header == nil && t.Columns == nil {
		return t.guessUnnamed()
	}
	return nil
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

// applyConventions allows for what neo4j-admin and Gephi mean by their columns.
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

// each makes a pass over the rows of data.
func (t *table) each(visit func(*row) error) error {
	lines, err := t.lines()
	if err != nil {
		return err
	}
	t.comments, t.shortRows = 0, 0
	cutter, r, next := splitter{delimiter: t.delimiter, noQuotes: t.NoQuotes}, &row{layout: t.layout}, lines.next
	for line, more := lines.next(); more; line, more = lines.next() {
		if r.line = lines.number; r.line <= t.after {
			continue
		}
		if isMarked(line) && t.isComment(line, &cutter) {
			t.comments++
			continue
		}
		if r.cells, err = cutter.split(line, next); err != nil {
			return cmp.Or(lines.failure(), atLine(r.line, err))
		}
		if len(r.cells) == 0 || r.cells[0] == "" && !slices.ContainsFunc(r.cells, isFilled) {
			continue
		}
		if len(r.cells) != len(t.columns) && !t.allMembers {
			r.cells, err = t.fitRow(r.cells)
		}
		if err == nil && t.header != nil && r.cells[0] == t.header[0] && len(t.header) > 1 && t.Header == "" && slices.Equal(r.cells, t.header) {
			err = errors.New("the header comes again, as if files were joined; import them as separate files, or give --header yes if this is data")
		}
		if err == nil {
			err = visit(r)
		}
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return atLine(r.line, err)
		}
	}
	return lines.failure()
}

func isFilled(cell string) bool { return cell != "" }

// isComment is for a line that starts with # or %, as hashtags and word pieces also do.
func (t *table) isComment(line string, cutter *splitter) bool {
	cells, _ := cutter.split(line, noMoreLines)
	if len(cells) == len(t.columns) || t.allMembers {
		return isComment(line) && t.kind != Vectors
	}
	return isComment(line) || len(cells) == 1 || t.delimiter == ' '
}

// fitRow drops empty cells at the end, or adds those that a table with a header left off.
func (t *table) fitRow(cells []string) ([]string, error) {
	width := len(t.columns)
	switch {
	case len(cells) > width && !slices.ContainsFunc(cells[width:], isFilled):
		return cells[:width], nil
	case len(cells) < width && len(cells) > 1 && t.header != nil && t.kind != Vectors:
		t.shortRows++
		return append(cells, make([]string, width-len(cells))...), nil
	case t.header == nil && t.kind == Edges && t.implied == nil:
		return nil, fmt.Errorf("the row has %d cells, and line %d has %d; if each line is a node and its neighbours, give --as %s",
			len(cells), t.after+1, width, adjacencyFormat)
	}
	return nil, fmt.Errorf("the table has %d columns, but the row %.60q has %d", width, strings.Join(cells, string(t.delimiter)), len(cells))
}
