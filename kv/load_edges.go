package kv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// AddEdge adds an edge, and creates the nodes that it names if they do not exist.
func (l *Loader) AddEdge(edge Edge) error {
	if err := cmp.Or(l.ready(), checkNotReserved(edge.Type)); err != nil {
		return l.must(err)
	}
	return l.must(l.addEdge(edge))
}

func (l *Loader) addEdge(edge Edge) error {
	arc, patch, err := l.change.compileEdge(edge)
	if err != nil {
		return err
	}
	from, err := l.ensureNode(edge.From)
	if err != nil {
		return err
	}
	if arc.Node, err = l.ensureNode(edge.To); err != nil {
		return err
	}
	props := patch.encode()
	l.rows.add(from, arc.withProps(props), props)
	return nil
}

// An edgeWorker is one goroutine's share of writing a load's edges.
type edgeWorker struct {
	*Loader
	sorted        sortedBucket
	lists         listWriter
	stored, edits []Arc
	editProps     map[EdgeID][]byte

	mirrors      buckets // the edits as their targets see them
	added        tally
	changed      tally
	unchanged    tally
	lastSerial   uint64
	changedNodes []uint32 // the hyperedges whose weight changed
}

// writeEdges makes two passes. The first goes by source, decides what becomes of each row, and writes the outgoing
// lists; the second writes the same edits to the incoming lists.
func (l *Loader) writeEdges(ctx context.Context) (counts Counts, err error) {
	workers := make([]*edgeWorker, l.before.db.threads)
	for i := range workers {
		workers[i] = &edgeWorker{Loader: l, editProps: map[EdgeID][]byte{}}
	}
	if err := l.pass(ctx, "writing edges", workers, outPrefix, l.rows); err != nil {
		return Counts{}, err
	}
	c := l.change
	var mirrors []buckets
	for _, w := range workers {
		mirrors = append(mirrors, w.mirrors)
		c.nextSerial = max(c.nextSerial, w.lastSerial)
		l.updated.AddMany(w.changedNodes)
		for number, name := range c.catalog.Types.list {
			typ := uint16(number)
			if c.edges.add(typ, w.added.of(typ)); name != MemberType {
				counts.Added += w.added.of(typ)
				counts.Updated += w.changed.of(typ)
				counts.Unchanged += w.unchanged.of(typ)
			}
		}
	}
	return counts, l.pass(ctx, "writing reverse edges", workers, inPrefix, mirrors...)
}

func (l *Loader) pass(ctx context.Context, name string, workers []*edgeWorker, prefix byte, sources ...buckets) error {
	parts, rows := cutParts(sources...), 0
	for _, p := range parts {
		rows += p.rows
	}
	if rows == 0 {
		return nil
	}
	meter := progress.Start(l.options.Progress, name, rows)
	return parallel.For(ctx, len(workers), len(parts), func(worker, index int) error {
		defer meter.Add(parts[index].rows)
		return l.before.iterate(kindSpan(prefix), func(chunks *pebble.Iterator) error {
			return workers[worker].writePart(chunks, prefix, parts[index], sources)
		})
	})
}

func (w *edgeWorker) writePart(chunks *pebble.Iterator, prefix byte, p part, sources []buckets) error {
	lists, props := w.stage.newTable(), w.stage.newTable()
	for number := p.first; number < p.end; number++ {
		w.sorted.fill(number, sources...)
		for low := range bucketNodes {
			from, to := w.sorted.starts[low], w.sorted.starts[low+1]
			if from == to {
				continue
			}
			owner, stored := side{prefix, uint32(number<<bucketBits | low)}, chunks
			if owner.node >= w.change.base.nextNode {
				stored = nil
			}
			edits := w.sorted.arcs[from:to]
			if prefix == outPrefix {
				if err := w.resolve(props, stored, owner, from, to); err != nil {
					return err
				}
				edits = w.edits
			}
			if err := w.lists.apply(lists, stored, owner, edits); err != nil {
				return err
			}
		}
	}
	return errors.Join(lists.Close(), props.Close())
}

// resolve turns one source's rows into w.edits, files their mirrors, and writes their properties.
func (w *edgeWorker) resolve(props sink, chunks *pebble.Iterator, owner side, from, to int) error {
	if err := w.readSide(chunks, owner); err != nil {
		return err
	}
	w.edits = w.edits[:0]
	for group := range runs(w.sorted.arcs[from:to], func(a, b *Arc) bool { return a.group() == b.group() }) {
		if err := w.resolveGroup(owner.node, from, len(group)); err != nil {
			return err
		}
		from += len(group)
	}
	for _, edit := range w.edits {
		w.mirrors.add(edit.Node, edit.mirror(owner.node), nil)
		if len(w.editProps) == 0 {
			continue
		}
		id := edit.EdgeID(owner.node)
		if encoded, changed := w.editProps[id]; changed {
			delete(w.editProps, id)
			if err := setOrDelete(props, edgePropsKey(id), encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolveGroup handles count parallel rows. New edges take consecutive serials from the same start in every group,
// so that most chunks need no column for them.
func (w *edgeWorker) resolveGroup(owner uint32, from, count int) (err error) {
	var candidates []Arc
	if len(w.stored) > 0 {
		candidates = w.parallelTo(w.sorted.arcs[from])
	}
	serial, start := w.change.base.nextSerial, len(w.edits)
	for i := from; i < from+count; i++ {
		row := w.sorted.arcs[i]
		old, matched := claim(candidates, row)
		edit := old
		if !matched {
			serial++
			edit = row.withProps(nil)
			edit.serial = serial
		} else if row.flags&hasWeight != 0 {
			edit.Weight, edit.flags = row.Weight, edit.flags|hasWeight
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

// parallelTo returns the stored edges that are parallel to row, by time and then oldest first.
func (w *edgeWorker) parallelTo(row Arc) []Arc {
	start, _ := slices.BinarySearchFunc(w.stored, row, compareArcs) // A row's serial is 0, which no stored arc has.
	end := start
	for end < len(w.stored) && w.stored[end].group() == row.group() {
		end++
	}
	slices.SortStableFunc(w.stored[start:end], compareTimes)
	return w.stored[start:end]
}

// claim marks and returns the oldest of candidates that has the time of row and is not yet claimed.
func claim(candidates []Arc, row Arc) (old Arc, found bool) {
	at, found := slices.BinarySearchFunc(candidates, row, func(candidate, row Arc) int {
		return cmp.Or(compareTimes(candidate, row), -int(candidate.flags&removed))
	})
	if found {
		old = candidates[at]
		candidates[at].flags |= removed
	}
	return old, found
}

func compareTimes(a, b Arc) int {
	return cmp.Or(cmp.Compare(a.flags&hasTime, b.flags&hasTime), cmp.Compare(a.Time, b.Time))
}
