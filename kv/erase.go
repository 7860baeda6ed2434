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

// rewrite moves the database to a fresh store, and removes the old one. Compacting in place would leave deleted keys
// in the manifest, in recycled logs, and in whichever tables Pebble chose to move instead of rewriting.
func (db *DB) rewrite(ctx context.Context, report progress.Func) error {
	older, retired, err := db.moveToFreshStore(ctx, report)
	if err != nil {
		return err
	}
	err = db.await(ctx, "waiting for readers", report, func() (bool, error) {
		db.mu.Lock()
		defer db.mu.Unlock()
		return !slices.ContainsFunc(older, func(v *version) bool { return db.versions[v] }), nil
	})
	if err != nil {
		return err
	}
	if err := db.gate.enter(); err != nil {
		return err
	}
	defer db.gate.leave()
	return db.removeRetired(retired)
}

// moveToFreshStore returns the stores that are no longer written, and the versions that read from them.
func (db *DB) moveToFreshStore(ctx context.Context, report progress.Func) (older []*version, retired []store, err error) {
	unlock, err := db.lockWriter(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	folder := db.disk.PathJoin(db.path, scratchFolder, "copy")
	defer func() { err = errors.Join(err, db.disk.RemoveAll(folder)) }()
	db.head.pin()
	err = db.view(db.head, func(s *Snapshot) error {
		return create(ctx, db.disk.FS, folder, 0o755, s.source(ctx, s.state.catalog.spans(), report))
	})
	if err == nil {
		err = db.gate.enter()
	}
	if err != nil {
		return nil, nil, err
	}
	defer db.gate.leave()
	if err := db.syncLog(); err != nil {
		return nil, nil, err
	}
	var fresh store
	db.guard(func() error { return db.adopt(folder) })
	db.guard(func() (err error) { fresh, err = db.startPebble(db.store.number+1, false); return err })
	if fresh.DB == nil {
		return nil, nil, db.failed()
	}
	db.storeMu.Lock()
	defer db.storeMu.Unlock()
	db.retired, db.store = append(db.retired, db.store), fresh
	db.mu.Lock()
	older = slices.Collect(maps.Keys(db.versions))
	db.mu.Unlock()
	db.unpin(db.head)
	db.head = db.capture(db.head.state)
	db.head.pin()
	db.unpin(db.current.Swap(db.head))
	return older, slices.Clone(db.retired), db.failed()
}

// adopt makes the store of the closed database in folder the latest.
func (db *DB) adopt(folder string) error {
	if err := db.disk.Rename(db.disk.PathJoin(folder, storeName(1)), db.storePath(db.store.number+1)); err != nil {
		return err
	}
	return syncFolder(db.disk, db.path)
}

// removeRetired closes and deletes those of stores that no one else has.
func (db *DB) removeRetired(stores []store) (err error) {
	db.storeMu.Lock()
	defer db.storeMu.Unlock()
	gone := 0
	for _, old := range stores {
		if gone = old.number; slices.Contains(db.retired, old) {
			err = errors.Join(err, classify(old.Close()))
			db.retired = slices.DeleteFunc(slices.Clone(db.retired), func(s store) bool { return s == old })
		}
	}
	if gone == 0 {
		return nil
	}
	return errors.Join(err, removeEntries(db.disk, db.path, func(name string) bool { return 0 < storeNumber(name) && storeNumber(name) <= gone }))
}
