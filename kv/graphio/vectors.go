package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/outfile"
	"github.com/cairn/cairn/kv"
)

// A visitVector takes a vector, which it must not keep. The id is empty if the file has none.
type visitVector func(id string, vector []float32) error

// IsVectorFile reports whether path has the extension of a format that holds vectors and could not be a list of ids.
func IsVectorFile(path string) bool {
	name := formatOfExtension[outfile.Extension(path)]
	return formats[name].vectors != nil || name == parquetFormat
}

// ReadVectors passes each vector of the file at path to visit, with its id, or its row number from 0 if the file has
// no ids. All have the same dimension. visit must not keep the slice.
func ReadVectors(ctx context.Context, path string, visit func(id string, vector []float32) error) error {
	return withSource(ctx, File{Kind: Vectors, Path: path}, ImportOptions{}, func(s *source) error {
		return s.readVectors(func(id string, vector []float32) error {
			if id == "" {
				return visit(strconv.FormatInt(s.report.Rows, 10), vector)
			}
			return visit(strings.Clone(id), vector)
		})
	})
}

func (s *source) readVectors(visit visitVector) error {
	format, err := s.format()
	if err != nil {
		return err
	}
	read := format.vectors
	if format.rows != nil && format.kinds == nil {
		read = func(s *source, visit visitVector) error { return s.readVectorRows(format.rows, visit) }
	} else if read == nil {
		return fmt.Errorf("the format %s holds no vectors", s.report.Format)
	}
	dim := 0
	err = read(s, func(id string, vector []float32) error {
		if dim = cmp.Or(dim, len(vector)); len(vector) != dim {
			return fmt.Errorf("the vector has %d dimensions, and those before it have %d", len(vector), dim)
		}
		if err := checkDimensions(dim); err != nil {
			return err
		}
		if at := slices.IndexFunc(vector, func(x float32) bool { return x-x != 0 }); at >= 0 {
			return fmt.Errorf("entry %d of the vector is %v", at+1, vector[at])
		}
		err := visit(id, vector)
		s.report.Rows++
		return err
	})
	if err == nil && dim == 0 {
		return errors.New("the file holds no vectors")
	}
	return err
}

func checkDimensions(dim int) error {
	if dim < 1 || dim > kv.MaxDimensions {
		return fmt.Errorf("a vector has %d dimensions; it needs 1 to %d", dim, kv.MaxDimensions)
	}
	return nil
}

func (r *reading) importVectors() error {
	property := cmp.Or(r.Property, DefaultVectors)
	rows, props := r.newRowIDs(), kv.Props{}
	defer rows.stop()
	err := r.readVectors(func(id string, vector []float32) (err error) {
		if r.report.Rows == 0 {
			r.note("%d dimensions, into the property %s", len(vector), property)
			if err := r.loader.DefineVectors(property, len(vector), r.Metric); err != nil {
				return err
			}
		}
		switch {
		case id == "":
			id, err = rows.id(int(r.report.Rows))
		case r.IDs != "":
			err = errors.New("the file has ids of its own; leave out --ids")
		default:
			err = r.checkUndescribed(id)
		}
		if err != nil {
			return err
		}
		props[property] = vector
		return r.describeNode(id, props)
	})
	if err != nil {
		return err
	}
	return rows.checkNoneLeft()
}
