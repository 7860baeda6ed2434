package eval

import (
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A field is everything that competes on one training graph. Nothing in it has seen a hidden edge.
type field struct {
	nodes    []uint32 // ascending; a node's place is its index here
	entrants []entrant

	// adjacency counts the edges between two vertices, either way. It has the nodes that are not compared, too.
	adjacency linalg.Sparse
	vertices  []uint32 // by place
}

// An entrant is vectors to be scored, with a row for each place.
type entrant struct {
	row    Row
	points points
}

// hider is a [walkers.Selection.Hide].
type hider = func(from, to uint32) bool

// gather reads or trains every embedding, and keeps those of the wanted nodes that can be compared. hide may be nil.
func (st *study) gather(ctx context.Context, wanted *roaring.Bitmap, hide hider) (*field, error) {
	all, common := make([]kv.Vectors, len(st.candidates)), wanted.Clone()
	for i, c := range st.candidates {
		var err error
		if all[i], err = st.vectors(ctx, c, hide); err != nil {
			return nil, fmt.Errorf("%s: %w", c.row.Name, err)
		}
		if !st.AllNodes {
			common.And(roaring.BitmapOf(all[i].Nodes...))
		}
	}
	if common.IsEmpty() {
		return nil, refusal.Errorf("none of the task's %d nodes has a vector in every embedding", wanted.GetCardinality())
	}
	if left := wanted.GetCardinality() - common.GetCardinality(); left > 0 {
		st.note("Left out for want of a vector: %d of %d nodes.", left, wanted.GetCardinality())
	}
	f := &field{nodes: common.ToArray()}
	for i, c := range st.candidates {
		c.row.Coverage = coverage(all[i].Nodes, wanted)
		f.entrants = append(f.entrants, entrant{c.row, densePoints(all[i], f.nodes)})
	}
	if err := st.readGraph(ctx, f, hide); err != nil || st.NoBaselines || len(st.Features) == 0 {
		return f, err
	}
	return f, st.addFeatureBaselines(ctx, f, wanted, hide)
}

func coverage(nodes []uint32, wanted *roaring.Bitmap) float64 {
	return 100 * float64(wanted.AndCardinality(roaring.BitmapOf(nodes...))) / float64(wanted.GetCardinality())
}

func (st *study) vectors(ctx context.Context, c candidate, hide hider) (kv.Vectors, error) {
	if c.property != "" && hide == nil {
		return st.snapshot.Vectors(ctx, c.property)
	}
	record, resources := *c.record, st.Resources
	if own := record.Selection.Hide; own == nil {
		record.Selection.Hide = hide
	} else if hide != nil {
		record.Selection.Hide = func(from, to uint32) bool { return own(from, to) || hide(from, to) }
	}
	if report := resources.Progress; report != nil {
		resources.Progress = func(stage string, done, total int64) { report(c.row.Name+": "+stage, done, total) }
	}
	return embedder.Train(ctx, st.snapshot, resources, record)
}

func (st *study) readGraph(ctx context.Context, f *field, hide hider) error {
	graph, err := walkers.Open(ctx, st.snapshot, walkers.Selection{Weight: walkers.Unweighted, Hide: hide}, st.Resources)
	if err != nil {
		return err
	}
	for _, node := range f.nodes {
		vertex, _ := graph.Vertex(node) // Every node is selected.
		f.vertices = append(f.vertices, vertex)
	}
	f.adjacency, err = graph.Matrix(ctx)
	return err
}

// neighbors returns the vertices that the node at a place has an edge with, ascending.
func (f *field) neighbors(place int) []uint32 {
	neighbors, _ := f.adjacency.Row(int(f.vertices[place]))
	return neighbors
}

// addFeatureBaselines enters the nodes' features, alone and joined with DeepWalk. They do not narrow the field.
func (st *study) addFeatureBaselines(ctx context.Context, f *field, wanted *roaring.Bitmap, hide hider) error {
	nodes := wanted.ToArray()
	encoded, _, err := features.Source{Snapshot: st.snapshot, Nodes: nodes, Hide: hide}.Encode(ctx, st.Features)
	if err != nil {
		return err
	}
	var known []uint32
	for row, node := range nodes {
		if columns, _ := encoded.Row(row); len(columns) > 0 {
			known = append(known, node)
		}
	}
	places := make([]int, len(f.nodes))
	for place, node := range f.nodes {
		places[place] = int(wanted.Rank(node)) - 1
	}
	raw := sparsePoints(encoded).pick(places).unit()
	f.entrants = append(f.entrants, entrant{Row{Name: "features", Baseline: true, Coverage: coverage(known, wanted)}, raw})

	deepWalk := candidate{row: Row{Name: "deepwalk + features", Baseline: true}}
	deepWalk.record = &embedder.Provenance{Method: embedder.DeepWalk{}.Name(), Seed: st.Seed}
	walked, err := st.vectors(ctx, deepWalk, hide)
	if errors.Is(err, kv.ErrInvalid) {
		st.note("No DeepWalk baseline: %v.", err)
		return nil
	}
	deepWalk.row.Coverage = coverage(append(known, walked.Nodes...), wanted)
	f.entrants = append(f.entrants, entrant{deepWalk.row, points{densePoints(walked, f.nodes).unit().dense, raw.sparse}})
	return err
}
