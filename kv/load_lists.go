package kv

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// An edgeWorker is one goroutine's share of writing a load's edges. It streams through rows and stored arcs side by
// side, so a hub needs no more memory than any node.
type edgeWorker struct {
	*Loader
	sorted    sortedBucket
	owner     side
	stored    storedArcs
	pinned    []Arc // the stored edges that the keys of one group name, in the order of its rows
	edits     []Arc
	editProps map[EdgeID][]byte

	lists                  listWriter
	chunks                 *pebble.Iterator // for lists
	listsTable, propsTable *table

	mirrors      *buckets // the edits as their targets see them
	added        tally
	changed      tally
	unchanged    tally
	removed      tally
	rewired      roaring.Bitmap
	lastSerial   uint64
	changedNodes []uint32 // the hyperedges whose weight changed
}

// newWorkers shares out the spare memory. There are fewer workers than threads if each would have too little to keep a
// few blocks of every bucket, since it would then spill in crumbs.
func (l *Loader) newWorkers() []*edgeWorker {
	spare, idle := l.spare(), l.rows.free
	forMirrors := spare*3/4 - l.rows.held
	bucketCount := int64(l.change.nextNode>>bucketBits + 1)
	count := min(int64(l.Threads()), max(forMirrors/((2*bucketCount+64)*blockBytes), 1))
	workers := make([]*edgeWorker, count)
	for i := range workers {
		w := &edgeWorker{Loader: l, editProps: map[EdgeID][]byte{}, mirrors: newBuckets(l.before, forMirrors/count-bucketCount*bucketBytes)}
		w.sorted.limit, w.sorted.hardLimit = spare/4/count, spare/2
		w.mirrors.free = append(w.mirrors.free, idle[i*len(idle)/len(workers):(i+1)*len(idle)/len(workers)]...)
		workers[i] = w
	}
	return workers
}

// writeGraph makes two passes. The first goes by source, decides what becomes of each row, and writes the outgoing
// lists; the second writes the same edits to the incoming lists, and beside them the nodes.
func (l *Loader) writeGraph(ctx context.Context) (counts Counts, err error) {
	workers := l.newWorkers()
	var mirrors []*buckets
	for _, w := range workers {
		mirrors = append(mirrors, w.mirrors)
		defer func() { _ = w.mirrors.Close() }() // As in Load.
	}
	if err := errors.Join(l.pass(ctx, "writing edges", workers, outPrefix, []*buckets{l.rows}), l.rows.Close()); err != nil {
		return Counts{}, err
	}
	for _, w := range workers {
		w.addTo(&counts)
	}
	if l.options.DryRun {
		return counts, nil
	}
	err = l.pass(ctx, "writing reverse edges", workers, inPrefix, mirrors, l.writeNumbers, l.writeRecords)
	for _, w := range workers {
		l.change.rewireAll(&w.rewired)
	}
	return counts, err
}

// addTo enters the worker's first pass in the load's books.
func (w *edgeWorker) addTo(counts *Counts) {
	c := w.change
	c.nextSerial = max(c.nextSerial, w.lastSerial)
	w.updated.AddMany(w.changedNodes)
	for number, name := range c.catalog.Types.list {
		typ := uint16(number)
		c.edgeWrites += uint64(w.added.of(typ) + w.changed.of(typ) + w.removed.of(typ))
		if c.edges.add(typ, w.added.of(typ)-w.removed.of(typ)); name != MemberType {
			counts.Added += w.added.of(typ)
			counts.Updated += w.changed.of(typ)
			counts.Unchanged += w.unchanged.of(typ)
			counts.Removed += w.removed.of(typ)
		}
	}
}

// A part is a range of buckets that one task turns into tables.
type part struct{ first, end, rows int }

// cutParts cuts by the number of rows alone, so that the tables do not depend on the number of threads.
func cutParts(sources []*buckets) (parts []part, total int) {
	const partRows = 1 << 19
	count := 0
	for _, source := range sources {
		count = max(count, len(source.list))
	}
	for number := range count {
		if len(parts) == 0 || parts[len(parts)-1].rows >= partRows {
			parts = append(parts, part{first: number})
		}
		last := &parts[len(parts)-1]
		rows, _ := measure(number, sources)
		last.end, last.rows, total = number+1, last.rows+rows, total+rows
	}
	return parts, total
}

// pass writes the lists of one direction, and beside them a table for each of others.
func (l *Loader) pass(ctx context.Context, name string, workers []*edgeWorker, prefix byte, sources []*buckets, others ...func(sink) error) error {
	parts, rows := cutParts(sources)
	var meter *progress.Meter
	if rows > 0 {
		meter = progress.Start(l.options.Progress, name, rows)
	}
	return parallel.For(ctx, len(workers), len(others)+len(parts), func(worker, index int) error {
		if index < len(others) {
			return l.stage.write(others[index])
		}
		w, p := workers[worker], parts[index-len(others)]
		defer meter.Add(p.rows)
		return l.before.iterate(kindSpan(prefix), func(chunks *pebble.Iterator) error {
			return l.before.iterate(kindSpan(prefix), func(matches *pebble.Iterator) error {
				w.chunks, w.stored.chunks = chunks, matches // An iterator is quickest if it only goes forward.
				return w.writePart(ctx, prefix, p, sources)
			})
		})
	})
}

func (w *edgeWorker) writePart(ctx context.Context, prefix byte, p part, sources []*buckets) error {
	w.listsTable, w.propsTable = w.stage.newTable(), w.stage.newTable()
	w.begin(side{prefix, uint32(p.first << bucketBits)})
	for number := p.first; number < p.end; number++ {
		err := w.sorted.each(number, sources, &w.mirrors.blockPool, func() error {
			return errors.Join(w.writeSorted(uint32(number<<bucketBits)), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	if err := w.moveTo(uint32(p.end << bucketBits)); err != nil {
		return err
	}
	return errors.Join(w.listsTable.Close(), w.propsTable.Close())
}

func (w *edgeWorker) writeSorted(first uint32) (err error) {
	for low := 0; low < bucketNodes && err == nil; low++ {
		from, to := w.sorted.starts[low], w.sorted.starts[low+1]
		if from == to {
			continue
		}
		if err = w.moveTo(first + uint32(low)); err == nil && w.owner.prefix == outPrefix {
			err = w.resolve(from, to)
		} else if err == nil {
			err = w.feed(w.sorted.arcs[from:to])
		}
	}
	return err
}

func (w *edgeWorker) begin(owner side) {
	isNew := owner.node >= w.change.base.nextNode
	w.owner, w.stored.ahead, w.stored.begun, w.stored.allRead = owner, nil, false, isNew || w.options.Append
}

// moveTo finishes the sides before that of a node. A sync has to look at each, even if it has no rows.
func (w *edgeWorker) moveTo(node uint32) error {
	for w.owner.node < node {
		next := side{w.owner.prefix, node}
		if w.sync != nil && next.prefix == outPrefix {
			if err := w.skipTo(math.MaxUint64); err != nil {
				return err
			}
			next.node = w.owner.node + 1
		}
		if err := w.flushEdits(); err != nil {
			return err
		}
		if err := w.lists.finish(w.listsTable, w.owner); err != nil {
			return err
		}
		w.begin(next)
	}
	return nil
}

func (w *edgeWorker) feed(edits []Arc) error {
	if len(edits) == 0 {
		return nil
	}
	if w.rewired.Add(w.owner.node); w.owner.node >= w.change.base.nextNode {
		return w.lists.feed(w.listsTable, nil, w.owner, edits)
	}
	return w.lists.feed(w.listsTable, w.chunks, w.owner, edits)
}

// storedArcs reads the arcs of one side after another, a chunk at a time.
type storedArcs struct {
	chunks         *pebble.Iterator
	ahead, room    []Arc
	prefix         []byte
	begun, allRead bool
}

func (s *storedArcs) isSpent() bool { return s.allRead && len(s.ahead) == 0 }

// readChunk adds to s.ahead, or sets s.allRead.
func (s *storedArcs) readChunk(owner side) (err error) {
	if s.begun {
		s.chunks.Next()
	} else {
		s.begun, s.prefix = true, bigEndian.AppendUint32(append(s.prefix[:0], owner.prefix), owner.node)
		if !s.chunks.Valid() || bytes.Compare(s.chunks.Key(), s.prefix) < 0 {
			s.chunks.SeekGE(s.prefix)
		}
	}
	if s.allRead = !s.chunks.Valid() || !bytes.HasPrefix(s.chunks.Key(), s.prefix); s.allRead {
		return s.chunks.Error()
	}
	s.room, err = decodeChunk(append(s.room[:0], s.ahead...), s.chunks.Key(), s.chunks.Value())
	s.ahead = s.room
	return err
}
