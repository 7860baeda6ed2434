package graphio

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/outfile"
	"github.com/cairn/cairn/internal/sheet"
	"github.com/cairn/cairn/kv"
)

// ExportProperty writes one node property to path, in the format of its extension.
func ExportProperty(ctx context.Context, s *kv.Snapshot, property, path string) error {
	extension := outfile.Extension(path)
	if extension != ".emb" && extension != ".csv" {
		return fmt.Errorf("%s: the name must end in .emb or .csv", path)
	}
	cell := func(text string) string { return `"` + strings.ReplaceAll(sheet.Escape(text), `"`, `""`) + `"` }
	info, err := s.VectorInfo(property)
	if err != nil && (extension == ".emb" || s.Stats().Properties[property] == 0) {
		return err
	}
	return outfile.Write(path, func(w io.Writer) error {
		if info.Dim == 0 {
			_, _ = fmt.Fprintf(w, "id,%s\n", cell(property))
			return s.PropertyValues(property, s.NodeSet(), func(node uint32, value any) error {
				id, err := s.ID(node)
				_, _ = fmt.Fprintf(w, "%s,%s\n", cell(id), cell(fmt.Sprint(value)))
				return err
			})
		}
		nodes := s.VectorSet(property)
		nodes.And(s.NodeSet())
		line, delimiter := fmt.Appendf(nil, "%d %d", nodes.GetCardinality(), info.Dim), byte(' ')
		if extension == ".csv" {
			line, delimiter = []byte("id"), ','
			for i := range info.Dim {
				line = fmt.Appendf(line, ",x%d", i)
			}
		}
		_, _ = w.Write(append(line, '\n'))
		return s.ScanVectors(property, nodes, func(node uint32, vector []float32) error {
			id, err := s.ID(node)
			if err != nil {
				return err
			}
			if delimiter == ',' {
				id = cell(id)
			} else if strings.ContainsFunc(id, unicode.IsSpace) {
				return fmt.Errorf("word2vec text cannot hold the id %q; export to .csv", id)
			}
			line = append(line[:0], id...)
			for _, x := range vector {
				line = strconv.AppendFloat(append(line, delimiter), float64(x), 'g', -1, 32)
			}
			_, _ = w.Write(append(line, '\n'))
			return ctx.Err()
		})
	})
}
