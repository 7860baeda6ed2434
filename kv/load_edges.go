package kv

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// AddEdge adds an edge, and creates the nodes that it names if they do not exist.
func (l *Loader) AddEdge(edge Edge) error {
	_, err := l.AddEdges([]Edge{edge})
	return err
}

// AddEdges is [Loader.AddEdge] for many edges, and faster. It returns how many it added before any error.
func (l *Loader) AddEdges(edges []Edge) (added int, err error) {
	if err := l.ready(); err != nil {
		return 0, l.must(err)
	}
	const together = 32
	var buffer [2 * together]idKey
	for added < len(edges) {
		group, keys := edges[added:min(added+together, len(edges))], buffer[:0]
		for i := range group {
			keys = append(keys, l.ids.key(group[i].From), l.ids.key(group[i].To))
		}
		l.ids.fetch(keys)
		for i := range group {
			if !l.addPlainEdge(&group[i], keys[2*i], keys[2*i+1]) {
				if err = checkNotReserved(group[i].Type); err == nil {
					err = l.addEdge(group[i], keys[2*i], keys[2*i+1])
				}
			}
			if err != nil {
				return added, l.must(err)
			}
			added++
		}
	}
	return added, nil
}

// plainEdge remembers the type of the last edge, which the next is likely to have.
type plainEdge struct {
	name  string
	typ   uint16
	known bool
}

// addPlainEdge adds an edge that needs no checks: it has only ends that the load knows, and the last edge's type.
func (l *Loader) addPlainEdge(edge *Edge, fromKey, toKey idKey) bool {
	if !l.plain.known || edge.Type != l.plain.name || edge.Weight != nil || edge.Props != nil || !edge.Time.IsZero() {
		return false
	}
	from, hasFrom := l.ids.find(edge.From, fromKey)
	to, hasTo := l.ids.find(edge.To, toKey)
	if !hasFrom || !hasTo {
		return false
	}
	l.name(from)
	l.name(to)
	l.rows.add(from, &Arc{Node: to, typ: l.plain.typ}, nil)
	return true
}

func (l *Loader) addEdge(edge Edge, fromKey, toKey idKey) error {
	from, arc, props, err := l.compileRow(edge, fromKey, toKey)
	if err == nil {
		l.rows.add(from, &arc, props)
	}
	return err
}

// compileRow checks an edge and creates its nodes.
func (l *Loader) compileRow(edge Edge, fromKey, toKey idKey) (from uint32, arc Arc, props []byte, err error) {
	arc, patch, err := l.change.compileEdge(edge)
	if err == nil {
		from, err = l.ensureNode(edge.From, fromKey)
	}
	if err == nil {
		arc.Node, err = l.ensureNode(edge.To, toKey)
	}
	if err != nil {
		return 0, Arc{}, nil, err
	}
	if edge.Type != MemberType {
		if l.plain = (plainEdge{edge.Type, arc.typ, true}); l.sync != nil {
			l.sync.types.add(arc.typ, 1)
		}
	}
	props = patch.encode()
	return from, arc.withProps(props), props, nil
}

// An edgeWorker is one goroutine's share of writing a load's edges.
type edgeWorker struct {
	*Loader
	sorted        sortedBucket
	lists         listWriter
	stored, edits []Arc
	ahead         []Arc // of stored, those from the current group on
	pinned        []Arc // the stored edges that the keys of one group name, in the order of its rows
	editProps     map[EdgeID][]byte

	mirrors      buckets // the edits as their targets see them
	added        tally
	changed      tally
	unchanged    tally
	removed      tally
	rewired      roaring.Bitmap
	lastSerial   uint64
	changedNodes []uint32 // the hyperedges whose weight changed
}

// writeGraph makes two passes. The first goes by source, decides what becomes of each row, and writes the outgoing
// lists; the second writes the same edits to the incoming lists, and beside them the nodes.
func (l *Loader) writeGraph(ctx context.Context) (counts Counts, err error) {
	workers := make([]*edgeWorker, l.before.db.threads)
	for i := range workers {
		workers[i] = &edgeWorker{Loader: l, editProps: map[EdgeID][]byte{}}
	}
	if err := l.pass(ctx, "writing edges", workers, outPrefix, [][]bucket{l.rows.list}); err != nil {
		return Counts{}, err
	}
	c := l.change
	var mirrors [][]bucket
	for _, w := range workers {
		mirrors = append(mirrors, w.mirrors.list)
		c.nextSerial = max(c.nextSerial, w.lastSerial)
		l.updated.AddMany(w.changedNodes)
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
	if l.options.DryRun {
		return counts, nil
	}
	err = l.pass(ctx, "writing reverse edges", workers, inPrefix, mirrors, l.writeNumbers, l.writeRecords)
	for _, w := range workers {
		c.rewireAll(&w.rewired)
	}
	return counts, err
}

// pass writes the lists of one direction, and beside them a table for each of others.
func (l *Loader) pass(ctx context.Context, name string, workers []*edgeWorker, prefix byte, sources [][]bucket, others ...func(sink) error) error {
	parts, rows := cutParts(sources...), 0
	for _, p := range parts {
		rows += p.rows
	}
	var meter *progress.Meter
	if rows > 0 {
		meter = progress.Start(l.options.Progress, name, rows)
	}
	return parallel.For(ctx, len(workers), len(others)+len(parts), func(worker, index int) error {
		if index < len(others) {
			return l.stage.write(others[index])
		}
		index -= len(others)
		defer meter.Add(parts[index].rows)
		return l.before.iterate(kindSpan(prefix), func(chunks *pebble.Iterator) error {
			return workers[worker].writePart(chunks, prefix, parts[index], sources)
		})
	})
}

func (w *edgeWorker) writePart(chunks *pebble.Iterator, prefix byte, p part, sources [][]bucket) error {
	lists, props := w.stage.newTable(), w.stage.newTable()
	for number := p.first; number < p.end; number++ {
		w.sorted.fill(number, &w.mirrors.blockPool, sources...)
		for low := range bucketNodes {
			from, to := w.sorted.starts[low], w.sorted.starts[low+1]
			if from == to && (w.sync == nil || prefix != outPrefix) {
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
			if len(edits) > 0 {
				w.rewired.Add(owner.node)
			}
			if err := w.lists.apply(lists, stored, owner, edits); err != nil {
				return err
			}
		}
	}
	return errors.Join(lists.Close(), props.Close())
}
