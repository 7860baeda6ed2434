package graphio

import (
	"errors"
	"fmt"
	"strings"
)

// A splitter cuts lines into cells, and trims the blanks around those without quotes. The delimiter ' ' stands for
// any run of blanks.
//
// encoding/csv is its reference in tests. That cannot say whether a cell was quoted, has no limit on a row, and
// either refuses the inch mark in `5" disk` or lets an open quote swallow the file.
type splitter struct {
	delimiter byte
	noQuotes  bool
	cells     []string
}

var errManyColumns = fmt.Errorf("the row has more than the limit of %d columns", MaxColumns)

const quotesHint = "; if quotation marks are ordinary text in this file, give --no-quotes"

// split returns the cells of the row that starts with line, which last until the next call. more gives the next line
// of a quoted cell.
func (s *splitter) split(line string, more func() (string, bool)) (_ []string, err error) {
	s.cells = s.cells[:0]
	for len(s.cells) < MaxColumns {
		if line = s.skipPadding(line); line == "" && s.delimiter == ' ' {
			return s.cells, nil
		}
		var cell string
		if line != "" && line[0] == '"' && !s.noQuotes {
			if cell, line, err = unquote(line[1:], more); err != nil {
				return nil, err
			}
			if rest := s.skipPadding(line); s.delimiter != ' ' {
				line = rest
			}
			if s.cellEnd(line) > 0 {
				return nil, errors.New("text follows a closing quotation mark" + quotesHint)
			}
		} else {
			end := s.cellEnd(line)
			cell, line = trimBlanks(line[:end]), line[end:]
		}
		if s.cells = append(s.cells, cell); line == "" {
			return s.cells, nil
		}
		line = line[1:]
	}
	return nil, errManyColumns
}

func (s *splitter) skipPadding(line string) string {
	for line != "" && isBlank(line[0]) && (line[0] != s.delimiter || s.delimiter == ' ') {
		line = line[1:]
	}
	return line
}

func (s *splitter) cellEnd(line string) int {
	delimiter, other := s.delimiter, s.delimiter
	if delimiter == ' ' {
		other = '\t'
	}
	for i := range len(line) {
		if line[i] == delimiter || line[i] == other {
			return i
		}
	}
	return len(line)
}

// unquote reads a cell from after its opening quote, and returns what follows the closing one.
func unquote(line string, more func() (string, bool)) (cell, rest string, err error) {
	var joined strings.Builder
	for joined.Len() <= MaxRowBytes {
		piece, rest, closed := strings.Cut(line, `"`)
		switch {
		case !closed:
			joined.WriteString(piece + "\n")
			var has bool
			if line, has = more(); !has {
				return "", "", errors.New("a quotation mark is never closed" + quotesHint)
			}
		case strings.HasPrefix(rest, `"`):
			joined.WriteString(line[:len(piece)+1])
			line = rest[1:]
		case joined.Len() == 0:
			return piece, rest, nil
		default:
			return joined.String() + piece, rest, nil
		}
	}
	return "", "", fmt.Errorf("%w, or a quotation mark is never closed", errLongRow)
}

func noMoreLines() (string, bool) { return "", false }

// words cuts a line at runs of blanks.
func (s *splitter) words(line string) ([]string, error) {
	s.delimiter, s.noQuotes = ' ', true
	return s.split(line, noMoreLines)
}
