package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/outfile"
)

// A format has one of the three readers.
type format struct {
	rows    rowReader
	graph   func(*reading) error
	vectors func(*source, visitVector) error

	kinds      []Kind // that it can hold; nil for any but features
	wholeGraph bool   // it may list a node after an edge has named it
	headless   bool   // each row names its own columns
}

const (
	tableFormat          = "table"
	konectFormat         = "konect"
	linqsCitesFormat     = "linqs-cites"
	networkxFormat       = "networkx"
	adjacencyFormat      = "adjlist"
	matrixMarketFormat   = "matrix-market"
	graphMLFormat        = "graphml"
	gmlFormat            = "gml"
	jsonLinesFormat      = "jsonl"
	parquetFormat        = "parquet"
	svmlightFormat       = "svmlight"
	linqsContentFormat   = "linqs-content"
	word2vecFormat       = "word2vec"
	word2vecBinaryFormat = "word2vec-binary"
	npyFormat            = "npy"
	fvecsFormat          = "fvecs"
)

var formats map[string]format

func init() { // A reader may look formats up, so a plain initialiser would be a cycle.
	edges, graph, vectors := []Kind{Edges}, []Kind{Edges, Nodes}, []Kind{Vectors}
	formats = map[string]format{
		tableFormat:          {rows: (*source).readTable},
		konectFormat:         {rows: (*source).readKonect, kinds: edges},
		linqsCitesFormat:     {rows: (*source).readCites, kinds: edges},
		networkxFormat:       {rows: (*source).readNetworkX, kinds: edges, headless: true},
		adjacencyFormat:      {graph: (*reading).importAdjacency, kinds: edges},
		matrixMarketFormat:   {graph: (*reading).importMatrixMarket, kinds: edges},
		graphMLFormat:        {rows: (*source).readGraphML, kinds: graph, wholeGraph: true},
		gmlFormat:            {rows: (*source).readGML, kinds: graph, wholeGraph: true, headless: true},
		jsonLinesFormat:      {rows: (*source).readJSONLines, wholeGraph: true, headless: true},
		parquetFormat:        {rows: (*source).readParquet},
		svmlightFormat:       {graph: (*reading).importFeatures, kinds: []Kind{Features}},
		linqsContentFormat:   {graph: (*reading).importFeatures, kinds: []Kind{Features, Nodes}},
		word2vecFormat:       {vectors: (*source).readWord2Vec, kinds: vectors},
		word2vecBinaryFormat: {vectors: (*source).readWord2VecBinary, kinds: vectors},
		npyFormat:            {vectors: (*source).readNpy, kinds: vectors},
		fvecsFormat:          {vectors: (*source).readFvecs, kinds: vectors},
	}
}

var formatOfExtension = map[string]string{
	".csv": tableFormat, ".tsv": tableFormat, ".cites": linqsCitesFormat, ".adjlist": adjacencyFormat, ".adj": adjacencyFormat,
	".mtx": matrixMarketFormat, ".graphml": graphMLFormat, ".gml": gmlFormat,
	".jsonl": jsonLinesFormat, ".ndjson": jsonLinesFormat, ".json": jsonLinesFormat, ".parquet": parquetFormat,
	".svm": svmlightFormat, ".content": linqsContentFormat,
	".emb": word2vecFormat, ".vec": word2vecFormat, ".bin": word2vecBinaryFormat, ".npy": npyFormat, ".fvecs": fvecsFormat,
}

// ImportFormats lists the values of [File.Format].
func ImportFormats() []string { return slices.Sorted(maps.Keys(formats)) }

// A signature is how the files of a format start.
type signature struct {
	start  *regexp.Regexp
	format string
	kind   Kind // if set, the only one for which it counts
}

var signatures = []signature{
	{regexp.MustCompile(`^PAR1\x15`), parquetFormat, ""},
	{regexp.MustCompile(`^.NUMPY`), npyFormat, ""},
	{regexp.MustCompile(`^\s*(<\?xml|<!--|<!DOCTYPE|<graphml)`), graphMLFormat, ""},
	{regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`), jsonLinesFormat, ""},
	{regexp.MustCompile(`^(?i)%+ ?MatrixMarket`), matrixMarketFormat, ""},
	{regexp.MustCompile(`^% ?(sym|asym|bip)\s`), konectFormat, ""},
	{regexp.MustCompile(`^(\s*(#.*\n|Creator\s+"[^"]*"|Version\s+\S+))*\s*graph\s*\[`), gmlFormat, ""},
	{regexp.MustCompile(`^(#.*\n)*\S+ \S+ \{('|\})`), networkxFormat, Edges},
	{regexp.MustCompile(`^\d+ \d+\n\S+ (?s:.{0,256})[\x00-\x08\x{FFFD}]`), word2vecBinaryFormat, Vectors},
	{regexp.MustCompile(`^(?s:..)\x00\x00`), fvecsFormat, Vectors},
	{regexp.MustCompile(`^[^ \n]*[,;][^ \n]*[,;][^ \n]*\r?\n`), tableFormat, Vectors},
}

// foreignStarts are files that would otherwise fail with a message about their encoding or columns.
var foreignStarts = map[string]string{
	"PK\x03\x04":       "this is a zip archive or a workbook; unpack it, or save the sheet as CSV",
	"*Vertices":        "this is Pajek, which is not supported; convert it to GraphML",
	"BZh91AY":          "this is compressed with bzip2; unpack it, or pipe it in",
	"\xFD7zXZ":         "this is compressed with xz; unpack it, or pipe it in",
	"\x28\xB5\x2F\xFD": "this is compressed with zstd; unpack it, or pipe it in",
}

// format goes by the flag, then by a telling extension, then by the first bytes.
func (s *source) format() (format, error) {
	text, err := s.text()
	if err != nil {
		return format{}, err
	}
	start, err := io.ReadAll(io.LimitReader(text, 4096))
	if err != nil {
		return format{}, err
	}
	for magic, advice := range foreignStarts {
		if strings.HasPrefix(string(start), magic) {
			return format{}, errors.New(advice)
		}
	}
	name := cmp.Or(s.Format, formatOfExtension[outfile.Extension(s.Path)])
	for _, known := range signatures {
		if name == "" && (known.kind == "" || known.kind == s.Kind) && known.start.Match(start) {
			name = known.format
		}
	}
	s.report.Format = cmp.Or(name, map[Kind]string{Features: svmlightFormat, Vectors: word2vecFormat}[s.Kind], tableFormat)
	return formats[s.report.Format], nil
}

// check refuses settings that mean nothing.
func (f *File) check() error {
	if !slices.Contains(kindOrder, f.Kind) {
		return fmt.Errorf("%q is not a kind of file", f.Kind)
	}
	for _, setting := range []struct {
		flag, value string
		allowed     []string
	}{
		{"as", f.Format, ImportFormats()},
		{"header", f.Header, []string{"yes", "no"}},
		{"decimal", f.Decimal, []string{"point", "comma"}},
		{"dates", f.Dates, []string{"dmy", "mdy", "ymd"}},
		{"time-unit", f.TimeUnit, slices.Sorted(maps.Keys(unitNames))},
	} {
		if setting.value != "" && !slices.Contains(setting.allowed, setting.value) {
			return fmt.Errorf("--%s must be one of %s, not %q", setting.flag, strings.Join(setting.allowed, ", "), setting.value)
		}
	}
	if f.Delimiter != "" && (len(f.delimiters()) != 1 || strings.ContainsAny(f.Delimiter, "\"\r\n")) {
		return fmt.Errorf("--delimiter must be one ASCII character, tab or space, not %q", f.Delimiter)
	}
	return nil
}
