package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func countAndDim(words []string) (count, dim int, isHeader bool) {
	if len(words) != 2 {
		return 0, 0, false
	}
	count, countErr := strconv.Atoi(words[0])
	dim, dimErr := strconv.Atoi(words[1])
	return count, dim, countErr == nil && dimErr == nil && count >= 0 && dim > 0
}

// readWord2Vec reads lines of an id and its numbers. word2vec starts with their count and dimension, and GloVe does not.
func (s *source) readWord2Vec(visit visitVector) error {
	var cutter splitter
	var vector []float32
	announced, dim, rows, leastIDWords := -1, 0, 0, 1
	err := s.eachLine(func(_ int, line string) error {
		words, err := cutter.words(line)
		if err != nil {
			return err
		}
		if dim == 0 {
			if count, stated, isHeader := countAndDim(words); isHeader {
				announced, dim = count, stated
				return checkDimensions(dim)
			}
			if isComment(line) && (len(words) == 1 || slices.ContainsFunc(words[1:], isNotNumber)) {
				return nil
			}
			if dim = len(words) - 1; s.IDs != "" || startsWithFraction(words) {
				dim, leastIDWords = len(words), 0
			}
		}
		// GloVe has a few words with spaces in them, such as ". . .".
		idWords := len(words) - dim
		if idWords < leastIDWords || idWords > leastIDWords && (leastIDWords == 0 || !isNotNumber(words[idWords-1])) {
			return fmt.Errorf("the line has %d numbers, and should have %d", len(words)-leastIDWords, dim)
		}
		if vector, err = parseVector(vector[:0], words[idWords:]); err != nil {
			return err
		}
		rows++
		return visit(strings.Join(words[:idWords], " "), vector)
	})
	if err == nil && announced >= 0 && rows != announced {
		return fmt.Errorf("the first line announces %d vectors, but the file has %d", announced, rows)
	}
	return err
}

// startsWithFraction knows a matrix without ids, as NumPy's savetxt writes one.
func startsWithFraction(words []string) bool {
	return isNumber(words[0]) && strings.ContainsAny(words[0], ".,")
}

func isNotNumber(text string) bool {
	_, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return err != nil
}

func parseVector(vector []float32, entries []string) ([]float32, error) {
	for _, entry := range entries {
		number, err := parseEntry(entry)
		if err != nil {
			return nil, err
		}
		vector = append(vector, number)
	}
	return vector, nil
}

func parseEntry(text string) (float32, error) {
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 32)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%.40s is too large for a vector", text)
	} else if err != nil {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	return float32(number), nil
}
