package graphio

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/RoaringBitmap/roaring/v2"
)

// outVectors is the vectors of one property, to be written.
type outVectors struct {
	*exporter
	property string
	nodes    *roaring.Bitmap
	dim      int
}

var vectorPlans = map[string]func(*outVectors){
	".emb": (*outVectors).planWord2Vec,
	".csv": (*outVectors).planCSV,
	".npy": (*outVectors).planNpy,
	".tsv": (*outVectors).planProjector,
}

// An appendRow adds to a line what a file has for one node.
type appendRow func(line []byte, node uint32, id string, vector []float32) ([]byte, error)

func (v *outVectors) planRows(path, header string, add appendRow) {
	rows := int64(v.nodes.GetCardinality())
	v.plan(path, rows, func(w io.Writer) error {
		if _, err := io.WriteString(w, header); err != nil {
			return err
		}
		step, line := v.stepper("writing vectors", rows), []byte{}
		return v.ScanVectors(v.property, v.nodes, func(node uint32, vector []float32) error {
			id, err := v.ID(node)
			if err == nil {
				line, err = add(line[:0], node, id, vector)
			}
			if err == nil {
				_, err = w.Write(line)
			}
			if err != nil {
				return err
			}
			return step()
		})
	})
}

func appendVector(to []byte, vector []float32, separator byte) []byte {
	for i, entry := range vector {
		if i > 0 {
			to = append(to, separator)
		}
		to = strconv.AppendFloat(to, float64(entry), 'g', -1, 32)
	}
	return to
}

func (v *outVectors) planWord2Vec() {
	header := fmt.Sprintf("%d %d\n", v.nodes.GetCardinality(), v.dim)
	v.planRows(v.path, header, func(line []byte, _ uint32, id string, vector []float32) ([]byte, error) {
		if strings.ContainsFunc(id, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return nil, cannotHold("word2vec text", "id", id)
		}
		return append(appendVector(append(append(line, id...), ' '), vector, ' '), '\n'), nil
	})
}

func (v *outVectors) planCSV() {
	header := []byte("id")
	for i := range v.dim {
		header = fmt.Appendf(header, ",x%d", i)
	}
	v.planRows(v.path, string(header)+"\n", func(line []byte, _ uint32, id string, vector []float32) ([]byte, error) {
		line, err := plainCSV.appendText(line, "id", id)
		return append(appendVector(append(line, ','), vector, ','), '\n'), err
	})
}

// planNpy writes the header itself, because npyio wants the whole matrix in memory.
func (v *outVectors) planNpy() {
	const start, headerBytes = "\x93NUMPY\x01\x00", 128
	description := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", v.nodes.GetCardinality(), v.dim)
	size := headerBytes - len(start) - 2
	header := fmt.Appendf(little.AppendUint16([]byte(start), uint16(size)), "%-*s\n", size-1, description)
	v.planRows(v.path, string(header), func(line []byte, _ uint32, _ string, vector []float32) ([]byte, error) {
		for _, entry := range vector {
			line = little.AppendUint32(line, math.Float32bits(entry))
		}
		return line, nil
	})
	v.planRows(beside(v.path, idsSuffix[".npy"]), "", func(line []byte, _ uint32, id string, _ []float32) ([]byte, error) {
		return append(append(line, id...), '\n'), checkBare("a list of ids", "id", id)
	})
}

func (v *outVectors) planProjector() {
	const format = "the projector's TSV"
	v.planRows(v.path, "", func(line []byte, _ uint32, _ string, vector []float32) ([]byte, error) {
		return append(appendVector(line, vector, '\t'), '\n'), nil
	})
	v.planRows(beside(v.path, idsSuffix[".tsv"]), "id\tlabel\n", func(line []byte, node uint32, id string, _ []float32) ([]byte, error) {
		labels, err := v.Labels(node)
		label := strings.Join(labels, ";")
		return fmt.Appendf(line, "%s\t%s\n", id, label), cmp.Or(err, checkBare(format, "id", id), checkBare(format, "label", label))
	})
}

// checkBare is for a format that has no quotes.
func checkBare(format, what, text string) error {
	if text != trimBlanks(text) || strings.ContainsFunc(text, unicode.IsControl) || strings.HasPrefix(text, "\uFEFF") {
		return cannotHold(format, what, text)
	}
	return nil
}
