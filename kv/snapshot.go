package kv

import (
	"bytes"
	"errors"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// A Snapshot reads the database as it was at one moment, however long it is held and whatever is written meanwhile.
// It is safe for concurrent use until the function that was given it returns. The Snapshot inside a [Tx] also sees
// that transaction's writes, and belongs to one goroutine.
type Snapshot struct {
	db      *DB
	state   *state
	records pebble.Reader
	tx      *Tx                              // nil outside a transaction
	hide    func(owner uint32, arc Arc) bool // see Without
	ended   atomic.Bool
}

// View calls read with a snapshot of the latest commit, and returns its error.
func (db *DB) View(read func(*Snapshot) error) error {
	for !db.gate.shut.Load() {
		if v := db.current.Load(); v.pin() {
			return db.view(v, read)
		}
	}
	return ErrClosed
}

// view takes over the caller's pin of v.
func (db *DB) view(v *version, read func(*Snapshot) error) error {
	defer db.unpin(v)
	s := &Snapshot{db: db, state: v.state, records: v.records}
	defer s.ended.Store(true)
	return read(s)
}

// Version counts the writes that the snapshot includes.
func (s *Snapshot) Version() uint64 { return s.state.version }

func (s *Snapshot) usable() error {
	if s.ended.Load() || s.db.gate.shut.Load() {
		return ErrClosed
	}
	return nil
}

func (s *Snapshot) enter() error {
	if err := s.usable(); err != nil {
		return err
	}
	return s.db.gate.enter()
}

// get passes the value of key, if there is one, to use, which must not keep it.
func (s *Snapshot) get(key []byte, use func(value []byte) error) (found bool, err error) {
	if err := s.enter(); err != nil {
		return false, err
	}
	defer s.db.gate.leave()
	value, closer, err := s.records.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, classify(err)
	}
	defer closeInto(&err, closer)
	return true, use(value)
}

// getCopy returns nil if there is no such key.
func (s *Snapshot) getCopy(key []byte) (value []byte, err error) {
	_, err = s.get(key, func(stored []byte) error {
		value = bytes.Clone(stored)
		return nil
	})
	return value, err
}

// iterate lends use an iterator over keys, and reports any error that the iterator met.
func (s *Snapshot) iterate(keys span, use func(*pebble.Iterator) error) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.db.gate.leave()
	iterator, err := s.records.NewIter(&pebble.IterOptions{LowerBound: keys.start, UpperBound: keys.end})
	if err != nil {
		return classify(err)
	}
	var readErr error
	err = func() error {
		defer closeInto(&readErr, iterator)
		return use(iterator)
	}()
	if readErr != nil { // It comes first, since it is the cause of whatever use made of a missing record.
		return classify(readErr)
	}
	return err
}

// scan passes each record in keys to visit, which must keep neither slice.
func (s *Snapshot) scan(keys span, visit func(key, value []byte) error) error {
	return s.iterate(keys, func(records *pebble.Iterator) error {
		for ok := records.First(); ok; ok = records.Next() {
			if err := s.usable(); err != nil {
				return err
			}
			if err := visit(records.Key(), records.Value()); err != nil {
				return err
			}
		}
		return nil
	})
}
