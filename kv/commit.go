package kv

import (
	"context"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// A Tx reads and writes the database in [DB.Update]. Its reads see its own writes. A write that is refused as invalid
// changes nothing, and the transaction can go on. A Tx belongs to one goroutine.
type Tx struct {
	*Snapshot
	change  *change
	batch   *pebble.Batch
	pending map[side][]Arc // see Tx.queue
	broken  error          // from a write that stopped halfway
}

// Update calls write with a transaction, and commits it if write returns nil. If write returns an error or panics,
// nothing changes. When Update returns nil, the commit is on disk.
//
// Updates run one at a time, so write should be quick, and must not start another write on the same database.
func (db *DB) Update(write func(*Tx) error) error {
	return db.update(context.Background(), write)
}

func (db *DB) update(ctx context.Context, write func(*Tx) error) error {
	unlock, err := db.lockWriter(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	tx, err := db.begin()
	if err != nil {
		return err
	}
	defer tx.end()
	if err := write(tx); err != nil {
		return err
	}
	return tx.commit(unlock)
}

// lockWriter takes the writer's token. unlock may be called more than once.
func (db *DB) lockWriter(ctx context.Context) (unlock func(), err error) {
	if db.settings.ReadOnly {
		return nil, ErrReadOnly
	}
	if db.gate.shut.Load() {
		return nil, ErrClosed
	}
	select {
	case db.writer <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := db.failed(); err != nil {
		<-db.writer
		return nil, err
	}
	return sync.OnceFunc(func() { <-db.writer }), nil
}

func (db *DB) begin() (*Tx, error) {
	if err := db.gate.enter(); err != nil {
		return nil, err
	}
	defer db.gate.leave()
	tx := &Tx{change: db.newChange(), batch: db.store.NewIndexedBatch(), pending: map[side][]Arc{}}
	tx.Snapshot = &Snapshot{db: db, state: tx.change.state, records: tx.batch, tx: tx}
	return tx, nil
}

func (tx *Tx) end() {
	tx.ended.Store(true)
	_ = tx.batch.Close() // This only recycles memory.
}

// commit lets the next writer in, through unlock, before it waits for the disk, so that commits share syncs.
func (tx *Tx) commit(unlock func()) error {
	db := tx.db
	if err := db.gate.enter(); err != nil {
		return err
	}
	defer db.gate.leave()
	if err := tx.settleAll(); err != nil {
		return err
	}
	if tx.batch.Empty() && len(tx.change.edited) == 0 && tx.change.catalog == tx.change.base.catalog && db.current.Load() == db.head {
		return nil
	}
	if err := tx.change.seal(tx.Snapshot, tx.sink); err != nil {
		return err
	}
	if err := deleteSpaces(tx.batch, tx.change.droppedSpaces()); err != nil {
		return err
	}
	if err := db.store.ApplyNoSyncWait(tx.batch, pebble.Sync); err != nil {
		return db.fail(err)
	}
	next := db.advance(tx.change)
	unlock()
	if err := tx.batch.SyncWait(); err != nil || db.failed() != nil {
		db.unpin(next)
		return db.fail(err)
	}
	db.publish(next)
	return nil
}

// advance makes a change that Pebble has applied the base of the next one, and returns it pinned for publish.
func (db *DB) advance(c *change) *version {
	for draft := range db.drafts {
		draft.hear(c)
	}
	db.reclaimLater(c.droppedSpaces())
	db.unpin(db.head)
	db.head = db.capture(c.state)
	db.head.pin()
	return db.head
}

// ready reports why the transaction cannot take a write.
func (tx *Tx) ready() error {
	if tx.broken != nil {
		return tx.broken
	}
	return tx.usable()
}

// must passes on an error from the middle of a write, and keeps the transaction from committing after one.
func (tx *Tx) must(err error) error {
	if tx.broken == nil {
		tx.broken = err
	}
	return err
}

func (tx *Tx) sink() sink { return batchSink{tx} }

type batchSink struct{ tx *Tx }

func (b batchSink) Set(key, value []byte) error {
	if err := b.room(len(key) + len(value)); err != nil {
		return err
	}
	return b.tx.must(b.tx.batch.Set(key, value, nil))
}

func (b batchSink) Delete(key []byte) error {
	if err := b.room(len(key)); err != nil {
		return err
	}
	return b.tx.must(b.tx.batch.Delete(key, nil))
}

func (b batchSink) room(size int) error {
	if b.tx.batch.Len()+size > MaxTransactionBytes {
		return b.tx.must(invalid("the transaction writes more than %d bytes; split it, or use Load", MaxTransactionBytes))
	}
	return nil
}
