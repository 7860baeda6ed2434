package index

import (
	"context"
	"errors"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Build makes or replaces the index over a property of either kind, while reads and writes go on.
func Build(ctx context.Context, db *kv.DB, work Work, property string) error {
	if property == "id" {
		return refusal.Errorf("ids always have an index")
	}
	return db.Draft(ctx, property, func(draft *kv.Draft) error { return rebuild(ctx, draft, work, property) })
}

func rebuild(ctx context.Context, draft *kv.Draft, work Work, property string) error {
	info, err := draft.VectorInfo(property)
	if errors.Is(err, kv.ErrNoVector) {
		values, err := sortValues(ctx, draft.Snapshot, property)
		if err != nil {
			return err
		}
		return draft.SetIndex(values.write)
	}
	vectors, err := draft.Vectors(ctx, property)
	if err != nil {
		return err
	}
	return draft.SetIndex(VectorBuilder(ctx, work, info.Metric, vectors))
}

// Outgrown reports whether the index over a property, after the given number of further changes, has so large a delta
// that it is better built anew.
func Outgrown(s *kv.Snapshot, property string, changes int) bool {
	// Every search scans the delta, and a build costs about as much for each node as scanning 5,000 codes.
	const leastChanges, share = 1024, 50
	stored, indexed := s.Index(property)
	if changes += len(stored.Journal); !indexed || changes <= leastChanges {
		return false
	}
	var size struct {
		Count int `json:"count"`
	}
	return readHeader(stored, &size) != nil || changes > size.Count/share
}

// Refresh rebuilds the indexes that are [Outgrown]. That changes the speed of searches, and is never needed for them
// to be right.
func Refresh(ctx context.Context, db *kv.DB, work Work) error {
	var outgrown []string
	err := db.View(func(s *kv.Snapshot) error {
		for _, property := range s.IndexedProperties() {
			if Outgrown(s, property, 0) {
				outgrown = append(outgrown, property)
			}
		}
		return nil
	})
	for _, property := range outgrown {
		failure := db.Draft(ctx, property, func(draft *kv.Draft) error {
			if !Outgrown(draft.Snapshot, property, 0) {
				return nil // Someone else has dropped or replaced it.
			}
			return rebuild(ctx, draft, work, property)
		})
		if !errors.Is(failure, kv.ErrConflict) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
