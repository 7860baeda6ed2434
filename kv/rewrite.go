package kv

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cairn/cairn/internal/progress"
)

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
	err = db.await(ctx, "waiting for training and indexing", report, func() (bool, error) {
		unlock, err := db.lockWriter(ctx)
		if err != nil {
			return false, err
		}
		defer unlock()
		for draft := range db.drafts {
			if draft.unpublished { // The copy would leave its spaces behind.
				return false, nil
			}
		}
		db.head.pin()
		return true, db.view(db.head, func(s *Snapshot) error {
			return db.withCopy(ctx, s.source(ctx, s.state.catalog.spans(), report), func(folder string) (err error) {
				older, retired, err = db.switchTo(folder)
				return err
			})
		})
	})
	return older, retired, err
}

// withCopy lends use the folder of a closed database that is made of records.
func (db *DB) withCopy(ctx context.Context, records source, use func(folder string) error) error {
	folder := db.disk.PathJoin(db.path, scratchFolder, "copy")
	err := db.disk.RemoveAll(folder)
	if err == nil {
		err = create(ctx, db.disk.FS, folder, 0o755, records)
	}
	if err == nil {
		err = use(folder)
	}
	return errors.Join(err, db.disk.RemoveAll(folder))
}

// switchTo is for the holder of the writer's token.
func (db *DB) switchTo(folder string) (older []*version, retired []store, err error) {
	if err := db.gate.enter(); err != nil {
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
