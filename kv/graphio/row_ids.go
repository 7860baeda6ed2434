package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/outfile"
)

// rowIDs gives ids to the rows of a vector file that has none.
type rowIDs struct {
	*reading
	listed    []string
	mustExist bool // other files of the import have named nodes, and the row numbers have to be among them
}

const (
	rowNumbers = "rows"
	idsHint    = "give --ids FILE with an id on each line, or --ids rows if the ids are the row numbers from 0"
)

// beside returns the name of a file that goes with the one at path: for out.npy.gz and .ids.txt, out.ids.txt.gz.
func beside(path, suffix string) string {
	plain := trimZipped(path)
	return strings.TrimSuffix(plain, filepath.Ext(plain)) + suffix + path[len(plain):]
}

func trimZipped(path string) string {
	if extension := filepath.Ext(path); strings.EqualFold(extension, ".gz") {
		return strings.TrimSuffix(path, extension)
	}
	return path
}

// idsSuffix is where an export puts the ids of a format that has no place for them.
var idsSuffix = map[string]string{".npy": ".ids.txt", ".tsv": ".metadata.tsv"}

func (r *reading) newRowIDs() (*rowIDs, error) {
	rows := &rowIDs{reading: r, mustExist: r.IDs == "" && r.loader.NewNodes() > 0}
	if suffix := idsSuffix[outfile.Extension(r.Path)]; r.IDs == "" && r.Reader == nil && suffix != "" {
		if _, err := os.Stat(beside(r.Path, suffix)); err == nil {
			r.IDs, r.Header = beside(r.Path, suffix), cmp.Or(r.Header, "no")
		}
	}
	if r.IDs == "" || r.IDs == rowNumbers {
		return rows, nil
	}
	r.note("ids from %s", r.IDs)
	rows.listed = []string{}
	seen := idSet{}
	add := func(id string) error {
		rows.listed = append(rows.listed, strings.Clone(id))
		return seen.add(id)
	}
	return rows, withSource(r.ctx, File{Kind: Nodes, Path: r.IDs, Encoding: r.Encoding}, nil, func(s *source) error {
		if outfile.Extension(s.Path) == ".csv" {
			return s.readTable(func(r *row) error { return add(r.text(idRole)) })
		}
		return s.readIDLines(add)
	})
}

// readIDLines reads an id a line. As in the projector's metadata, several columns have tabs between them and a header.
func (s *source) readIDLines(add func(id string) error) error {
	column, isFirst := 0, true
	return s.eachLine(func(_ int, line string) error {
		cells := strings.Split(line, "\t")
		if isHeader := isFirst && len(cells) > 1; isHeader {
			column, isFirst = max(0, slices.IndexFunc(cells, func(name string) bool { return squeezed(name) == "id" })), false
			return nil
		}
		if isFirst = false; column >= len(cells) {
			return errors.New("the line has no id")
		}
		return add(cells[column])
	})
}

func (r *rowIDs) id(row int) (string, error) {
	if r.listed != nil {
		if row >= len(r.listed) {
			return "", fmt.Errorf("%s has only %d ids", r.IDs, len(r.listed))
		}
		return r.listed[row], nil
	}
	if row == 0 {
		if r.note("the row numbers from 0 are the ids"); r.IDs == "" && r.loader.Before().Stats().Nodes > 0 {
			return "", atLine(0, errors.New("the file has no ids and the database is not empty; "+idsHint))
		}
	}
	id := strconv.Itoa(row)
	if r.mustExist {
		if known, err := r.loader.HasNode(inSpace(r.IDSpace, id)); err != nil {
			return "", err
		} else if !known {
			return "", fmt.Errorf("the file has no ids, and the other files have no node %s; %s", id, idsHint)
		}
	}
	return id, nil
}
