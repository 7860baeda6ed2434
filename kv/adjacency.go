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

// A listWriter applies edits to stored lists. Its fields are buffers, kept between calls.
type listWriter struct {
	stored, merged       []Arc
	key, chunkKey, value []byte
}

// apply writes, in key order, the chunks that edits change. An edit adds, replaces or removes one arc; edits are in
// the order of compareArcs, without repeats. chunks may be nil if the node has no stored arcs.
func (w *listWriter) apply(to sink, chunks *pebble.Iterator, owner side, edits []Arc) (err error) {
	for len(edits) > 0 {
		w.stored = w.stored[:0]
		w.key = owner.appendBoundKey(w.key[:0], edits[0])
		if chunks != nil && seekChunk(chunks, w.key) {
			w.chunkKey = append(w.chunkKey[:0], chunks.Key()...)
			if w.stored, err = decodeChunk(w.stored, w.chunkKey, chunks.Value()); err != nil {
				return err
			}
		} else {
			if chunks != nil && chunks.Error() != nil {
				return chunks.Error()
			}
			w.chunkKey = append(owner.appendListKey(w.chunkKey[:0], edits[0].typ), unbounded)
		}
		count, _ := slices.BinarySearchFunc(edits, w.chunkKey, func(edit Arc, chunkKey []byte) int {
			if w.key = owner.appendBoundKey(w.key[:0], edit); bytes.Compare(w.key, chunkKey) > 0 {
				return 1
			}
			return -1
		})
		w.merged = mergeArcs(w.merged[:0], w.stored, edits[:count])
		if err := w.writeChunk(to, owner); err != nil {
			return err
		}
		edits = edits[count:]
	}
	return nil
}

// writeChunk stores w.merged under w.chunkKey, and splits it evenly if it is too long.
func (w *listWriter) writeChunk(to sink, owner side) error {
	arcs := w.merged
	if len(arcs) == 0 {
		return to.Delete(w.chunkKey)
	}
	for pieces := (len(arcs) + maxChunkArcs - 1) / maxChunkArcs; pieces > 1; pieces-- {
		piece := arcs[:len(arcs)/pieces]
		w.key, w.value = owner.appendBoundKey(w.key[:0], piece[len(piece)-1]), appendChunk(w.value[:0], piece)
		if err := to.Set(w.key, w.value); err != nil {
			return err
		}
		arcs = arcs[len(piece):]
	}
	w.value = appendChunk(w.value[:0], arcs)
	return to.Set(w.chunkKey, w.value)
}

func mergeArcs(to, stored, edits []Arc) []Arc {
	for _, edit := range edits {
		for group := edit.group(); len(stored) > 0; stored = stored[1:] {
			next := &stored[0]
			if next.group() > group || next.group() == group && next.serial > edit.serial {
				break
			}
			if next.group() < group || next.serial < edit.serial { // Otherwise the edit replaces it.
				to = append(to, *next)
			}
		}
		if edit.flags&removed == 0 {
			to = append(to, edit)
		}
	}
	return append(to, stored...)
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
			return visit(bigEndian.Uint32(key[1:]), arcs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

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
