package graphio

import (
	"io"

	"github.com/cairn/cairn/kv"
)

// A Kind says what a file holds. A format that holds a whole graph, such as GraphML, is read whole under either
// Nodes or Edges.
type Kind string

// The kinds, in the order in which an import reads them.
const (
	Nodes      Kind = "nodes"
	Edges      Kind = "edges"
	Hyperedges Kind = "hyperedges"
	Features   Kind = "features"
	Vectors    Kind = "vectors"
)

// The properties that features and vectors go to unless a [File] names another.
const (
	DefaultFeatures = "features"
	DefaultVectors  = "embedding"
)

// Limits. Input past one of them is refused as soon as it is met.
const (
	MaxRowBytes = 32 << 20 // of a line, or of a row whose quotes span lines
	MaxColumns  = kv.MaxDimensions + 16
	MaxNesting  = 32 // of elements in GraphML, lists in GML, and values in JSON
)

// A File is one input and how to read it. Only Kind and Path are needed: the rest is for what the file does not say
// itself. Messages name a field by the flag of the cairn command that sets it.
type File struct {
	Kind   Kind
	Path   string
	Reader io.Reader // if set, it is read instead of Path, which then only names it
	Format string    // --as: one of [ImportFormats]; by default the name and the first bytes tell

	Encoding  string   // --encoding: such as windows-1252; by default UTF-8, or what a byte-order mark says
	Delimiter string   // --delimiter: one character, "tab" or "space"
	NoQuotes  bool     // --no-quotes: a quotation mark is ordinary text
	Skip      int      // --skip: lines to pass over at the top
	Header    string   // --header: "yes" or "no"
	Columns   []string // --columns: names for the columns, in place of the file's own
	Decimal   string   // --decimal: "point" or "comma"
	Dates     string   // --dates: "dmy", "mdy" or "ymd"
	TimeUnit  string   // --time-unit: of times that are numbers; "s", "ms", "us", "ns", a spreadsheet's "days", or "years"

	// These name a column, or give its number from 1.
	ID, From, To, Weight, Time string // --id, --from, --to, --weight, --time
	Key                        string // --key: what identifies an edge from one import to the next
	// ColumnTypes (--column) says what a column is: string, int, float, bool or datetime, or a list such as int[];
	// vector or json; label, type or members; or ignore.
	ColumnTypes map[string]string

	Labels             []string // --label: given to every node
	Type               string   // --type: given to every edge that has none
	IDSpace            string   // --id-space: a prefix for ids, so that 1 becomes User:1
	FromSpace, ToSpace string   // --from-space, --to-space: the same for one end of edges
	Merge              bool     // --merge: an id may be listed again

	Property string    // --property: where features or vectors go
	Metric   kv.Metric // --metric: of the file's vectors
	IDs      string    // --ids: a file with the id of each row of vectors, or "rows" for the row numbers
}

// A FileReport says how a file was read.
type FileReport struct {
	Path    string         `json:"path"`
	Kind    Kind           `json:"kind"`
	Format  string         `json:"format"`
	Rows    int64          `json:"rows"`
	Columns []ColumnReport `json:"columns,omitempty"`
	Notes   []string       `json:"notes,omitempty"` // what was decided or passed over
}

// A ColumnReport says what became of a column: its role, such as "source", or the type of its property.
type ColumnReport struct {
	Name string `json:"name"`
	As   string `json:"as"`
}
