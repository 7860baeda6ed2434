package kv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/progress"
)

// Erase deletes nodes, and then rewrites the database so that its files keep nothing of them, nor of anything else that
// was deleted before. With no ids it does only the latter. If one of the nodes does not exist, it returns [ErrNoNode]
// and changes nothing. An error that comes after the deletion matches [ErrNotErased].
//
// It waits for the snapshots and drafts that are open, so it must not be called from inside one. Other writes wait
// while it copies, and the disk needs room for the copy.
//
// The records of an index outlive a node, so reindex is called to rebuild each index that has missed a change. report
// may be nil.
func (db *DB) Erase(ctx context.Context, ids []string, reindex func(property string) error, report func(stage string, done, total int64)) error {
	var drafts []*Draft
	err := db.update(ctx, func(tx *Tx) error {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			if err := tx.DeleteNode(id); err != nil {
				return err
			}
		}
		drafts = slices.Collect(maps.Keys(db.drafts))
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	steps := []func() error{
		func() error { return db.awaitDrafts(ctx, drafts, report) }, // They would bring the nodes' rows back.
		func() error {
			return removeEntries(db.disk, db.disk.PathJoin(db.path, checkpointsFolder), func(string) bool { return true })
		},
		func() error { return db.reindexStale(reindex) },
		func() error { return db.rewrite(ctx, report) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return fmt.Errorf("%w: %w", ErrNotErased, err)
		}
	}
	return nil
}

// await polls, since what it waits for is rare and slow, and signalling it would cost every reader.
func (db *DB) await(ctx context.Context, stage string, report progress.Func, done func() (bool, error)) error {
	var meter *progress.Meter
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if db.gate.shut.Load() {
			return ErrClosed
		}
		if ended, err := done(); ended || err != nil {
			meter.Add(1)
			return err
		}
		if meter == nil {
			meter = progress.Start(report, stage, 1)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (db *DB) awaitDrafts(ctx context.Context, drafts []*Draft, report progress.Func) error {
	return db.await(ctx, "waiting for training and indexing", report, func() (bool, error) {
		unlock, err := db.lockWriter(ctx)
		if err != nil {
			return false, err
		}
		defer unlock()
		return !slices.ContainsFunc(drafts, func(d *Draft) bool { return db.drafts[d] }), nil
	})
}

func (db *DB) reindexStale(reindex func(property string) error) error {
	var stale []string
	err := db.View(func(s *Snapshot) error {
		stale = slices.DeleteFunc(s.IndexedProperties(), func(property string) bool {
			index, _ := s.Index(property)
			return len(index.Journal) == 0 || len(index.Header) == 0
		})
		return nil
	})
	for _, property := range stale {
		// In a conflict another has replaced the index, and that one began after the deletion.
		if err := reindex(property); err != nil && !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return err
}
