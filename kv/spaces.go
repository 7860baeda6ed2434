package kv

import (
	"slices"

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
	return deleteSpaces(db.store, unused)
}
