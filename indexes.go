package cairn

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// Index builds an index over a node property, or builds it anew, while reads and writes go on. From then on it follows
// every commit. Over an ordinary property it speeds up conditions of equality and range. A vector property has one
// unless that was declined. Remove it with [kv.Tx.DropIndex]. report may be nil.
func (db *DB) Index(ctx context.Context, property string, report func(stage string, done, total int64)) error {
	work := db.indexWork(report)
	work.Reserve = db.reserve
	return db.untilClosed(ctx, func(ctx context.Context) error { return index.Build(ctx, db.store, work, property) })
}

// indexWork does not wait for trainings to give memory back, since a load keeps them from committing.
func (db *DB) indexWork(report func(stage string, done, total int64)) index.Work {
	lend := func(_ context.Context, bytes int64) (func(), error) { return db.searcher.Indexes.Lend(bytes), nil }
	return index.Work{Threads: db.resources.Threads, MemoryBytes: db.resources.MemoryBytes, Progress: report, Reserve: lend}
}

// Warm reads the vector indexes into memory, as far as the budget allows, while searches go on. From then on, the
// database does the same for each new index, before it takes the place of the old if there is room for both. It
// is for servers: without it, the first searches read what they need, and one of them pays for reading all the vectors.
func (db *DB) Warm(ctx context.Context) error {
	db.upkeep.warming.Store(true)
	db.searcher.Indexes.DelegateWarming(db.upkeep.wake)
	db.store.SetPreviewer(db.warmAhead)
	return db.warm(ctx)
}

func (db *DB) warmAhead(ctx context.Context, coming *kv.Snapshot) (done func()) {
	release := db.searcher.Indexes.WarmAhead(ctx, coming)
	return func() {
		defer release()
		_ = db.warm(ctx) // This puts what was published in the place of the old.
	}
}

func (db *DB) warm(ctx context.Context) error {
	return db.store.View(func(s *kv.Snapshot) error { return db.searcher.Indexes.Warm(ctx, s) })
}

// Check reads the whole database, and verifies that its records agree with each other and its indexes with them. It
// returns the first disagreement as [kv.ErrCorrupt]. report may be nil.
func (s *Snapshot) Check(ctx context.Context, report func(stage string, done, total int64)) error {
	if err := s.Snapshot.Check(ctx, report); err != nil {
		return err
	}
	return index.Check(ctx, s.Snapshot)
}

// upkeep is the goroutine that, after writes, rebuilds the indexes that have fallen behind.
type upkeep struct {
	woken   chan struct{}
	stopped chan struct{}
	warming atomic.Bool
}

const (
	// upkeepPause gathers the commits of a busy writer, and lets a short program end before any rebuild begins.
	upkeepPause = 100 * time.Millisecond
	// upkeepRetry follows a failure, which costs only speed.
	upkeepRetry = time.Minute
)

func (db *DB) startUpkeep(ctx context.Context, writable bool) *upkeep {
	u := &upkeep{woken: make(chan struct{}, 1), stopped: make(chan struct{})}
	if writable {
		u.wake()
	}
	go func() {
		defer close(u.stopped)
		for pause := upkeepPause; await(ctx, u.woken) && await(ctx, time.After(pause)); {
			if u.warming.Load() {
				_ = db.warm(ctx) // A search that meets the same failure will report it.
			}
			if pause = upkeepPause; writable && db.tidyIndexes(ctx, u) != nil {
				pause = upkeepRetry
				u.wake()
			}
		}
	}()
	return u
}

func (db *DB) tidyIndexes(ctx context.Context, u *upkeep) error {
	work := db.indexWork(nil)
	work.Reserve = db.reserve
	work.MemoryBytes -= work.MemoryBytes / 2 // Searches go on, and keep the other half.
	if err := index.Refresh(ctx, db.store, work); err != nil {
		return err
	}
	return db.store.View(func(s *kv.Snapshot) error {
		if db.searcher.Indexes.Forget(s); u.warming.Load() {
			return db.searcher.Indexes.Warm(ctx, s)
		}
		return nil
	})
}

func (u *upkeep) wake() {
	select {
	case u.woken <- struct{}{}:
	default:
	}
}

func await[T any](ctx context.Context, event <-chan T) bool {
	select {
	case <-event:
		return true
	case <-ctx.Done():
		return false
	}
}
