package kv

import (
	"bytes"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cockroachdb/pebble/v2"
)

// A side is a node's outgoing or incoming arcs. It has a list for each edge type, and a list is cut into chunks so
// that a write to a hub rewrites little. A chunk's key ends in an upper bound of its arcs, so one seek finds where any
// arc belongs. The last chunk is unbounded.
type side struct {
	prefix byte
	node   uint32
}

const (
	listKeyBytes = 7
	bounded      = 0x00 // followed by a neighbour and a serial
	unbounded    = 0xFF
)

func (d Direction) prefixes() []byte {
	switch d {
	case Out:
		return []byte{outPrefix}
	case In:
		return []byte{inPrefix}
	}
	return []byte{outPrefix, inPrefix}
}

func (s side) keys() span { return prefixSpan(numberedKey(s.prefix, s.node)) }

func (s side) appendListKey(to []byte, typ uint16) []byte {
	return bigEndian.AppendUint16(bigEndian.AppendUint32(append(to, s.prefix), s.node), typ)
}

// appendBoundKey gives the key of a chunk whose bound is arc.
func (s side) appendBoundKey(to []byte, arc Arc) []byte {
	to = append(s.appendListKey(to, arc.typ), bounded)
	return bigEndian.AppendUint64(bigEndian.AppendUint32(to, arc.Node), arc.serial)
}

// seekChunk moves to the chunk in which arc belongs, if the list has one. key is the arc's bound key.
func seekChunk(chunks *pebble.Iterator, key []byte) bool {
	return chunks.SeekGE(key) && bytes.HasPrefix(chunks.Key(), key[:listKeyBytes])
}

// Arcs passes to visit the arcs of the nodes numbered first to last: all outgoing ones and then all incoming ones,
// each in the order of node, type and neighbour. With types, only edges of those types are read. A node's arcs may
// come in several calls, and visit must not keep the slice. Under [Both], a self-loop comes once in each direction.
func (s *Snapshot) Arcs(first, last uint32, direction Direction, types []string, visit func(node uint32, arcs []Arc) error) error {
	var wanted []uint16
	for _, name := range types {
		if typ, known := s.state.catalog.Types.numbers[name]; known {
			wanted = append(wanted, typ)
		}
	}
	var arcs []Arc
	for _, prefix := range direction.prefixes() {
		if err := s.settleRange(prefix, first, last); err != nil {
			return err
		}
		keys := span{numberedKey(prefix, first), side{prefix, last}.keys().end}
		err := s.scan(keys, func(key, value []byte) (err error) {
			if len(types) > 0 && len(key) > listKeyBytes && !slices.Contains(wanted, bigEndian.Uint16(key[5:])) {
				return nil
			}
			if arcs, err = decodeChunk(arcs[:0], key, value); err != nil {
				return err
			}
			if int(arcs[0].typ) >= len(s.state.catalog.Types.list) {
				return corrupt("adjacency key %q has an unknown edge type", key)
			}
			owner := bigEndian.Uint32(key[1:])
			if s.hide != nil {
				if arcs = slices.DeleteFunc(arcs, func(arc Arc) bool { return s.hide(owner, arc) }); len(arcs) == 0 {
					return nil
				}
			}
			return visit(owner, arcs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Without calls read with a snapshot in which no node has the arcs that hide returns true for, so that nothing trained
// on it can learn from them. Counts and handles are unaffected. hide must treat both arcs of an edge alike, and is
// called from many goroutines.
func (s *Snapshot) Without(hide func(owner uint32, arc Arc) bool, read func(*Snapshot) error) error {
	if err := s.usable(); err != nil {
		return err
	}
	view := &Snapshot{db: s.db, state: s.state, records: s.records, tx: s.tx, hide: hide}
	if s.hide != nil {
		view.hide = func(owner uint32, arc Arc) bool { return s.hide(owner, arc) || hide(owner, arc) }
	}
	defer view.ended.Store(true)
	return read(view)
}

// HidesEdges reports whether the snapshot came from [Snapshot.Without]. Stored embeddings have then seen more than it.
func (s *Snapshot) HidesEdges() bool { return s.hide != nil }

// NeighborSet returns the numbers of a node's neighbours along edges of the given types, or of any type if none is
// given.
func (s *Snapshot) NeighborSet(node uint32, direction Direction, types ...string) (*roaring.Bitmap, error) {
	var neighbors []uint32
	err := s.Arcs(node, node, direction, types, func(_ uint32, arcs []Arc) error {
		for _, arc := range arcs {
			neighbors = append(neighbors, arc.Node)
		}
		return nil
	})
	slices.Sort(neighbors)
	return roaring.BitmapOf(neighbors...), err
}

// Neighbors returns the ids of a node's distinct neighbours along edges of the given types, or of any type if none is
// given, oldest node first.
func (s *Snapshot) Neighbors(id string, direction Direction, types ...string) ([]string, error) {
	node, err := s.Number(id)
	if err != nil {
		return nil, err
	}
	neighbors, err := s.NeighborSet(node, direction, types...)
	if err != nil {
		return nil, err
	}
	return s.IDs(neighbors)
}
