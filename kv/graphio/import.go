// Package graphio reads graphs and vectors from the files that people have, and writes the ones that other tools
// want. docs/files.md describes the formats.
package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/kv"
)

// ImportOptions are the settings of [Import].
type ImportOptions struct {
	// Strict refuses an edge whose end is neither in a node file nor in the database.
	Strict bool
	// Progress, if set, is told how many bytes of each file are read.
	Progress func(stage string, done, total int64)
}

// An ImportReport says how the files were read. The load's own report says what changed.
type ImportReport struct {
	Files []FileReport `json:"files"`
	// Unlisted counts the new nodes that no node file lists. It is 0 if no file lists any.
	Unlisted int64 `json:"unlisted"`
}

// An importer is what the files of one import share.
type importer struct {
	loader  *kv.Loader
	options ImportOptions
}

// A reading is the import of one file.
type reading struct {
	*importer
	*source
}

var kindOrder = []Kind{Nodes, Edges, Hyperedges, Features, Vectors}

// Import reads files into a load, those of nodes first. Return its error from the load, and nothing changes. A fault
// in a file is an [*Error].
func Import(ctx context.Context, loader *kv.Loader, files []File, options ImportOptions) (report ImportReport, err error) {
	im := &importer{loader: loader, options: options}
	byKind := func(a, b File) int { return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind) }
	for _, file := range slices.SortedStableFunc(slices.Values(files), byKind) {
		err := withSource(ctx, file, options.Progress, func(s *source) error {
			err := (&reading{importer: im, source: s}).read()
			report.Files = append(report.Files, s.report)
			return err
		})
		if err != nil {
			return ImportReport{}, err
		}
	}
	return report, nil
}

func (r *reading) read() error {
	if !slices.Contains(kindOrder, r.Kind) {
		return fmt.Errorf("%q is not a kind of file", r.Kind)
	}
	if r.Kind == Vectors {
		return r.importVectors()
	}
	format, err := r.format()
	if err != nil {
		return err
	}
	if graphReaders[format] == nil {
		return fmt.Errorf("the format %s holds vectors; give the file to --vectors", format)
	}
	return graphReaders[format](r)
}

func inSpace(space, id string) string {
	if space == "" || id == "" {
		return id
	}
	return space + ":" + id
}

// describeNode sets properties of a node, without counting as the place that lists it.
func (r *reading) describeNode(id string, props kv.Props) error {
	return r.loader.PutNode(kv.Node{ID: inSpace(r.IDSpace, id), Labels: r.Labels, Props: props})
}

func (r *reading) addNode(node kv.Node) error {
	if r.Merge {
		return r.loader.PutNode(node)
	}
	err := r.loader.AddNode(node)
	if errors.Is(err, kv.ErrExists) {
		return fmt.Errorf("the id %.80q is listed twice; give each file an --id-space if these are different nodes, "+
			"or --merge if they are one", node.ID)
	}
	return err
}

func (r *reading) addEdge(edge kv.Edge) error {
	edge.Type = cmp.Or(edge.Type, r.Type)
	return r.loader.AddEdge(edge)
}
