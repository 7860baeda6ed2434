package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// ImportOptions are the settings of [Import].
type ImportOptions struct {
	// Strict refuses an id that is neither in a node file nor in the database.
	Strict bool
	// Open, if set, takes the place of [os.Open] for every file that the import reads or looks for.
	Open func(path string) (*os.File, error) `json:"-"`
	// Progress, if set, is told how many bytes of each file are read.
	Progress func(stage string, done, total int64) `json:"-"`
}

// An ImportReport says how the files were read. The load's own report says what changed.
type ImportReport struct {
	Files []FileReport `json:"files"`
	// Unlisted counts the new nodes that no node file lists. It is 0 if no file lists any.
	Unlisted int `json:"unlisted"`
}

// An importer is what the files of one import share.
type importer struct {
	loader  *kv.Loader
	options ImportOptions
	spaces  map[string]bool // of the files that list nodes
}

// A reading is the import of one file.
type reading struct {
	*importer
	*source
	queue    edgeQueue
	unlisted map[string]int // under Strict, the first line that names each id that the file has not listed so far
	vectors  map[string]int // the dimensions of the vector properties among its nodes

	usedSpaces []string // by the ends of edges; nil before the first edge
	keys       *twoKeys // nil unless the ends look like them

	described roaring.Bitmap // the nodes that a file of features or vectors has had a row for
}

var kindOrder = []Kind{Nodes, Edges, Hyperedges, Features, Vectors}

// Import reads files into a load, those of nodes first. Return its error from the load, and nothing changes. A fault
// in a file is an [*Error].
func Import(ctx context.Context, loader *kv.Loader, files []File, options ImportOptions) (report ImportReport, err error) {
	im := &importer{loader: loader, options: options, spaces: map[string]bool{}}
	byKind := func(a, b File) int { return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind) }
	for _, file := range slices.SortedStableFunc(slices.Values(files), byKind) {
		err := withSource(ctx, file, options, func(s *source) error {
			r := &reading{importer: im, source: s, queue: edgeQueue{loader: loader}, unlisted: map[string]int{}, vectors: map[string]int{}}
			err := r.read()
			if err = cmp.Or(r.queue.drain(), err); err == nil { // What is queued comes from earlier lines.
				err = r.finish()
			}
			report.Files = append(report.Files, s.report)
			return err
		})
		if err != nil {
			return ImportReport{}, err
		}
	}
	if len(im.spaces) > 0 {
		report.Unlisted = loader.UnlistedNodes()
	}
	return report, nil
}

func (r *reading) read() error {
	if r.Kind == Vectors {
		return r.importVectors()
	}
	format, err := r.format()
	switch {
	case err != nil:
		return err
	case format.kinds != nil && !slices.Contains(format.kinds, r.Kind), r.Kind == Features && format.rows != nil:
		return fmt.Errorf("the format %s does not hold %s; give the file to --%s, or name another format with --as",
			r.report.Format, r.Kind, append(slices.Clone(format.kinds), Nodes)[0])
	case format.rows != nil:
		if format.headless && r.loader.Syncs() { // A row clears the properties that only later ones have, too.
			notes := r.report.Notes
			if err := format.rows(r.source, func(*row) error { return nil }); err != nil {
				return err
			}
			r.report.Notes = notes
		}
		return format.rows(r.source, r.addRow)
	}
	return format.graph(r)
}

func (r *reading) finish() error {
	if len(r.unlisted) > 0 {
		id := slices.MinFunc(slices.Sorted(maps.Keys(r.unlisted)), func(a, b string) int { return r.unlisted[a] - r.unlisted[b] })
		return atLine(r.unlisted[id], errUnlisted(id))
	}
	for _, property := range slices.Sorted(maps.Keys(r.vectors)) {
		if err := r.loader.DefineVectors(property, r.vectors[property], r.Metric); err != nil {
			return err
		}
	}
	if r.Kind == Edges && len(r.Labels) > 0 && !slices.ContainsFunc(r.layouts, func(l *layout) bool { return l.kind == Nodes }) {
		return errors.New("the file lists no nodes for --label to go to")
	}
	if r.Kind == Nodes {
		r.loader.SyncLabels(r.Labels...)
	} else if r.Kind == Edges && r.Type != "" {
		r.loader.SyncTypes(r.Type)
	}
	r.describeColumns()
	return cmp.Or(r.checkReferences(), r.labelEnds())
}

func errUnlisted(id string) error {
	return fmt.Errorf("no node file lists %.80q, and --strict refuses that", id)
}

func (r *reading) addRow(from *row) error {
	r.report.Rows++
	switch from.kind {
	case Nodes:
		node, err := from.node(r.loader.Syncs())
		if err != nil {
			return err
		}
		return r.addNode(node, from.columns[from.at[idRole]].space)
	case Hyperedges:
		hyperedge, err := from.hyperedge(r.loader.Syncs())
		if err != nil {
			return err
		}
		return r.addHyperedge(from.line, hyperedge)
	}
	var edge kv.Edge
	if err := from.edge(&edge, r.loader.Syncs()); err != nil {
		return err
	}
	if r.usedSpaces == nil {
		if err := r.meetEnds(&edge, from.columns[from.at[fromRole]], from.columns[from.at[toRole]]); err != nil {
			return err
		}
	}
	if r.keys != nil {
		if err := r.keys.check(&edge); err != nil {
			return err
		}
	}
	if from.key < 0 && r.Key != "" {
		return fmt.Errorf("the edge has no %q, which --key names", r.Key)
	} else if from.key < 0 {
		return r.addEdge(from.line, &edge)
	}
	if edge.Type = cmp.Or(edge.Type, r.Type); r.options.Strict {
		if err := r.requireListed(from.line, edge.From, edge.To); err != nil {
			return err
		}
	}
	return r.loader.AddKeyedEdge(edge, from.columns[from.key].name)
}

func (r *reading) requireListed(line int, ids ...string) error {
	if err := r.queue.drain(); err != nil {
		return err
	}
	for _, id := range ids {
		known, err := r.loader.HasNode(id)
		switch {
		case err != nil:
			return err
		case !known && !formats[r.report.Format].wholeGraph:
			return errUnlisted(id)
		case !known:
			r.unlisted[strings.Clone(id)] = line
		}
	}
	return nil
}

// describeNode sets properties of a node, without counting as the place that lists it.
func (r *reading) describeNode(id string, props kv.Props) error {
	if id = inSpace(r.IDSpace, id); r.options.Strict {
		if err := r.requireListed(0, id); err != nil {
			return err
		}
	}
	if err := r.loader.PutNode(kv.Node{ID: id, Labels: r.Labels, Props: props}); err != nil {
		return err
	}
	node, _, err := r.loader.LookUp(id)
	r.described.Add(node)
	return err
}

func (r *reading) checkUndescribed(id string) error {
	node, found, err := r.loader.LookUp(inSpace(r.IDSpace, id))
	if found && !r.Merge && r.described.Contains(node) {
		return fmt.Errorf("the id %.80q is listed twice; give --merge to keep the last", id)
	}
	return err
}

func (r *reading) addNode(node kv.Node, space string) error {
	if err := r.queue.drain(); err != nil {
		return err
	}
	if !r.spaces[space] {
		r.spaces[space] = true
	}
	delete(r.unlisted, node.ID)
	for property, value := range node.Props {
		if vector, is := value.([]float32); is {
			r.vectors[property] = len(vector)
		}
	}
	if r.Merge {
		return r.loader.ListNode(node)
	}
	err := r.loader.AddNode(node)
	if errors.Is(err, kv.ErrExists) {
		return fmt.Errorf("the id %.80q is listed twice; give each file an --id-space if these are different nodes, "+
			"or --merge if they are one", node.ID)
	}
	return err
}

func (r *reading) addEdge(line int, edge *kv.Edge) error {
	if edge.Type == "" {
		edge.Type = r.Type
	}
	if r.options.Strict {
		if err := r.requireListed(line, edge.From, edge.To); err != nil {
			return err
		}
	}
	return r.queue.add(line, edge)
}

func (r *reading) addHyperedge(line int, hyperedge kv.Hyperedge) error {
	err := r.queue.drain()
	if hyperedge.Type = cmp.Or(hyperedge.Type, r.Type); err == nil && r.options.Strict {
		err = r.requireListed(line, hyperedge.Members...)
	}
	if err != nil {
		return err
	}
	return r.loader.AddHyperedge(hyperedge)
}
