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
	scorer *embedder.Scorer // its method's own, if it was trained for the occasion
}

// gather reads or trains every embedding, and keeps those of the wanted nodes that can be compared. s is the
// study's snapshot, or one that hides some of its edges.
func (st *study) gather(ctx context.Context, s *kv.Snapshot, wanted *roaring.Bitmap) (*field, error) {
	all, scorers, common := make([]kv.Vectors, len(st.candidates)), make([]*embedder.Scorer, len(st.candidates)), wanted.Clone()
	for i, c := range st.candidates {
		var err error
		if scorers[i], all[i], err = st.vectors(ctx, s, c); err != nil {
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
		f.entrants = append(f.entrants, entrant{c.row, densePoints(all[i], f.nodes), scorers[i]})
	}
	if err := st.readGraph(ctx, s, f); err != nil || st.NoBaselines || len(st.Features) == 0 {
		return f, err
	}
	return f, st.addFeatureBaselines(ctx, s, f, wanted)
}

func coverage(nodes []uint32, wanted *roaring.Bitmap) float64 {
	return 100 * float64(wanted.AndCardinality(roaring.BitmapOf(nodes...))) / float64(wanted.GetCardinality())
}

func (st *study) vectors(ctx context.Context, s *kv.Snapshot, c candidate) (*embedder.Scorer, kv.Vectors, error) {
	if c.property != "" && !s.HidesEdges() {
		stored, err := s.Vectors(ctx, c.property)
		return nil, stored, err
	}
	record, resources := *c.record, st.Resources
	if report := resources.Progress; report != nil {
		resources.Progress = func(stage string, done, total int64) { report(c.row.Name+": "+stage, done, total) }
	}
	return embedder.TrainScorer(ctx, s, resources, record)
}

func (st *study) readGraph(ctx context.Context, s *kv.Snapshot, f *field) error {
	graph, err := walkers.Open(ctx, s, walkers.Selection{Weight: walkers.Unweighted}, st.Resources)
	if err != nil {
		return err
	}
	for _, node := range f.nodes {
		vertex, _ := graph.Vertex(node) // Every node is selected.
		f.vertices = append(f.vertices, vertex)
	}
	f.adjacency, err = graph.Matrix(ctx)
	return errors.Join(err, graph.Close())
}

// neighbors returns the vertices that the node at a place has an edge with, ascending.
func (f *field) neighbors(place int) []uint32 {
	neighbors, _ := f.adjacency.Row(int(f.vertices[place]))
	return neighbors
}

// addFeatureBaselines enters the nodes' features, alone and joined with DeepWalk. They do not narrow the field.
func (st *study) addFeatureBaselines(ctx context.Context, s *kv.Snapshot, f *field, wanted *roaring.Bitmap) error {
	nodes := wanted.ToArray()
	encoded, _, err := features.Source{Snapshot: s, Nodes: nodes}.Encode(ctx, st.Features)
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
	f.entrants = append(f.entrants, entrant{row: Row{Name: "features", Baseline: true, Coverage: coverage(known, wanted)}, points: raw})

	deepWalk := candidate{row: Row{Name: "deepwalk + features", Baseline: true}}
	deepWalk.record = &embedder.Provenance{Method: embedder.DeepWalk{}.Name(), Seed: st.Seed}
	_, walked, err := st.vectors(ctx, s, deepWalk)
	if errors.Is(err, kv.ErrInvalid) {
		st.note("No DeepWalk baseline: %v.", err)
		return nil
	}
	deepWalk.row.Coverage = coverage(append(known, walked.Nodes...), wanted)
	f.entrants = append(f.entrants, entrant{row: deepWalk.row, points: points{densePoints(walked, f.nodes).unit().dense, raw.sparse}})
	return err
}
