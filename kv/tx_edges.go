package kv

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// AddEdge adds an edge, also beside an equal one, and creates the nodes that it names if they do not exist.
func (tx *Tx) AddEdge(edge Edge) (EdgeID, error) {
	if err := cmp.Or(tx.ready(), checkNotReserved(edge.Type)); err != nil {
		return EdgeID{}, err
	}
	return tx.addEdge(edge)
}

func (tx *Tx) addEdge(edge Edge) (EdgeID, error) {
	arc, props, err := tx.change.compileEdge(edge)
	if err != nil {
		return EdgeID{}, err
	}
	from, err := tx.ensureNode(edge.From)
	if err != nil {
		return EdgeID{}, err
	}
	if arc.Node, err = tx.ensureNode(edge.To); err != nil {
		return EdgeID{}, tx.must(err)
	}
	tx.change.nextSerial++
	arc.serial = tx.change.nextSerial
	tx.change.edges.add(arc.typ, 1)
	return arc.EdgeID(from), tx.writeEdge(from, arc, record{}.patched(props).encode())
}

// UpdateEdge replaces the weight, time and properties of the edge with the handle edge.ID. Read the edge, change it
// and pass it here. Its ends and type cannot change.
func (tx *Tx) UpdateEdge(edge Edge) error {
	if err := tx.ready(); err != nil {
		return err
	}
	stored, err := tx.findOwnArc(edge.ID)
	if err != nil {
		return err
	}
	old, err := tx.EdgeOf(edge.ID.from, stored)
	if err != nil {
		return err
	}
	if edge.From != old.From || edge.To != old.To || cmp.Or(edge.Type, DefaultType) != old.Type {
		return invalid("edge %v: its ends and type cannot change; delete it and add another", edge.ID)
	}
	arc, props, err := tx.change.compileEdge(edge)
	if err != nil {
		return err
	}
	arc.Node, arc.serial, arc.flags = stored.Node, stored.serial, arc.flags|stored.flags&hasProps
	return tx.writeEdge(edge.ID.from, arc, record{}.patched(props).encode())
}

// DeleteEdge deletes the edge with the given handle, or returns [ErrNoEdge]. Its nodes stay.
func (tx *Tx) DeleteEdge(id EdgeID) error {
	if err := tx.ready(); err != nil {
		return err
	}
	arc, err := tx.findOwnArc(id)
	if err != nil {
		return err
	}
	return tx.removeEdge(id.from, arc)
}

// findOwnArc refuses the edges that stand for a hyperedge, which changes only as a whole.
func (tx *Tx) findOwnArc(id EdgeID) (Arc, error) {
	arc, err := tx.findArc(id)
	if err != nil {
		return arc, err
	}
	return arc, checkNotReserved(tx.EdgeType(arc))
}

func (tx *Tx) removeEdge(owner uint32, arc Arc) error {
	tx.change.edges.add(arc.typ, -1)
	arc.flags |= removed
	return tx.writeEdge(owner, arc, nil)
}

// writeEdge stores an edge at both ends, with its encoded properties. The arc's flags say whether it had any before.
func (tx *Tx) writeEdge(owner uint32, arc Arc, props []byte) error {
	if arc.flags&hasProps != 0 || len(props) > 0 {
		if err := setOrDelete(tx.sink(), edgePropsKey(arc.EdgeID(owner)), props); err != nil {
			return err
		}
	}
	arc = arc.withProps(props)
	tx.change.edgeWrites++
	tx.change.rewire(owner)
	tx.change.rewire(arc.Node)
	tx.queue(owner, arc)
	tx.queue(arc.Node, arc.mirror(owner))
	return nil
}

// queue holds an edit back until its side is read or the transaction commits, so that many edits to one chunk
// rewrite it once.
func (tx *Tx) queue(owner uint32, edit Arc) {
	at := side{outPrefix, owner}
	if edit.Incoming() {
		at.prefix = inPrefix
	}
	tx.pending[at] = append(tx.pending[at], edit)
}

// settleRange applies a transaction's queued edits before the arcs of the nodes first to last are read.
func (s *Snapshot) settleRange(prefix byte, first, last uint32) error {
	switch {
	case s.tx == nil:
		return nil
	case first != last:
		return s.tx.settleAll()
	case s.tx.pending[side{prefix, first}] == nil:
		return nil
	}
	return s.tx.settle([]side{{prefix, first}})
}

func (tx *Tx) settleAll() error {
	return tx.settle(slices.SortedFunc(maps.Keys(tx.pending), func(a, b side) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.node, b.node))
	}))
}

// settle takes sides in key order.
func (tx *Tx) settle(sides []side) error {
	if err := tx.ready(); err != nil || len(sides) == 0 {
		return err
	}
	keys := span{sides[0].keys().start, sides[len(sides)-1].keys().end}
	return tx.must(tx.iterate(keys, func(chunks *pebble.Iterator) error {
		var lists listWriter
		for _, owner := range sides {
			edits := tx.pending[owner]
			delete(tx.pending, owner)
			slices.Reverse(edits) // The last edit of an arc wins.
			slices.SortStableFunc(edits, compareArcs)
			edits = slices.CompactFunc(edits, func(a, b Arc) bool { return compareArcs(a, b) == 0 })
			if err := lists.apply(tx.sink(), chunks, owner, edits); err != nil {
				return err
			}
		}
		return nil
	}))
}
