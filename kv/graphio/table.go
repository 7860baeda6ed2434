package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
func isEmpty(cell string) bool  { return cell == "" }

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
