package graphio

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Row is one row of a file of edges or hyperedges. Its slices last until the next row, and its strings may be parts
// of a larger block, so clone those that are kept for long.
type Row struct {
	Line     int      // from 1; in a binary file, the row
	Cells    []string // as text, one for each column
	From, To string   // of an edge
	Members  []string // of a hyperedge
	Type     string   // empty if neither the row nor [File.Type] gives one
}

// ReadRows reads a file of [Edges] or [Hyperedges] without storing it. It passes the names of the columns to header,
// once and first, and then each row to visit, in order. Ends, members and types are found as [Import] finds them; the
// other cells are only text. A fault in the file, or an error from header or visit, is returned as an [*Error].
func ReadRows(ctx context.Context, file File, header func(names []string) error, visit func(Row) error) error {
	return withSource(ctx, file, ImportOptions{}, func(s *source) error {
		read, err := s.textRows()
		if err != nil {
			return err
		}
		var cells []string
		err = read(s, func(r *row) (err error) {
			if r.kind != s.Kind {
				return nil
			}
			if s.report.Rows++; s.report.Rows == 1 {
				if err := header(r.names()); err != nil {
					return err
				}
			}
			found, err := r.asText(cells[:0])
			if cells = found.Cells; err != nil {
				return err
			}
			return visit(found)
		})
		if err == nil && s.report.Rows == 0 {
			err = header(s.layoutOf(s.Kind).names())
		}
		return err
	})
}

// textRows returns the file's reader, ready to know all columns by the first row.
func (s *source) textRows() (rowReader, error) {
	format, err := s.format()
	switch s.onlyText = true; {
	case err != nil:
		return nil, err
	case s.Kind != Edges && s.Kind != Hyperedges:
		return nil, fmt.Errorf("only edges and hyperedges are read by row, not %s", s.Kind)
	case format.rows == nil || format.wholeGraph && format.kinds != nil || format.kinds != nil && !slices.Contains(format.kinds, s.Kind):
		return nil, fmt.Errorf("the format %s is not a table of %s", s.report.Format, s.Kind)
	case s.report.Format == jsonLinesFormat || s.report.Format == networkxFormat: // Each line names its own columns.
		err = cmp.Or(format.rows(s, func(*row) error { return nil }), s.checkReferences())
	}
	return format.rows, err
}

func (l *layout) names() (names []string) {
	if l.allMembers {
		return []string{roleNames[membersRole]}
	}
	for _, c := range l.columns {
		names = append(names, c.heading)
	}
	return names
}

func (r *row) asText(cells []string) (found Row, err error) {
	found = Row{Line: r.line, Cells: cells, Type: cmp.Or(r.text(typeRole), r.Type)}
	for at := range r.columns {
		found.Cells = append(found.Cells, r.cellText(at))
	}
	if r.allMembers {
		found.Cells = append(found.Cells, strings.Join(slices.DeleteFunc(slices.Clone(r.cells), isEmpty), memberSeparators))
	}
	if r.kind == Hyperedges {
		found.Members = r.members()
	} else if found.From, err = r.id(fromRole); err == nil {
		found.To, err = r.id(toRole)
	}
	return found, err
}

func (r *row) cellText(at int) string {
	switch {
	case r.values == nil:
		return r.columns[at].text(r.cells[at])
	case at == r.at[membersRole]:
		return strings.Join(r.list(membersRole, memberSeparators), memberSeparators)
	}
	return textOf(r.values[at])
}
