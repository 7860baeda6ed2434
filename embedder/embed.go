package embedder

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A Report says what [Embed] did.
type Report struct {
	Provenance
	// Embedded is the number of nodes that got a vector.
	Embedded int `json:"embedded"`
	// Skipped is the ids of the selected nodes that got none, because they have no edge to learn from.
	Skipped []string `json:"skipped"`
	// Updated says that nodes were placed by the stored model, and nothing was trained.
	Updated bool `json:"updated,omitempty"`
	// Resumed says that training went on from a checkpoint.
	Resumed bool `json:"resumed,omitempty"`
	// Needs is the estimate that was made before training.
	Needs *Needs `json:"needs,omitempty"`
}

// A job is what a method has to work with.
type job struct {
	graph    *walkers.Graph
	seed     uint64
	threads  int
	progress func(stage string, done, total int64)

	snapshot  *kv.Snapshot
	selection walkers.Selection
	memory    int64
}

func (j *job) team() linalg.Team { return linalg.Team{Threads: j.threads} }

// eachVertex calls visit for every vertex, in parallel.
func (j *job) eachVertex(ctx context.Context, visit func(vertex uint32)) error {
	return parallel.Ranges(ctx, j.threads, j.graph.Len(), 4096, func(_, from, to int) error {
		for vertex := from; vertex < to; vertex++ {
			visit(uint32(vertex))
		}
		return nil
	})
}

// The purposes for which random streams are drawn from a job's seed. Walks have the numbers below these.
const (
	initStream = 16 + iota
	taskStream
)

// Embed trains a vector for each node on a snapshot, while reads and writes go on, and stores them in property.
// Readers see the whole old embedding or the whole new one. If it fails or ctx ends, nothing changes.
//
// If property already holds an embedding, the settings and options that are not given are taken from its record, and
// a nil method means the same method. Otherwise a nil method means [DeepWalk].
func Embed(ctx context.Context, db *kv.DB, resources walkers.Resources, property string, method Method, options ...Option) (Report, error) {
	r := request{resources: resources}
	if r.apply(options); r.updates {
		return r.update(ctx, db, property, method)
	}
	var report Report
	err := db.Draft(ctx, property, func(draft *kv.Draft) error {
		if err := draft.CheckVectors(kv.VectorInfo{Dim: 1}); err != nil {
			return err
		}
		method, recorded, err := r.complete(draft.Snapshot, property, method, options)
		if err != nil {
			return err
		}
		report.Provenance = Provenance{Method: method.Name(), Selection: r.selection, Seed: r.seed, Kernels: vec.KernelSet(), GraphVersion: draft.Version()}
		if method, report.Settings, err = resolve(method, recorded); err != nil {
			return err
		}
		if err := r.claimCompanion(draft, property, method); err != nil {
			return err
		}
		t, err := r.train(ctx, draft.Snapshot, method)
		if err != nil {
			return err
		}
		draft.AtCommit(func(tx *kv.Tx, meanwhile kv.Meanwhile) error { return placeAgain(ctx, tx, property, meanwhile.Placed) })
		report.Aligned = t.aligned
		report.Embedded, report.LastNode = len(t.vectors.Nodes), draft.NodeSet().Maximum()
		skipped := roaring.AndNot(draft.NodeSet(r.selection.Labels...), roaring.BitmapOf(t.vectors.Nodes...))
		if report.Skipped, err = draft.IDs(skipped); err != nil {
			return err
		}
		return r.store(ctx, draft, property, report.Provenance, t)
	})
	if err != nil {
		return Report{}, err
	}
	return report, nil
}

// Train returns the vectors that a record describes, made afresh from a snapshot, and stores nothing. The record may
// be changed first: settings that it lacks take their defaults, and its selection can hide edges.
func Train(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, record Provenance) (kv.Vectors, error) {
	t, err := trainRecord(ctx, s, resources, record)
	if err != nil {
		return kv.Vectors{}, err
	}
	return t.vectors, nil
}

func trainRecord(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, record Provenance) (*trained, error) {
	method, err := record.resolved()
	if err != nil {
		return nil, err
	}
	r := request{selection: record.Selection, seed: record.Seed, resources: resources}
	return r.train(ctx, s, method)
}

// complete applies options over what the property's record says, and returns the method and its recorded settings.
func (r *request) complete(s *kv.Snapshot, property string, method Method, options []Option) (Method, json.RawMessage, error) {
	info, err := s.VectorInfo(property)
	if r.replace || errors.Is(err, kv.ErrNoVector) {
		if method == nil {
			method = methods[0]
		}
		return method, nil, nil
	}
	old, err := ProvenanceOf(info)
	switch {
	case err != nil:
		return nil, nil, err
	case old == nil:
		return nil, nil, refusal.Errorf("%q holds vectors that were stored, not trained; choose another property, or ask to replace them", property)
	case method == nil:
		if method, err = NewMethod(old.Method, nil); err != nil {
			return nil, nil, err
		}
	case method.Name() != old.Method:
		return nil, nil, refusal.Errorf("%q was made by %s, not %s; choose another property, or ask to replace it", property, old.Method, method.Name())
	}
	r.selection, r.seed, r.metric = old.Selection, old.Seed, info.Metric
	if r.apply(options); !r.fresh {
		r.former = property
	}
	recorded, err := json.Marshal(old.Settings)
	return method, recorded, err
}

// A selector is a method that opens its graph in a way of its own. The selection is recorded as the user gave it.
type selector interface {
	selects(walkers.Selection) walkers.Selection
}

func (r *request) train(ctx context.Context, s *kv.Snapshot, method Method) (*trained, error) {
	r.resources.Threads = parallel.Threads(r.resources.Threads)
	selection := r.selection
	if own, is := method.(selector); is {
		selection = own.selects(selection)
	}
	graph, err := walkers.Open(ctx, s, selection, r.resources)
	if err != nil {
		return nil, err
	}
	defer graph.Close() //nolint:errcheck // It only frees temporary files.
	if graph.Arcs() == 0 {
		return nil, refusal.Errorf("there are no edges to learn from among the selected nodes")
	}
	j := &job{graph, r.seed, r.resources.Threads, r.resources.Progress, s, r.selection, r.resources.MemoryBytes}
	learned, err := method.embed(ctx, j)
	aligned := false
	if err == nil && r.former != "" {
		aligned, err = j.align(ctx, learned, r.former)
	}
	if err != nil {
		return nil, err
	}
	t, err := learned.pack(graph, s.NodeSet().Contains)
	if err == nil {
		t.aligned = aligned
	}
	return t, err
}
