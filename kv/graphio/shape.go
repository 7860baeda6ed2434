package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A shape is how a delimited table is laid out.
type shape struct {
	cut                 // its rows are those of the data
	header     []string // nil if there is none
	headerLine int
	after      int // the last line before the data
}

const (
	delimiters = "\t;|, " // in the order of preference
	titleRows  = 20       // how far down a header is looked for
)

var delimiterNames = map[byte]string{'\t': "tabs", ';': "semicolons", '|': "pipes", ',': "commas", ' ': "spaces"}

// findShape looks for a header whose names it knows. Without one, the rows have to show the delimiter, and whether
// the first of them is data.
func (s *source) findShape() (shape, error) {
	taken, err := s.readSample()
	if err != nil {
		return shape{}, err
	}
	var cuts []cut
	for _, delimiter := range s.delimiters() {
		cuts = append(cuts, taken.cutAt(delimiter))
	}
	if s.Header != "no" {
		if found, has := s.knownHeader(cuts); has {
			return found, nil
		}
	}
	found := shape{cut: bestCut(cuts, s.Kind == Hyperedges)}
	for len(found.rows) > 1 && s.isTitle(found.cut) {
		found.rows = found.rows[1:]
	}
	if len(found.rows) == 0 {
		return shape{}, errEmpty
	}
	top := found.rows[0]
	if found.after = top.line - 1; top.err != nil {
		return shape{}, atLine(top.line, top.err)
	}
	if s.Header == "no" {
		return found, nil
	}
	for _, delimiter := range []byte{found.delimiter, ' '} {
		cutter := splitter{delimiter: delimiter}
		if names, _ := cutter.split(taken.lastComment(top.line), noMoreLines); len(names) == len(top.cells) && s.knowsHeader(names) {
			found.header, found.headerLine = names, top.line
			return found, nil
		}
	}
	isHeader := s.Header == "yes"
	if !isHeader && s.implied == nil {
		if isHeader, err = s.topIsHeader(found.rows); err != nil {
			return shape{}, atLine(top.line, err)
		}
	}
	if isHeader {
		return found.headedBy(0), nil
	}
	return found, nil
}

func (f *File) delimiters() []byte {
	switch f.Delimiter {
	case "":
		return []byte(delimiters)
	case "tab", `\t`:
		return []byte{'\t'}
	case "space":
		return []byte{' '}
	}
	return []byte(f.Delimiter)
}

func (c cut) headedBy(row int) shape {
	header := c.rows[row]
	return shape{cut{c.delimiter, c.rows[row+1:]}, header.cells, header.line, header.lastLine}
}

// knownHeader takes the topmost header that fits the rows below it, and for that the delimiter that cuts it finest.
func (s *source) knownHeader(cuts []cut) (best shape, found bool) {
	for _, c := range cuts {
		for i, row := range c.rows[:min(len(c.rows), titleRows)] {
			if !s.knowsHeader(row.cells) || !s.canHead(c, i) {
				continue
			}
			finer := len(row.cells) > len(best.header) && (c.delimiter != ' ' || len(best.header) == 1 && c.fit(false) == len(c.rows)-i)
			if !found || row.line < best.headerLine || row.line == best.headerLine && (finer || c.delimiter == ',' && len(best.header) == 1) {
				best, found = c.headedBy(i), true
			}
			break
		}
	}
	return best, found
}

// canHead tells a header from a title that happens to hold the right words, and from data further down.
func (s *source) canHead(c cut, at int) bool {
	header := c.rows[at]
	width, _ := usualWidth(c.rows[at+1:])
	switch {
	case len(header.cells) == 1 && strings.ContainsAny(header.cells[0], delimiters[:4]):
		return false
	case c.delimiter == ' ' && s.Delimiter == "" && width > 0 && width != len(header.cells):
		return false
	case at == 0:
		return true
	}
	above := c.rows[at-1]
	return s.Kind == Edges || above.lastLine+1 < header.line || above.filled() < header.filled() || isMarked(above.text)
}

// knowsHeader reports whether cells are the names that flags give, or usual ones.
func (s *source) knowsHeader(cells []string) bool {
	if len(cells) == 0 || len(cells) > 1 && !slices.ContainsFunc(cells, hasLetter) {
		return false
	}
	given := slices.Clone(s.Columns)
	for _, reference := range s.references() {
		given = append(given, reference[1])
	}
	for name := range s.ColumnTypes {
		given = append(given, name)
	}
	columns := make([]column, 0, len(cells))
	for _, cell := range cells {
		if hasLetter(cell) && slices.ContainsFunc(given, func(name string) bool { return strings.EqualFold(name, cell) }) {
			return true
		}
		if len(columns) == 0 || hasLetter(cell) && !isNumber(cell) {
			columns = append(columns, tableColumn(s.Kind, cell))
		}
	}
	trial := (&source{}).newLayout(s.Kind)
	_ = trial.extend(columns...) // A fault in a header is reported once that is chosen.
	if at := trial.at[idRole]; at >= 0 {
		return hasLetter(trial.columns[at].heading)
	}
	return s.Kind != Vectors && trial.hasRequiredRoles()
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// isTitle reports whether the first row is clearly no part of the table.
func (s *source) isTitle(c cut) bool {
	top, rest := c.rows[0], c.rows[1:]
	width, _ := usualWidth(rest)
	overNumbers := allCells(rest[min(len(rest)-1, titleRows):], 0, isNumber)
	switch {
	case isMarked(top.text):
		return overNumbers && !slices.ContainsFunc(top.cells, isNumber) || len(top.cells) != width && s.Kind != Hyperedges
	case top.err != nil || !hasLetter(top.text) || s.Kind == Hyperedges:
		return false
	case c.delimiter != ' ' && top.filled() == 1 && width > 1:
		return true
	}
	return overNumbers && !isNumber(top.cells[0]) && len(top.cells) != width
}

// topIsHeader weighs a first row whose cells are not known names.
func (s *source) topIsHeader(rows []sampleRow) (bool, error) {
	top, rest := rows[0].cells, rows[1:]
	if isPlaceholderHeader(top) && !allCells(rest, len(top)-1, func(cell string) bool { return hasLetter(cell) && placeholder.MatchString(cell) }) {
		return hasLetter(strings.Join(top, "")) || top[0] == "" || s.Kind == Vectors && len(top) > 2 && !allCells(rest, len(top)-1, allDigits), nil
	}
	if isMarked(rows[0].text) && allCells(rest, 0, isNumber) {
		return false, fmt.Errorf("%.80q may be a comment or data; give --skip %d or --header no", rows[0].text, rows[0].line)
	}
	var dates timeReader
	isValue := func(cell string) bool {
		if isNumber(cell) {
			return true
		}
		_, err := dates.readDate(cell)
		return err == nil || errors.Is(err, errAmbiguous)
	}
	hasDigit := func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }
	looksLikeData := false
	for i, cell := range top {
		switch {
		case isMissing(cell):
		case isValue(cell):
			looksLikeData = true
		case allCells(rest, i, isValue) && (i > 0 || !slices.ContainsFunc(top, isNumber) || s.Kind == Vectors && len(rest) > titleRows):
			return true, nil
		case endsInID(cell) && !allCells(rest, i, endsInID):
			return true, nil
		case hasDigit(cell) && allCells(rest, i, hasDigit),
			slices.ContainsFunc(rest, func(row sampleRow) bool { return slices.Contains(row.cells, cell) }):
			looksLikeData = true
		}
	}
	if looksLikeData {
		return false, nil
	}
	return false, fmt.Errorf("%.80q may be a header or data; give --header yes or --header no", rows[0].text)
}

// isPlaceholderHeader knows names such as V1,V2 and col_0,col_1, and the 0,1 of pandas.
func isPlaceholderHeader(cells []string) bool {
	if len(cells) > 1 && cells[0] == "" {
		cells = cells[1:]
	}
	firstNumber := 0
	for i, cell := range cells {
		digits := cell[len(strings.TrimRight(cell, "0123456789")):]
		number, _ := strconv.Atoi(digits)
		if i == 0 && hasLetter(cell) {
			firstNumber = min(number, 1)
		}
		if !placeholder.MatchString(cell) || number != firstNumber+i {
			return false
		}
	}
	return true
}
