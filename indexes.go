package cairn

import (
	"context"
	"time"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// Index builds an index over a node property, or builds it anew, while reads and writes go on. From then on it follows
// every commit. Over an ordinary property it speeds up conditions of equality and range. A vector property has one
// unless that was declined. Remove it with [kv.Tx.DropIndex]. report may be nil.
func (db *DB) Index(ctx context.Context, property string, report func(stage string, done, total int64)) error {
	return db.untilClosed(ctx, func(ctx context.Context) error { return index.Build(ctx, db.store, db.indexWork(report), property) })
}

func (db *DB) indexWork(report func(stage string, done, total int64)) index.Work {
	return index.Work{Threads: db.resources.Threads, MemoryBytes: db.resources.MemoryBytes, Reserve: db.searcher.Indexes.Lend, Progress: report}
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
}

const (
	// upkeepPause gathers the commits of a busy writer, and lets a short program end before any rebuild begins.
	upkeepPause = 100 * time.Millisecond
	// upkeepRetry follows a failure, which costs only speed.
	upkeepRetry = time.Minute
)

func (db *DB) startUpkeep(ctx context.Context, writable bool) *upkeep {
	u := &upkeep{make(chan struct{}, 1), make(chan struct{})}
	if writable {
		u.wake()
	}
	go func() {
		defer close(u.stopped)
		for pause := upkeepPause; await(ctx, u.woken) && await(ctx, time.After(pause)); {
			if pause = upkeepPause; writable && db.tidyIndexes(ctx) != nil {
				pause = upkeepRetry
				u.wake()
			}
		}
	}()
	return u
}

func (db *DB) tidyIndexes(ctx context.Context) error {
	work := db.indexWork(nil)
	work.MemoryBytes -= work.MemoryBytes / 2 // Searches go on, and keep the other half.
	if err := index.Refresh(ctx, db.store, work); err != nil {
		return err
	}
	return db.store.View(func(s *kv.Snapshot) error {
		db.searcher.Indexes.Forget(s)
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
