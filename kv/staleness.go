package kv

import (
	"cmp"

	"github.com/RoaringBitmap/roaring/v2"
)

// An embedding ages as edges change. So for each trained vector property, every write notes the nodes at the ends of
// the edges that it touches.

// trained is false for a side, which ages with its owner.
func (c column) trained() bool { return len(c.Provenance) > 0 && c.SideOf == "" }

// EdgeWrites counts the edges that have ever been added, changed or removed.
func (s *Snapshot) EdgeWrites() uint64 { return s.state.edgeWrites }

// Rewired returns the nodes whose edges have changed since the embedding in property was trained, or since
// [Tx.MarkPlaced] named them. The caller may modify the set.
func (s *Snapshot) Rewired(property string) *roaring.Bitmap {
	return roaring.And(s.state.set(rewiredSet(s.state.catalog.Columns[property].Space)), s.state.set(liveSet))
}

// MarkPlaced records that the vectors of nodes in property have just been made from its model and their present edges.
func (tx *Tx) MarkPlaced(property string, nodes *roaring.Bitmap) error {
	column, err := tx.column(property)
	if err := cmp.Or(tx.ready(), err); err != nil {
		return err
	}
	c := tx.change
	if id := rewiredSet(column.Space); c.set(id).Intersects(nodes) {
		c.editSet(id).AndNot(nodes)
	}
	if c.written[property] != nil {
		c.placed[property] = roaring.Or(c.placedIn(property), nodes)
	}
	return nil
}

// MarkRewired undoes [Tx.MarkPlaced], for nodes that were placed by edges that have changed since.
func (tx *Tx) MarkRewired(property string, nodes *roaring.Bitmap) error {
	column, err := tx.column(property)
	if err = cmp.Or(tx.ready(), err); err == nil && column.trained() && !nodes.IsEmpty() {
		tx.change.editSet(rewiredSet(column.Space)).Or(nodes)
	}
	return err
}

func (c *change) placedIn(property string) *roaring.Bitmap {
	if placed := c.placed[property]; placed != nil {
		return placed
	}
	return noNodes
}

// rewire notes that the edges of a node have changed.
func (c *change) rewire(node uint32) {
	c.rewired.Add(node)
	for _, column := range c.catalog.Columns {
		if id := rewiredSet(column.Space); column.trained() && !c.set(id).Contains(node) {
			c.editSet(id).Add(node)
		}
	}
}

// rewireAll is rewire for a load.
func (c *change) rewireAll(nodes *roaring.Bitmap) {
	c.rewired.Or(nodes)
	for _, column := range c.catalog.Columns {
		if column.trained() && !nodes.IsEmpty() {
			c.editSet(rewiredSet(column.Space)).Or(nodes)
		}
	}
}
