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
	Kind   Kind      `json:"kind"`
	Path   string    `json:"path"`
	Reader io.Reader `json:"-"`                // if set, it is read instead of Path, which then only names it
	Format string    `json:"format,omitempty"` // --as: one of [ImportFormats]; by default the name and the first bytes tell

	Encoding  string   `json:"encoding,omitempty"`  // --encoding: such as windows-1252; by default UTF-8, or what a byte-order mark says
	Delimiter string   `json:"delimiter,omitempty"` // --delimiter: one character, "tab" or "space"
	NoQuotes  bool     `json:"no_quotes,omitempty"` // --no-quotes: a quotation mark is ordinary text
	Skip      int      `json:"skip,omitempty"`      // --skip: lines to pass over at the top
	Header    string   `json:"header,omitempty"`    // --header: "yes" or "no"
	Columns   []string `json:"columns,omitempty"`   // --columns: names for the columns, in place of the file's own
	Decimal   string   `json:"decimal,omitempty"`   // --decimal: "point" or "comma"
	Dates     string   `json:"dates,omitempty"`     // --dates: "dmy", "mdy" or "ymd"
	TimeUnit  string   `json:"time_unit,omitempty"` // --time-unit: of times that are numbers; "s", "ms", "us", "ns", a spreadsheet's "days", or "years"

	// These name a column, or give its number from 1.
	ID     string `json:"id,omitempty"`     // --id
	From   string `json:"from,omitempty"`   // --from
	To     string `json:"to,omitempty"`     // --to
	Weight string `json:"weight,omitempty"` // --weight
	Time   string `json:"time,omitempty"`   // --time
	Key    string `json:"key,omitempty"`    // --key: what identifies an edge from one import to the next
	// ColumnTypes (--column) says what a column is: string, int, float, bool or datetime, or a list such as int[];
	// vector or json; label, type or members; or ignore.
	ColumnTypes map[string]string `json:"column_types,omitempty"`

	Labels    []string `json:"labels,omitempty"`     // --label: given to every node
	Type      string   `json:"type,omitempty"`       // --type: given to every edge that has none
	IDSpace   string   `json:"id_space,omitempty"`   // --id-space: a prefix for ids, so that 1 becomes User:1
	FromSpace string   `json:"from_space,omitempty"` // --from-space: the same for the sources of edges
	ToSpace   string   `json:"to_space,omitempty"`   // --to-space: the same for their targets
	SameIDs   bool     `json:"same_ids,omitempty"`   // --same-ids: a number in both ends' columns is one node
	Merge     bool     `json:"merge,omitempty"`      // --merge: an id may be listed again

	Property string    `json:"property,omitempty"` // --property: where features or vectors go
	Metric   kv.Metric `json:"metric,omitempty"`   // --metric: of the file's vectors
	IDs      string    `json:"ids,omitempty"`      // --ids: a file with the id of each row of vectors, or "rows" for the row numbers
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
