package kv

import (
	"context"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// A space is the keys that start with one number, and holds one generation of a vector column or of an index. It
// counts only while the catalog names it, so it can be filled out of sight and swapped in by a small commit.

func (db *DB) newSpace() uint32 { return db.lastSpace.Add(1) }

// droppedSpaces lists the spaces that the change stops using.
func (c *change) droppedSpaces() []uint32 {
	if c.catalog == c.base.catalog {
		return nil
	}
	kept := c.catalog.spaces()
	return slices.DeleteFunc(c.base.catalog.spaces(), func(space uint32) bool { return slices.Contains(kept, space) })
}

func deleteSpaces(from pebble.Writer, spaces []uint32) error {
	for _, space := range spaces {
		keys := spaceSpan(space)
		if err := from.DeleteRange(keys.start, keys.end, pebble.NoSync); err != nil {
			return err
		}
	}
	return nil
}

// dropUnusedSpaces deletes, on opening, the spaces that a crash left without an owner.
func (db *DB) dropUnusedSpaces(from *Snapshot) error {
	used := db.head.catalog.spaces()
	var unused []uint32
	err := from.iterate(kindSpan(spacePrefix), func(records *pebble.Iterator) error {
		for ok := records.First(); ok; {
			if len(records.Key()) < 5 {
				return corrupt("malformed key %q", records.Key())
			}
			space := bigEndian.Uint32(records.Key()[1:])
			if !slices.Contains(used, space) {
				unused = append(unused, space)
			}
			ok = records.SeekGE(spaceSpan(space).end)
		}
		return nil
	})
	if err != nil {
		return err
	}
	db.lastSpace.Store(slices.Max(slices.Concat(used, unused, []uint32{0})))
	if err := deleteSpaces(db.store, unused); err != nil {
		return err
	}
	db.reclaimLater(unused)
	return nil
}

// reclaimPause is how often dropped spaces are looked at while a snapshot still reads them.
const reclaimPause = 100 * time.Millisecond

// reclaimLater gives back the room of spaces once no snapshot reads them. A range deletion alone frees it only when a
// compaction happens to pass.
func (db *DB) reclaimLater(spaces []uint32) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.dropped = append(db.dropped, spaces...); len(db.dropped) == 0 || db.reclaiming != nil {
		return
	}
	db.reclaiming = time.AfterFunc(reclaimPause, func() {
		if db.gate.enter() != nil {
			return
		}
		defer db.gate.leave()
		db.reclaimDropped()
		db.mu.Lock()
		db.reclaiming = nil
		db.mu.Unlock()
		db.reclaimLater(nil)
	})
}

// reclaimDropped frees the room of the dropped spaces that no version names.
func (db *DB) reclaimDropped() {
	var named, unread []uint32
	db.mu.Lock()
	for v := range db.versions {
		named = append(named, v.catalog.spaces()...)
	}
	db.dropped = slices.DeleteFunc(db.dropped, func(space uint32) bool {
		if slices.Contains(named, space) {
			return false
		}
		unread = append(unread, space)
		return true
	})
	db.mu.Unlock()
	db.storeMu.Lock()
	defer db.storeMu.Unlock()
	for _, space := range unread {
		db.guard(func() error { return db.reclaim(spaceSpan(space)) })
	}
}

// reclaim frees the room of keys that a range deletion covers. Pebble's Excise would be quicker, but it takes a failed
// read for the end of a table, and then drops records on either side.
func (db *DB) reclaim(keys span) error {
	const negligibleBytes, looks = 256 << 10, 100
	for look := range looks {
		if size, err := db.store.EstimateDiskUsage(keys.start, keys.end); err != nil || size < negligibleBytes {
			return err
		}
		if look == 0 { // Once the deletion is in a table, Pebble soon drops unread the tables that it covers.
			if err := db.store.Flush(); err != nil {
				return err
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
	return db.store.Compact(context.Background(), keys.start, keys.end, false)
}
