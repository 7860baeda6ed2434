package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/kv"
)

// A matrix is a Matrix Market file being read. An entry is an edge from its row to its column.
type matrix struct {
	*reading
	banner             []string
	size, commentSize  []int64 // rows, columns and entries
	fromSpace, toSpace string
	cutter             splitter
	weights            numberReader
}

func (r *reading) importMatrixMarket() error {
	m := &matrix{reading: r, weights: numberReader{mark: first}}
	if err := r.eachLine(m.readLine); err != nil {
		return err
	}
	switch {
	case m.size == nil && r.report.Rows == 0:
		return errEmpty
	case m.size == nil:
		return nil
	case m.size[2] != r.report.Rows:
		return fmt.Errorf("the size line announces %d entries, but the file has %d", m.size[2], r.report.Rows)
	}
	return m.addEmptyRows()
}

func (m *matrix) readLine(number int, line string) error {
	words, err := m.cutter.words(strings.TrimLeft(line, "%"))
	switch {
	case isMarked(line) && m.banner == nil && len(words) > 0 && strings.EqualFold(words[0], "MatrixMarket"):
		return m.readBanner(strings.Fields(strings.ToLower(line)))
	case isMarked(line):
		m.commentSize = sizeLine(words)
		return nil
	case err != nil:
		return err
	}
	if m.report.Rows == 0 && m.size == nil {
		// Some collections comment the size line out. Then the first bare line is an entry.
		size := sizeLine(words)
		if m.size = m.commentSize; size != nil && (m.size == nil || slices.Contains(m.banner, "pattern") || slices.Equal(size, m.size)) {
			m.size = size
			return m.chooseSpaces()
		}
		if err := m.chooseSpaces(); err != nil {
			return err
		}
	}
	return m.readEntry(number, words)
}

func (m *matrix) readBanner(words []string) error {
	if m.banner = words; slices.Contains(words, "array") || slices.Contains(words, "complex") {
		return errors.New("only a coordinate matrix of real, integer or pattern entries is a graph")
	}
	if slices.Contains(words, "symmetric") || slices.Contains(words, "skew-symmetric") {
		m.note("symmetric: each entry is one edge")
	}
	return nil
}

func sizeLine(words []string) (size []int64) {
	for _, word := range words {
		if n, is := wholeNumber(word); is && n >= 0 {
			size = append(size, n)
		}
	}
	if len(size) != 3 || len(words) != 3 {
		return nil
	}
	return size
}

func (m *matrix) chooseSpaces() error {
	defer func() { m.usedSpaces = []string{m.fromSpace, m.toSpace} }()
	if m.fromSpace, m.toSpace = m.endSpaces(); m.size == nil || m.size[0] == m.size[1] {
		return nil
	}
	m.fromSpace, m.toSpace = cmp.Or(m.FromSpace, "row"), cmp.Or(m.ToSpace, "column")
	m.note("not square: rows are in the id space %s, and columns in %s", m.fromSpace, m.toSpace)
	if m.IDSpace != "" {
		return errors.New("the matrix is not square, so give --from-space and --to-space instead of --id-space")
	}
	return nil
}

func (m *matrix) readEntry(line int, words []string) error {
	if len(words) < 2 || len(words) > 3 {
		return fmt.Errorf("an entry is a row, a column and perhaps a value, but the line has %d cells", len(words))
	}
	var ends [2]int64
	for i := range ends {
		var is bool
		if ends[i], is = wholeNumber(words[i]); !is || ends[i] < 1 || m.size != nil && ends[i] > m.size[i] {
			return fmt.Errorf("%.40q is not a row or column of the matrix, counted from 1", words[i])
		}
	}
	edge := kv.Edge{From: numberedID(m.fromSpace, ends[0]), To: numberedID(m.toSpace, ends[1])}
	if len(words) == 3 {
		weight, err := m.weights.read(words[2])
		if edge.Weight = &weight; err != nil {
			return err
		}
	}
	m.report.Rows++
	return m.addEdge(line, &edge)
}

// addEmptyRows makes nodes of the rows and columns without entries, unless they would dwarf the file.
func (m *matrix) addEmptyRows() error {
	const perEntry, least = 16, 1 << 16
	if max(m.size[0], m.size[1]) > least+perEntry*m.size[2] {
		m.note("nearly all rows are empty, and those became no nodes")
		return nil
	}
	for side, space := range slices.Compact([]string{m.fromSpace, m.toSpace}) {
		for number := range m.size[side] {
			if err := cmp.Or(m.ctx.Err(), m.ensureNode(0, numberedID(space, number+1))); err != nil {
				return err
			}
		}
	}
	return nil
}
