package kv

import (
	"encoding/json"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cockroachdb/pebble/v2"
)

// A state is the in-memory part of one version of the database. Once committed it never changes, and shares with
// the next version whatever that leaves alone.
type state struct {
	counters
	catalog  *catalog
	sets     map[setID]*roaring.Bitmap
	journals map[uint32][]uint32 // by index space; see Index.Journal
}

var noNodes = roaring.New()

// set must not be modified by the caller.
func (s *state) set(id setID) *roaring.Bitmap {
	if set := s.sets[id]; set != nil {
		return set
	}
	return noNodes
}

func readState(from *Snapshot) (*state, error) {
	s := &state{catalog: newCatalog(), journals: map[uint32][]uint32{}}
	if _, err := from.get([]byte{countersPrefix}, s.decode); err != nil {
		return nil, err
	}
	_, err := from.get([]byte{catalogPrefix}, func(value []byte) error {
		if err := json.Unmarshal(value, s.catalog); err != nil {
			return corrupt("malformed catalog: %v", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if s.sets, err = readSets(from); err != nil {
		return nil, err
	}
	for _, index := range s.catalog.Indexes {
		s.journals[index.Space] = s.set(spaceSet(index.Space)).ToArray()
	}
	return s, nil
}

// A version is a state with the Pebble snapshot of the same moment. All readers of that moment share it, so a View
// costs two atomic operations.
type version struct {
	*state
	records *pebble.Snapshot
	readers atomic.Int64
}

// pin fails if the last reader has already let the version go.
func (v *version) pin() bool {
	for n := v.readers.Load(); n > 0; n = v.readers.Load() {
		if v.readers.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// capture records what has been written so far as a version with one reader. The caller is inside the gate.
func (db *DB) capture(s *state) *version {
	v := &version{state: s, records: db.store.NewSnapshot()}
	v.readers.Store(1)
	db.mu.Lock()
	defer db.mu.Unlock()
	db.versions[v] = true
	return v
}

func (db *DB) unpin(v *version) {
	if v.readers.Add(-1) > 0 {
		return
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.versions[v] { // Close may have come first.
		delete(db.versions, v)
		_ = v.records.Close() // Closing a snapshot cannot fail.
	}
}

// publish shows v to new readers and takes over the caller's pin. Commits that share a sync arrive in any order, and
// the latest wins.
func (db *DB) publish(v *version) {
	for {
		old := db.current.Load()
		if old.version >= v.version {
			db.unpin(v)
			return
		}
		if db.current.CompareAndSwap(old, v) {
			db.unpin(old)
			return
		}
	}
}
