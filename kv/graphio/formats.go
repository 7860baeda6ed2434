package graphio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/outfile"
)

const (
	tableFormat          = "table"
	svmlightFormat       = "svmlight"
	linqsContentFormat   = "linqs-content"
	word2vecFormat       = "word2vec"
	word2vecBinaryFormat = "word2vec-binary"
	npyFormat            = "npy"
	fvecsFormat          = "fvecs"
)

var formatOfExtension = map[string]string{
	".csv": tableFormat, ".tsv": tableFormat,
	".svm": svmlightFormat, ".content": linqsContentFormat,
	".emb": word2vecFormat, ".vec": word2vecFormat, ".bin": word2vecBinaryFormat,
	".npy": npyFormat, ".fvecs": fvecsFormat,
}

var graphReaders = map[string]func(*reading) error{
	tableFormat:        (*reading).importTable,
	svmlightFormat:     (*reading).importFeatures,
	linqsContentFormat: (*reading).importFeatures,
}

var vectorReaders = map[string]func(*source, visitVector) error{
	word2vecFormat:       (*source).readWord2Vec,
	word2vecBinaryFormat: (*source).readWord2VecBinary,
	npyFormat:            (*source).readNpy,
	fvecsFormat:          (*source).readFvecs,
}

// ImportFormats lists the values of [File.Format].
func ImportFormats() []string {
	formats := slices.AppendSeq(slices.Collect(maps.Keys(graphReaders)), maps.Keys(vectorReaders))
	slices.Sort(formats)
	return slices.Compact(formats)
}

func (s *source) format() (string, error) {
	usual := cmp.Or(map[Kind]string{Features: svmlightFormat, Vectors: word2vecFormat}[s.Kind], tableFormat)
	s.report.Format = cmp.Or(s.Format, formatOfExtension[outfile.Extension(s.Path)], usual)
	if !slices.Contains(ImportFormats(), s.report.Format) {
		return "", fmt.Errorf("--as must be one of %s, not %q", strings.Join(ImportFormats(), ", "), s.Format)
	}
	return s.report.Format, nil
}
