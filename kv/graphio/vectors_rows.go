package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// readVectorRows reads vectors from a format of rows: a column for each dimension, or one column of lists.
func (s *source) readVectorRows(read rowReader, visit visitVector) error {
	var entries []int
	var vector []float32
	return read(s, func(r *row) (err error) {
		if entries == nil {
			if entries, err = r.vectorColumns(); err != nil {
				return err
			}
		}
		vector = vector[:0]
		for _, at := range entries {
			if vector, err = r.appendEntries(vector, at); err != nil {
				return fmt.Errorf("column %[1]q: %[2]w; if it is no part of the vector, give --id %[3]s or --column %[3]s:ignore",
					r.columns[at].heading, err, shellWord(r.columns[at].heading))
			}
		}
		id := r.text(idRole)
		if id == "" && r.at[idRole] >= 0 {
			return errors.New("the id is empty")
		}
		return visit(id, vector)
	})
}

// vectorColumns tells from the first row which columns hold the vector, and whether an unnamed one holds ids.
func (r *row) vectorColumns() ([]int, error) {
	entries := slices.Clone(r.props)
	lists := slices.DeleteFunc(slices.Clone(entries), func(at int) bool { return !strings.HasPrefix(r.rawText(at), "[") })
	if len(lists) > 1 {
		return nil, fmt.Errorf("both %q and %q hold lists; leave one out with --column NAME:ignore",
			r.columns[lists[0]].heading, r.columns[lists[1]].heading)
	}
	if len(entries) > 1 && r.at[idRole] < 0 && r.IDs == "" && !slices.Contains(lists, entries[0]) && !r.columns[entries[0]].fixed {
		text := r.rawText(entries[0])
		if _, isWhole := wholeNumber(text); isWhole && (r.positional || len(lists) == 1 || r.stem(entries[0]) != r.stem(entries[1])) {
			return nil, fmt.Errorf("the first column may hold ids or numbers of the vectors; give --id %d, or --ids rows if there are no ids", entries[0]+1)
		}
		if !isNumber(text) {
			r.give(entries[0], idRole)
			entries = entries[1:]
		}
	}
	if len(lists) == 1 {
		for _, at := range entries {
			if at != lists[0] {
				r.columns[at].role = ignoredRole
			}
		}
		return lists, nil
	}
	entries = slices.DeleteFunc(entries, func(at int) bool { return r.columns[at].heading == "" && r.rawText(at) == "" })
	return entries, r.checkAlike(entries)
}

// stem is the name of a column without its number.
func (l *layout) stem(at int) string { return strings.TrimRight(l.columns[at].name, "0123456789") }

// checkAlike keeps a column such as class from becoming one more dimension beside x0, x1 and x2.
func (l *layout) checkAlike(entries []int) error {
	if len(entries) < 3 {
		return nil
	}
	usual := l.stem(entries[len(entries)/2])
	odd := slices.DeleteFunc(slices.Clone(entries), func(at int) bool { return l.stem(at) == usual || l.columns[at].fixed })
	if len(odd) == 0 || 2*len(odd) >= len(entries) {
		return nil
	}
	return fmt.Errorf("the column %[1]q is named unlike the dimensions; give --column %[2]s:ignore, or --column %[2]s:float if it is one",
		l.columns[odd[0]].heading, shellWord(l.columns[odd[0]].heading))
}

func (r *row) appendEntries(vector []float32, at int) ([]float32, error) {
	if r.values != nil {
		switch value := r.values[at].(type) {
		case []float32:
			return append(vector, value...), nil
		case float64:
			return append(vector, float32(value)), nil
		}
	}
	text := r.rawText(at)
	if strings.HasPrefix(text, "[") {
		return parseVector(vector, vectorEntries(text))
	}
	entry, err := parseEntry(text)
	return append(vector, entry), err
}
