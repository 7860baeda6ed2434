package kv

import (
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// An Index is a structure that another package built over one node property, as a snapshot sees it.
//
// Its records never change. Instead, every write notes the nodes at which the property changed, and whoever uses the
// index takes those from the graph itself. So an index follows commits, rollbacks and crashes without running any
// code in them, and a neglected one is slow but never wrong. A [Draft] replaces it with a fresh one.
type Index struct {
	// Build is different for each index that is built while the database is open.
	Build uint32
	// Header is what the builder wanted kept in memory. It is empty for the index that a new vector property starts
	// with, which has no records.
	Header []byte
	// Journal lists the committed changes since the index was built, as node numbers. Among the snapshots of one open
	// database it only grows at its end, so what was derived from the start of it can be kept. It must not be modified.
	Journal []uint32
	// Uncommitted is the nodes that the reading transaction has changed. It must not be modified.
	Uncommitted *roaring.Bitmap

	snapshot *Snapshot
}

// An IndexBuilder writes the records of an index through put, in key order, and returns its header.
type IndexBuilder func(put func(key, value []byte) error) (header []byte, err error)

// Index returns the index over a property, if there is one.
func (s *Snapshot) Index(property string) (Index, bool) {
	stored, exists := s.state.catalog.Indexes[property]
	index := Index{Build: stored.Space, Header: stored.Header, Journal: s.state.journals[stored.Space], snapshot: s}
	if index.Uncommitted = noNodes; s.tx != nil && exists {
		index.Uncommitted = s.tx.change.unindexed[property]
	}
	return index, exists
}

// IndexedProperties lists the properties that have an index, in alphabetical order.
func (s *Snapshot) IndexedProperties() []string {
	return slices.Sorted(maps.Keys(s.state.catalog.Indexes))
}

// Read passes one of the index's records to use, which must not keep it. A missing record is [ErrCorrupt].
func (x Index) Read(key []byte, use func(value []byte) error) error {
	found, err := x.snapshot.get(append(numberedKey(spacePrefix, x.Build), key...), use)
	if err == nil && !found {
		return corrupt("an index lacks its record %q", key)
	}
	return err
}

// DropIndex removes the index over a property, if there is one.
func (tx *Tx) DropIndex(property string) error {
	if err := tx.ready(); err != nil {
		return err
	}
	tx.change.dropIndex(property)
	return nil
}

func (c *change) dropIndex(property string) {
	if index, exists := c.catalog.Indexes[property]; exists {
		c.editSet(spaceSet(index.Space)).Clear()
		delete(c.editCatalog().Indexes, property)
	}
}

// setIndex records an index that is right for all nodes but stale.
func (c *change) setIndex(property string, index indexRecord, stale *roaring.Bitmap) {
	c.dropIndex(property)
	c.editCatalog().Indexes[property] = index
	c.unindexed[property] = stale.Clone()
}

// extendJournals adds this change to what each index has missed.
func (c *change) extendJournals() {
	c.journals = make(map[uint32][]uint32, len(c.catalog.Indexes))
	for property, index := range c.catalog.Indexes {
		journal := c.base.journals[index.Space]
		if nodes := c.unindexed[property]; !nodes.IsEmpty() {
			c.editSet(spaceSet(index.Space)).Or(nodes)
			// Readers of the base share this array, but never look past their own length.
			journal = append(journal, nodes.ToArray()...)
		}
		c.journals[index.Space] = journal
	}
}
