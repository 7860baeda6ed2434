package graphio

import (
	"regexp"
	"slices"
	"strings"
)

// A sample is the first lines of a table, from which its shape is told.
type sample struct {
	lines     []string
	firstLine int
	noQuotes  bool
}

const (
	sampleLines = 1000
	sampleBytes = 256 << 10
)

func (s *source) readSample() (sample, error) {
	lines, err := s.lines()
	if err != nil {
		return sample{}, err
	}
	taken, size := sample{firstLine: lines.number + 1, noQuotes: s.NoQuotes}, 0
	for filled := 0; filled < 4 || filled < sampleLines && size < sampleBytes; {
		line, more := lines.next()
		if !more {
			return taken, lines.failure()
		}
		if size += len(line) + 1; size > 4*MaxRowBytes || len(taken.lines) > MaxColumns {
			break
		}
		if taken.lines = append(taken.lines, line); trimBlanks(line) != "" && !isComment(line) {
			filled++
		}
	}
	return taken, nil
}

// A sampleRow is a row as one delimiter cuts it.
type sampleRow struct {
	line, lastLine int
	text           string
	cells          []string
	err            error
}

func (r sampleRow) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// A cut is a sample as one delimiter cuts it, without empty rows and comments.
type cut struct {
	delimiter byte
	rows      []sampleRow
}

func (s sample) cutAt(delimiter byte) cut {
	result, cutter := cut{delimiter: delimiter}, splitter{delimiter: delimiter, noQuotes: s.noQuotes}
	next := 0
	more := func() (string, bool) {
		if next == len(s.lines) {
			return "", false
		}
		next++
		return s.lines[next-1], true
	}
	for text, has := more(); has; text, has = more() {
		if isComment(text) {
			continue
		}
		row := sampleRow{line: s.firstLine + next - 1, text: text}
		row.cells, row.err = cutter.split(text, more)
		row.cells, row.lastLine = slices.Clone(row.cells), s.firstLine+next-1
		if row.err != nil || row.filled() > 0 {
			result.rows = append(result.rows, row)
		}
	}
	return result
}

// usualWidth returns the commonest number of cells, and how many rows have it.
func usualWidth(rows []sampleRow) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		if n := len(row.cells); row.err == nil {
			if counts[n]++; counts[n] > count || counts[n] == count && n > width {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

// fit counts the rows that the delimiter cuts alike. With ragged, rows need not be equally wide.
func (c cut) fit(ragged bool) (rows int) {
	if !ragged {
		if width, count := usualWidth(c.rows); width > 1 {
			return count
		}
	}
	for _, row := range c.rows {
		if len(row.cells) > 1 && ragged {
			rows++
		}
	}
	return rows
}

// blanksAndDecimalComma matches a row such as "a b 0,5", which a comma would cut just as evenly.
var blanksAndDecimalComma = regexp.MustCompile(`^[^,\s]+\s+[^,\s]+(\s+-?\d+(,\d+)?)+\s*$`)

// bestCut goes by the rows alone. cuts are in the order of preference.
func bestCut(cuts []cut, ragged bool) cut {
	best := cuts[0]
	for _, c := range cuts[1:] {
		tied := c.fit(ragged) == best.fit(ragged)
		if c.fit(ragged) > best.fit(ragged) ||
			tied && c.delimiter == ',' && c.fit(ragged) == 0 ||
			tied && c.delimiter == ' ' && best.delimiter == ',' && c.all(blanksAndDecimalComma.MatchString) {
			best = c
		}
	}
	return best
}

func (c cut) all(matches func(text string) bool) bool {
	return !slices.ContainsFunc(c.rows, func(row sampleRow) bool { return !matches(row.text) })
}

// allCells reports whether some rows have a cell in a column, and all of those match.
func allCells(rows []sampleRow, column int, matches func(cell string) bool) (some bool) {
	for _, row := range rows {
		if column < len(row.cells) && !isMissing(row.cells[column]) {
			if some = true; !matches(row.cells[column]) {
				return false
			}
		}
	}
	return some
}

// lastComment returns the text of the nearest comment above a line.
func (s sample) lastComment(line int) string {
	for _, text := range slices.Backward(s.lines[:line-s.firstLine]) {
		if text = strings.Trim(text, "#%-= \t"); text != "" {
			return text
		}
	}
	return ""
}
