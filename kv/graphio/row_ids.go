package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/outfile"
)

// rowIDs gives ids to the rows of a vector file that has none.
type rowIDs struct {
	*reading
	next      func() (id string, more bool) // nil without a file of ids, which is read in step with the vectors
	stop      func()
	failure   error // of that file
	mustExist bool  // other files of the import have named nodes, and the row numbers have to be among them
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

// Paths returns the files that an import of f opens: Path unless Reader is set, and any file of ids.
func (f File) Paths() (paths []string) {
	if f.Reader == nil {
		paths = append(paths, f.Path)
	}
	if ids := cmp.Or(f.IDs, f.idsBeside(ImportOptions{})); f.Kind == Vectors && ids != "" && ids != rowNumbers {
		paths = append(paths, ids)
	}
	return paths
}

// idsBeside returns the file of ids that an export left beside f, or nothing.
func (f File) idsBeside(options ImportOptions) string {
	suffix := idsSuffix[outfile.Extension(f.Path)]
	if f.IDs != "" || f.Reader != nil || suffix == "" {
		return ""
	}
	file, err := options.open(beside(f.Path, suffix))
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	} else if err == nil {
		_ = file.Close() // Nothing was written.
	}
	return beside(f.Path, suffix)
}

func (r *reading) newRowIDs() *rowIDs {
	rows := &rowIDs{reading: r, mustExist: r.IDs == "" && r.loader.NewNodes() > 0, stop: func() {}}
	if path := r.idsBeside(r.options); path != "" {
		r.IDs, r.Header = path, cmp.Or(r.Header, "no")
	}
	if r.IDs != "" && r.IDs != rowNumbers {
		r.note("ids from %s", r.IDs)
		rows.next, rows.stop = iter.Pull(rows.readFile)
	}
	return rows
}

func (r *rowIDs) readFile(yield func(id string) bool) {
	add := func(id string) error {
		err := r.checkUndescribed(id)
		if err == nil && !yield(id) {
			return errEnough
		}
		return err
	}
	file := File{Kind: Nodes, Path: r.IDs, Encoding: r.Encoding}
	r.failure = withSource(r.ctx, file, ImportOptions{Open: r.options.Open}, func(s *source) error {
		if outfile.Extension(s.Path) == ".csv" {
			return s.readTable(func(r *row) error { return add(r.text(idRole)) })
		}
		return s.readIDLines(add)
	})
}

// checkNoneLeft refuses a file with more ids than there were vectors.
func (r *rowIDs) checkNoneLeft() error {
	if r.next == nil {
		return nil
	}
	ids := r.report.Rows
	for _, more := r.next(); more; _, more = r.next() {
		ids++
	}
	if r.failure == nil && ids > r.report.Rows {
		return fmt.Errorf("it has %d vectors, but %s has %d ids", r.report.Rows, r.IDs, ids)
	}
	return r.failure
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
	if r.next != nil {
		if id, more := r.next(); more {
			return id, nil
		}
		return "", cmp.Or(r.failure, fmt.Errorf("%s has only %d ids", r.IDs, row))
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
