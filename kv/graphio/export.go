package graphio

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/outfile"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/kv"
)

// ExportOptions are the settings of [Export].
type ExportOptions struct {
	// Property is the node property to write. It defaults to [DefaultVectors], unless the graph is written.
	Property string
	// Graph writes all nodes, edges and hyperedges, as .graphml and .jsonl always do. In CSV and Parquet these are
	// separate files: for out.csv, out.nodes.csv, out.edges.csv and, if there are any, out.hyperedges.csv.
	Graph bool
	// Neo4j writes the graph as CSV for neo4j-admin.
	Neo4j bool
	// Progress, if set, is told how many rows are done.
	Progress func(stage string, done, total int64)
}

// An ExportReport says what an export wrote.
type ExportReport struct {
	Files []ExportedFile `json:"files"`
	Notes []string       `json:"notes,omitempty"`
}

// An ExportedFile is one file of an export.
type ExportedFile struct {
	Path string `json:"path"`
	Rows int64  `json:"rows"`
}

type exporter struct {
	*kv.Snapshot
	options ExportOptions
	ctx     context.Context
	path    string
	files   []outfile.File
	report  ExportReport
}

// Export writes a property or the whole graph to path, in the format of its extension, and gzipped if that is
// followed by .gz. [Import] reads back exactly what was written: an id or name that the format cannot hold is an
// error. After an error, no file has changed.
func Export(ctx context.Context, snapshot *kv.Snapshot, path string, options ExportOptions) (ExportReport, error) {
	e := &exporter{Snapshot: snapshot, options: options, ctx: ctx, path: path}
	extension, plan := outfile.Extension(path), e.planProperty
	if e.options.Graph || e.options.Neo4j || extension == ".graphml" || extension == ".jsonl" {
		plan = e.planGraph
	}
	if err := plan(extension); err != nil {
		return ExportReport{}, err
	}
	if err := outfile.WriteAll(e.files...); err != nil {
		return ExportReport{}, err
	}
	return e.report, nil
}

func (e *exporter) plan(path string, rows int64, write func(io.Writer) error) {
	e.files = append(e.files, outfile.File{Path: path, Write: write})
	e.report.Files = append(e.report.Files, ExportedFile{path, rows})
}

func (e *exporter) note(format string, args ...any) {
	e.report.Notes = append(e.report.Notes, fmt.Sprintf(format, args...))
}

func (e *exporter) noteMetric(property string, info kv.VectorInfo) {
	if info.Metric != kv.Cosine {
		e.note("files do not hold the metric of %s; import them with --metric %s", property, info.Metric)
	}
}

// stepper returns a function to call for each row of a stage.
func (e *exporter) stepper(stage string, rows int64) func() error {
	const stride = 1024
	meter, done := progress.Start(e.options.Progress, stage, rows), 0
	return func() error {
		if done++; done%stride != 1 {
			return nil
		}
		meter.Add(stride)
		return e.ctx.Err()
	}
}

var tableWriters = map[string]func(io.Writer, *outTable) error{".csv": writeCSV, ".parquet": writeParquet}

func (e *exporter) planProperty(extension string) error {
	property, write := cmp.Or(e.options.Property, DefaultVectors), tableWriters[extension]
	if write == nil && vectorPlans[extension] == nil {
		return fmt.Errorf("%s: the name must end in .emb, .npy, .tsv, .csv or .parquet for a property, "+
			"or in .graphml or .jsonl for the graph", e.path)
	}
	nodes := e.NodeSet()
	info, err := e.VectorInfo(property)
	switch ordinary := e.Stats().Properties; {
	case err == nil:
		e.noteMetric(property, info)
		if nodes.And(e.VectorSet(property)); nodes.GetCardinality() < uint64(e.Stats().Nodes) {
			e.note("nodes without a vector, left out: %d", uint64(e.Stats().Nodes)-nodes.GetCardinality())
		}
		if plan := vectorPlans[extension]; plan != nil {
			plan(&outVectors{e, property, nodes, info.Dim})
			return nil
		}
	case ordinary[property] > 0 && write == nil:
		return fmt.Errorf("the property %q does not hold vectors; export it to .csv or .parquet", property)
	case ordinary[property] > 0:
	case e.options.Property == "" && write != nil:
		return fmt.Errorf("%w; give --graph for the nodes and edges, or --property", err)
	case len(ordinary) > 0 && write != nil:
		return fmt.Errorf("%w; its other properties are %.200s", err, strings.Join(slices.Sorted(maps.Keys(ordinary)), ", "))
	default:
		return err
	}
	table := e.propertyTable(property, nodes, info.Dim > 0)
	if err := table.survey(); err != nil {
		return err
	}
	e.plan(e.path, table.count, func(w io.Writer) error { return write(w, table) })
	return nil
}

func (e *exporter) planGraph(extension string) error {
	write, stats := tableWriters[extension], e.Stats()
	whole := map[string]func(io.Writer, []*outTable) error{".graphml": writeGraphML, ".jsonl": writeJSONLines}[extension]
	switch {
	case e.options.Property != "":
		return fmt.Errorf("%s would hold the whole graph, so leave out --property", e.path)
	case e.options.Neo4j && extension != ".csv":
		return fmt.Errorf("%s: the name must end in .csv for neo4j-admin", e.path)
	case e.options.Neo4j && stats.Hyperedges > 0:
		return fmt.Errorf("neo4j-admin cannot hold hyperedges, and the database has %d", stats.Hyperedges)
	case e.options.Neo4j:
		write = writeNeo4j
	case write == nil && whole == nil:
		return fmt.Errorf("%s: the name must end in .csv, .parquet, .graphml or .jsonl for the graph", e.path)
	}
	for _, property := range slices.Sorted(maps.Keys(stats.Vectors)) {
		e.noteMetric(property, stats.Vectors[property].VectorInfo)
	}
	tables, rows := []*outTable{e.nodeTable(), e.edgeTable(), e.hyperedgeTable()}, int64(0)
	for _, table := range tables {
		if err := table.survey(); err != nil {
			return err
		}
		rows += table.count
	}
	if memberless := stats.Hyperedges - tables[2].count; memberless > 0 {
		e.note("hyperedges that have lost all their members, left out: %d", memberless)
	}
	if whole != nil {
		e.plan(e.path, rows, func(w io.Writer) error { return whole(w, tables) })
		return nil
	}
	for _, table := range tables {
		path := beside(e.path, "."+string(table.kind)+filepath.Ext(trimZipped(e.path)))
		// An older file of hyperedges must not pass for part of this export.
		if _, err := os.Stat(path); table.kind != Hyperedges || table.count > 0 || err == nil && !e.options.Neo4j {
			e.plan(path, table.count, func(w io.Writer) error { return write(w, table) })
		}
	}
	return nil
}

func cannotHold(format, what, text string) error {
	return fmt.Errorf("%s cannot hold the %s %.80q; export to .parquet, which can", format, what, text)
}
