package kv

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// resolve turns one source's rows into w.edits, files their mirrors, and writes their properties.
func (w *edgeWorker) resolve(props sink, chunks *pebble.Iterator, owner side, from, to int) error {
	if err := w.readSide(chunks, owner); err != nil {
		return err
	}
	w.edits, w.ahead = w.edits[:0], w.stored
	for rows := w.sorted.arcs; from < to; {
		end := from + 1
		for end < to && rows[end].Node == rows[from].Node && rows[end].typ == rows[from].typ {
			end++
		}
		if err := w.resolveGroup(owner.node, from, end-from); err != nil {
			return err
		}
		from = end
	}
	if w.sync != nil {
		for _, arc := range w.stored {
			if arc.flags&removed == 0 && w.sync.removes(owner.node, arc) {
				w.remove(owner.node, arc)
			}
		}
		slices.SortFunc(w.edits, compareArcs)
	}
	for _, edit := range w.edits {
		target := edit.Node
		edit.Node, edit.flags = owner.node, edit.flags|incoming
		w.mirrors.add(target, &edit, nil)
		if len(w.editProps) == 0 {
			continue
		}
		id := edit.EdgeID(target)
		if encoded, changed := w.editProps[id]; changed {
			delete(w.editProps, id)
			if err := setOrDelete(props, edgePropsKey(id), encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *edgeWorker) remove(owner uint32, arc Arc) {
	if arc.flags&hasProps != 0 {
		w.editProps[arc.EdgeID(owner)] = nil
	}
	arc.flags |= removed
	w.edits = append(w.edits, arc)
	w.removed.add(arc.typ, 1)
}

// resolveGroup handles count parallel rows. New edges take consecutive serials from the same start in every group,
// so that most chunks need no column for them.
func (w *edgeWorker) resolveGroup(owner uint32, from, count int) (err error) {
	var candidates []Arc
	if len(w.stored) > 0 {
		candidates = w.parallelTo(w.sorted.arcs[from : from+count])
	}
	serial, start := w.change.base.nextSerial, len(w.edits)
	for i := from; i < from+count; i++ {
		row := w.sorted.arcs[i]
		if len(candidates) == 0 && row.flags&hasProps == 0 { // The usual row needs none of what follows.
			serial++
			w.edits = append(w.edits, row)
			w.edits[len(w.edits)-1].serial = serial
			w.added.add(row.typ, 1)
			continue
		}
		var old Arc
		switch {
		case row.serial == 0 && len(candidates) > 0:
			old = claim(candidates, row)
		case row.isPinned():
			old, w.pinned = w.pinned[0], w.pinned[1:]
		}
		if row.flags&removed != 0 {
			w.remove(owner, old)
			continue
		}
		edit, matched := old, old.serial != 0
		if !matched {
			serial++
			edit = row.withProps(nil)
			edit.serial = serial
		} else {
			edit = old.updated(row, w.sync != nil)
		}
		propsChanged := false
		if row.flags&hasProps != 0 {
			if propsChanged, err = w.mergeProps(owner, &edit, w.sorted.props[i]); err != nil {
				return err
			}
		}
		switch {
		case !matched:
			w.added.add(edit.typ, 1)
		case edit == old && !propsChanged:
			w.unchanged.add(edit.typ, 1)
			continue
		default:
			if w.changed.add(edit.typ, 1); w.change.catalog.Types.list[edit.typ] == MemberType {
				w.changedNodes = append(w.changedNodes, owner)
			}
		}
		w.edits = append(w.edits, edit)
	}
	if w.lastSerial = max(w.lastSerial, serial); len(candidates) > 0 {
		slices.SortFunc(w.edits[start:], compareArcs)
	}
	return nil
}

func (a Arc) isPinned() bool { return a.serial != 0 && a.serial != newEdgeSerial }

// updated returns the arc with the weight and time that row has. With exact, it also loses those that row lacks.
func (a Arc) updated(row Arc, exact bool) Arc {
	if exact || row.flags&hasWeight != 0 {
		a.Weight, a.flags = row.Weight, a.flags&^hasWeight|row.flags&hasWeight
	}
	if exact || row.flags&hasTime != 0 {
		a.Time, a.flags = row.Time, a.flags&^hasTime|row.flags&hasTime
	}
	return a
}

// mergeProps applies an encoded patch to the properties of edit, and reports whether that changed them.
func (w *edgeWorker) mergeProps(owner uint32, edit *Arc, encodedPatch []byte) (bool, error) {
	stored, err := w.before.edgeRecord(owner, *edit)
	if err != nil {
		return false, err
	}
	var patch record
	if err := patch.decode(encodedPatch, w.change.catalog); err != nil {
		return false, err
	}
	merged := stored.patched(patch).encode()
	if bytes.Equal(merged, stored.encode()) {
		return false, nil
	}
	*edit, w.editProps[edit.EdgeID(owner)] = edit.withProps(merged), merged
	return true, nil
}

// readSide fills w.stored with the arcs that a source's rows may match.
func (w *edgeWorker) readSide(chunks *pebble.Iterator, owner side) (err error) {
	if w.stored = w.stored[:0]; chunks == nil || w.options.Append {
		return nil
	}
	prefix := numberedKey(owner.prefix, owner.node)
	for ok := chunks.SeekGE(prefix); ok && bytes.HasPrefix(chunks.Key(), prefix); ok = chunks.Next() {
		if w.stored, err = decodeChunk(w.stored, chunks.Key(), chunks.Value()); err != nil {
			return err
		}
	}
	return chunks.Error()
}

// parallelTo returns the stored edges that are parallel to a group of rows, in the order that claim needs. It claims
// those that the rows' keys name, into w.pinned.
func (w *edgeWorker) parallelTo(rows []Arc) []Arc {
	group := rows[0].group()
	for len(w.ahead) > 0 && w.ahead[0].group() < group {
		w.ahead = w.ahead[1:]
	}
	end := 0
	for end < len(w.ahead) && w.ahead[end].group() == group {
		end++
	}
	candidates := w.ahead[:end]
	for _, row := range rows {
		if row.isPinned() {
			at, _ := slices.BinarySearchFunc(candidates, row, compareArcs) // The key was read from this edge.
			w.pinned = append(w.pinned, candidates[at])
			candidates[at].flags |= removed
		}
	}
	if len(candidates) > 1 {
		slices.SortStableFunc(candidates, compareClaims)
	}
	return candidates
}

// claim marks and returns the oldest of candidates that has the time of row and is not yet claimed, or the zero Arc.
func claim(candidates []Arc, row Arc) (old Arc) {
	if at, found := slices.BinarySearchFunc(candidates, row, compareClaims); found {
		old = candidates[at]
		candidates[at].flags |= removed
	}
	return old
}

// compareClaims orders by time, and then puts claimed arcs first.
func compareClaims(a, b Arc) int {
	return cmp.Or(compareTimes(a, b), cmp.Compare(b.flags&removed, a.flags&removed))
}

func compareTimes(a, b Arc) int {
	return cmp.Or(cmp.Compare(a.flags&hasTime, b.flags&hasTime), cmp.Compare(a.Time, b.Time))
}
