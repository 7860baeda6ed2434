package embedder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"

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
	// Notes say what the method ignores that may matter, such as the edges' times.
	Notes []string `json:"notes,omitempty"`
	// Needs is the estimate that was made before training.
	Needs *Needs `json:"needs,omitempty"`
}

// Embed trains a vector for each node on a snapshot, while reads and writes go on, and stores them in property.
// Readers see the whole old embedding or the whole new one. If it fails or ctx ends, nothing changes.
//
// If property already holds an embedding, the settings and options that are not given are taken from its record, and
// a nil method means the same method. Otherwise a nil method means [DeepWalk].
func Embed(ctx context.Context, db *kv.DB, resources walkers.Resources, property string, method Method, options ...Option) (Report, error) {
	r := request{resources: resources, checkpointInterval: checkpointInterval}
	if r.apply(options); r.updates {
		return r.update(ctx, db, property, method)
	}
	var report Report
	defer r.close()
	err := db.Draft(ctx, property, func(draft *kv.Draft) (err error) {
		report, err = r.embed(ctx, draft, property, method, options)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	if !r.dryRun {
		_ = db.DropCheckpoints(property) // The embedding is stored. One that stays costs only its space.
	}
	return report, nil
}

func (r *request) embed(ctx context.Context, draft *kv.Draft, property string, method Method, options []Option) (report Report, _ error) {
	if err := draft.CheckVectors(kv.VectorInfo{Dim: 1}); err != nil {
		return report, err
	}
	method, recorded, err := r.complete(draft.Snapshot, property, method, options)
	if err != nil {
		return report, err
	}
	report.Provenance = Provenance{Method: method.Name(), Selection: r.selection, Seed: r.seed, Kernels: vec.KernelSet()}
	if method, report.Settings, err = resolve(method, recorded); err != nil {
		return report, err
	}
	if err := r.claimCompanion(draft, property, method); err != nil {
		return report, err
	}
	if err := r.open(ctx, draft.Snapshot, method); err != nil {
		return report, err
	}
	if report.Notes, err = Overlooked(ctx, draft.Snapshot, method.Name(), r.selection); err != nil {
		return report, err
	}
	needs, refused := r.job.plan(method, !r.noIndex)
	if report.Needs, report.Partitions = &needs, r.job.partitions; refused != nil || r.dryRun {
		return report, refused
	}
	if r.reserve != nil {
		release, err := r.reserve(ctx, needs.Memory)
		if err != nil {
			return report, err
		}
		defer release()
	}
	if r.job.keeper, err = newKeeper(draft, report.Provenance, r.checkpointInterval); err != nil {
		return report, err
	}
	r.job.repeats = repeats(draft.Stats().Vectors[property], report.Provenance)
	t, err := r.train(ctx, method)
	if err != nil {
		return report, err
	}
	nodes, _ := t.source().Shape()
	report.GraphVersion, report.LastNode, report.Aligned = draft.Version(), draft.NodeSet().Maximum(), t.aligned
	report.Embedded, report.Resumed = len(nodes), r.job.keeper.resumed
	if report.Skipped, err = draft.IDs(roaring.AndNot(draft.NodeSet(r.selection.Labels...), roaring.BitmapOf(nodes...))); err != nil {
		return report, err
	}
	draft.AtCommit(func(tx *kv.Tx, meanwhile kv.Meanwhile) error { return placeAgain(ctx, tx, property, meanwhile.Placed) })
	return report, r.store(ctx, draft, property, report.Provenance, t)
}

// repeats reports whether a training is the one that made the old vectors, on the same edges.
func repeats(old kv.VectorStats, training Provenance) bool {
	before, _ := ProvenanceOf(old.VectorInfo) // One that is malformed has been refused, or is being replaced.
	if before == nil || old.EdgesChanged > 0 {
		return false
	}
	training.GraphVersion, training.LastNode = before.GraphVersion, before.LastNode
	encoded, err := json.Marshal(training)
	return err == nil && bytes.Equal(encoded, old.Provenance)
}

// Train returns the vectors that a record describes, made afresh from a snapshot, and stores nothing. The record may
// be changed first: settings that it lacks take their defaults.
func Train(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, record Provenance) (kv.Vectors, error) {
	t, err := trainRecord(ctx, s, resources, record, nil)
	if err != nil {
		return kv.Vectors{}, err
	}
	return t.vectors, nil
}

// trainRecord saves checkpoints as part of another training, unless keeper is nil.
func trainRecord(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, record Provenance, keeper *keeper) (*trained, error) {
	method, err := record.resolved()
	if err != nil {
		return nil, err
	}
	r := request{selection: record.Selection, seed: record.Seed, resources: resources}
	defer r.close()
	if err := r.open(ctx, s, method); err != nil {
		return nil, err
	}
	if err := r.job.planInMemory(method); err != nil {
		return nil, err
	}
	r.job.keeper = keeper
	return r.train(ctx, method)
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
		return nil, nil, refusal.Errorf("%q holds vectors that were stored, not trained; choose another property, or replace them (--replace, or the option Replace)", property)
	case method == nil:
		if method, err = NewMethod(old.Method, nil); err != nil {
			return nil, nil, err
		}
	case method.Name() != old.Method:
		return nil, nil, refusal.Errorf("%q was made by %s, not %s; choose another property, or replace it (--replace, or the option Replace)", property, old.Method, method.Name())
	}
	r.selection, r.seed, r.metric = old.Selection, old.Seed, info.Metric
	if r.apply(options); !r.fresh {
		r.former = property
	}
	recorded, err := json.Marshal(old.Settings)
	return method, recorded, err
}
