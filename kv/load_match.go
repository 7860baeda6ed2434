package kv

import (
	"bytes"
	"cmp"
	"slices"
)

// editsAtOnce bounds the edits that wait to be written, unless they are of parallel edges.
const editsAtOnce = 1024

// resolve decides what becomes of some sorted rows of the owner.
func (w *edgeWorker) resolve(from, to int) error {
	for rows := w.sorted.arcs; from < to; {
		end := from + 1
		for end < to && rows[end].Node == rows[from].Node && rows[end].typ == rows[from].typ {
			end++
		}
		if err := w.resolveGroup(w.owner.node, from, end-from); err != nil {
			return err
		}
		if from = end; len(w.edits) >= editsAtOnce {
			if err := w.flushEdits(); err != nil {
				return err
			}
		}
	}
	return nil
}

// flushEdits writes w.edits and their properties, and files their mirrors.
func (w *edgeWorker) flushEdits() error {
	for _, edit := range w.edits {
		target := edit.Node
		edit.Node, edit.flags = w.owner.node, edit.flags|incoming
		if !w.options.DryRun {
			w.mirrors.add(target, &edit, nil)
		}
		if len(w.editProps) == 0 {
			continue
		}
		id := edit.EdgeID(target)
		if encoded, changed := w.editProps[id]; changed {
			delete(w.editProps, id)
			if err := setOrDelete(w.propsTable, edgePropsKey(id), encoded); err != nil {
				return err
			}
		}
	}
	edits := w.edits
	w.edits = w.edits[:0]
	return cmp.Or(w.mirrors.spilled.err, w.feed(edits))
}

// passOver is for stored arcs that no further row can match.
func (w *edgeWorker) passOver(stored []Arc) {
	for i := 0; w.sync != nil && i < len(stored); i++ {
		if stored[i].flags&removed == 0 && w.sync.removes(w.owner.node, stored[i]) {
			w.remove(w.owner.node, stored[i])
		}
	}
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
	if !w.stored.isSpent() {
		if candidates, err = w.parallelTo(w.sorted.arcs[from : from+count]); err != nil {
			return err
		}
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
		w.passOver(candidates)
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

// skipTo passes over the stored arcs before a group, and reads on until all arcs of the group are ahead.
func (w *edgeWorker) skipTo(group uint64) (err error) {
	for s := &w.stored; err == nil; {
		before := 0
		for before < len(s.ahead) && s.ahead[before].group() < group {
			before++
		}
		w.passOver(s.ahead[:before])
		if s.ahead = s.ahead[before:]; s.allRead || len(s.ahead) > 0 && s.ahead[len(s.ahead)-1].group() > group {
			break
		}
		if err = s.readChunk(w.owner); err == nil && len(w.edits) >= editsAtOnce {
			err = w.flushEdits()
		}
	}
	return err
}

// parallelTo takes the stored edges that are parallel to a group of rows, in the order that claim needs. It claims
// those that the rows' keys name, into w.pinned.
func (w *edgeWorker) parallelTo(rows []Arc) ([]Arc, error) {
	group := rows[0].group()
	if err := w.skipTo(group); err != nil {
		return nil, err
	}
	ahead, end := w.stored.ahead, 0
	for end < len(ahead) && ahead[end].group() == group {
		end++
	}
	candidates := ahead[:end]
	w.stored.ahead = ahead[end:]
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
	return candidates, nil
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
