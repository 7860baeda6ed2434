package kv

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// A listWriter applies edits to stored lists. Its slices are buffers, kept between calls.
type listWriter struct {
	open                 bool  // the chunk at chunkKey is being rewritten
	merged, ahead        []Arc // its arcs up to the last edit, and the stored ones after that
	stored               []Arc
	key, chunkKey, value []byte
}

// apply writes, in key order, the chunks that edits change. An edit adds, replaces or removes one arc; edits are in
// the order of compareArcs, without repeats. chunks may be nil if the node has no stored arcs.
func (w *listWriter) apply(to sink, chunks *pebble.Iterator, owner side, edits []Arc) error {
	if err := w.feed(to, chunks, owner, edits); err != nil {
		return err
	}
	return w.finish(to, owner)
}

// feed is apply for some of a side's edits, so that those of a hub need not be in memory together. finish follows
// the last.
func (w *listWriter) feed(to sink, chunks *pebble.Iterator, owner side, edits []Arc) (err error) {
	const mostHeld = 8 * maxChunkArcs
	for len(edits) > 0 && err == nil {
		if !w.open {
			if err := w.openChunk(chunks, owner, edits[0]); err != nil {
				return err
			}
		}
		next := edits[:min(len(edits), mostHeld)]
		count, _ := slices.BinarySearchFunc(next, w.chunkKey, func(edit Arc, chunkKey []byte) int {
			if w.key = owner.appendBoundKey(w.key[:0], edit); bytes.Compare(w.key, chunkKey) > 0 {
				return 1
			}
			return -1
		})
		w.merge(edits[:count])
		if edits = edits[count:]; count < len(next) {
			err = w.finish(to, owner)
		} else if len(w.merged) > mostHeld {
			err = w.writeFullPieces(to, owner)
		}
	}
	return err
}

func (w *listWriter) openChunk(chunks *pebble.Iterator, owner side, first Arc) (err error) {
	w.stored, w.key = w.stored[:0], owner.appendBoundKey(w.key[:0], first)
	if chunks != nil && seekChunk(chunks, w.key) {
		w.chunkKey = append(w.chunkKey[:0], chunks.Key()...)
		w.stored, err = decodeChunk(w.stored, w.chunkKey, chunks.Value())
	} else if w.chunkKey = append(owner.appendListKey(w.chunkKey[:0], first.typ), unbounded); chunks != nil {
		err = chunks.Error()
	}
	w.open, w.merged, w.ahead = true, w.merged[:0], w.stored
	return err
}

func (w *listWriter) finish(to sink, owner side) error {
	if !w.open {
		return nil
	}
	w.open, w.merged = false, append(w.merged, w.ahead...)
	return w.writeChunk(to, owner)
}

// writeFullPieces cuts chunks off the front of w.merged, and leaves enough for w.chunkKey.
func (w *listWriter) writeFullPieces(to sink, owner side) (err error) {
	arcs := w.merged
	for ; len(arcs) > 2*maxChunkArcs && err == nil; arcs = arcs[maxChunkArcs:] {
		err = w.writePiece(to, owner, arcs[:maxChunkArcs])
	}
	w.merged = append(w.merged[:0], arcs...)
	return err
}

func (w *listWriter) writePiece(to sink, owner side, piece []Arc) error {
	w.key, w.value = owner.appendBoundKey(w.key[:0], piece[len(piece)-1]), appendChunk(w.value[:0], piece)
	return to.Set(w.key, w.value)
}

// writeChunk stores w.merged under w.chunkKey, and splits it evenly if it is too long.
func (w *listWriter) writeChunk(to sink, owner side) error {
	arcs := w.merged
	if len(arcs) == 0 {
		return to.Delete(w.chunkKey)
	}
	for pieces := (len(arcs) + maxChunkArcs - 1) / maxChunkArcs; pieces > 1; pieces-- {
		piece := arcs[:len(arcs)/pieces]
		if err := w.writePiece(to, owner, piece); err != nil {
			return err
		}
		arcs = arcs[len(piece):]
	}
	w.value = appendChunk(w.value[:0], arcs)
	return to.Set(w.chunkKey, w.value)
}

func (w *listWriter) merge(edits []Arc) {
	to, stored := w.merged, w.ahead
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
	w.merged, w.ahead = to, stored
}
