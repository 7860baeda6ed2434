package kv

import (
	"bytes"
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/progress"
)

// Check verifies the checksums of all stored blocks, and that the graph's records agree: ids with numbers, labels with
// their sets, outgoing with incoming edges, properties and vectors with their owners, and all of them with the counts.
// It returns the first disagreement as [ErrCorrupt], for which there is [Repair]. report may be nil.
func (s *Snapshot) Check(ctx context.Context, report func(stage string, done, total int64)) error {
	if s.tx != nil {
		return invalid("Check needs a snapshot of committed data, not a transaction")
	}
	c := checker{Snapshot: s, ctx: ctx, live: s.state.set(liveSet)}
	steps := []func() error{c.tables, c.ids, c.nodeRecords, c.adjacency, c.vectors}
	meter := progress.Start(report, "checking", len(steps))
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
		meter.Add(1)
	}
	return nil
}

type checker struct {
	*Snapshot
	ctx  context.Context
	live *roaring.Bitmap
}

// each is scan with cancellation. If keyBytes is not zero, keys must have that length.
func (c checker) each(keys span, keyBytes int, visit func(key, value []byte) error) error {
	return c.scan(keys, func(key, value []byte) error {
		if keyBytes != 0 && len(key) != keyBytes {
			return corrupt("malformed key %q", key)
		}
		return cmp.Or(c.ctx.Err(), visit(key, value))
	})
}

// A ledger compares two lists of facts about nodes without holding either: each adds or subtracts a fact's hash at
// its node, and all must cancel.
type ledger struct {
	seed maphash.Seed
	sums []uint64
}

func (c checker) newLedger() ledger {
	return ledger{maphash.MakeSeed(), make([]uint64, c.state.nextNode)}
}

func enter[T comparable](l ledger, node uint32, fact T, sign int64) {
	l.sums[node] += uint64(sign) * maphash.Comparable(l.seed, fact)
}

func (l ledger) balance(problem string) error {
	if node := slices.IndexFunc(l.sums, func(sum uint64) bool { return sum != 0 }); node >= 0 {
		return corrupt("node number %d: %s", node, problem)
	}
	return nil
}

func (c checker) exists(node uint32, holder string) error {
	if !c.live.Contains(node) {
		return corrupt("%s names node number %d, which does not exist", holder, node)
	}
	return nil
}

func (c checker) ids() error {
	if !c.live.IsEmpty() && c.live.Maximum() >= c.state.nextNode {
		return corrupt("node number %d was never given out", c.live.Maximum())
	}
	ids, named := c.newLedger(), roaring.New()
	err := c.each(kindSpan(idPagePrefix), 5, func(key, _ []byte) error {
		page, err := c.readIDPage(bigEndian.Uint32(key[1:]))
		for i := range uint32(idsPerPage) {
			node := page.number*idsPerPage + i
			if id := page.id(node); id != "" {
				if err := c.exists(node, "an id page"); err != nil {
					return err
				}
				named.Add(node)
				enter(ids, node, id, +1)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	err = c.each(kindSpan(numberPrefix), 0, func(key, value []byte) error {
		d := decoder{rest: value}
		node := d.uint32()
		if err := cmp.Or(d.finish("node number"), c.exists(node, "an id")); err != nil {
			return err
		}
		enter(ids, node, string(key[1:]), -1)
		return nil
	})
	return cmp.Or(err, ids.balance("its id and its number disagree"), sameNodes(named, c.live, "its id is missing"))
}

func sameNodes(found, recorded *roaring.Bitmap, problem string) error {
	if odd := roaring.Xor(found, recorded); !odd.IsEmpty() {
		return corrupt("node number %d: %s", odd.Minimum(), problem)
	}
	return nil
}

func sameCounts(found, recorded tally, among names, what string) error {
	for number, name := range among.list {
		if got, want := found.of(uint16(number)), recorded.of(uint16(number)); got != want {
			return corrupt("there are %d %s %q, but the count says %d", got, what, name, want)
		}
	}
	return nil
}

func (c checker) nodeRecords() error {
	known := c.state.catalog
	labelled := make([]roaring.Bitmap, len(known.Labels.list))
	var holders tally
	var stored record
	err := c.each(kindSpan(recordPrefix), 5, func(key, value []byte) error {
		node := bigEndian.Uint32(key[1:])
		if err := cmp.Or(c.exists(node, "a record"), stored.decode(value, known)); err != nil {
			return err
		}
		for _, label := range stored.labels {
			labelled[label].Add(node)
		}
		for _, f := range stored.fields {
			holders.add(f.key, 1)
		}
		_, err := stored.props(known)
		return err
	})
	for label, name := range known.Labels.list {
		err = cmp.Or(err, sameNodes(&labelled[label], c.labelled(name), "it disagrees with the set of label "+name))
	}
	return cmp.Or(err, sameCounts(holders, c.state.holders, known.Keys, "nodes with the property"))
}

func (c checker) adjacency() error {
	edges, props := c.newLedger(), c.newLedger()
	var counts tally
	err := c.eachArc(outPrefix, func(owner uint32, arc Arc) {
		enter(edges, owner, arc, +1)
		if counts.add(arc.typ, 1); arc.flags&hasProps != 0 {
			enter(props, owner, string(edgePropsKey(arc.EdgeID(owner))), +1)
		}
	})
	if err != nil {
		return err
	}
	err = c.eachArc(inPrefix, func(owner uint32, arc Arc) { enter(edges, arc.Node, arc.mirror(owner), -1) })
	if err != nil {
		return err
	}
	var stored record
	err = c.each(kindSpan(edgePropsPrefix), len(edgePropsKey(EdgeID{})), func(key, value []byte) error {
		from := bigEndian.Uint32(key[1:])
		if err := cmp.Or(c.exists(from, "an edge's record"), stored.decode(value, c.state.catalog)); err != nil {
			return err
		}
		enter(props, from, string(key), -1)
		_, err := stored.props(c.state.catalog)
		return err
	})
	return cmp.Or(err,
		edges.balance("its outgoing edges and their targets' incoming edges disagree"),
		props.balance("its edges and their properties disagree"),
		sameCounts(counts, c.state.edges, c.state.catalog.Types, "edges of type"))
}

// eachArc also verifies that every arc lies in the chunk where a seek would look for it.
func (c checker) eachArc(prefix byte, visit func(owner uint32, arc Arc)) error {
	var arcs []Arc
	var previous, next []byte
	return c.each(kindSpan(prefix), 0, func(key, value []byte) (err error) {
		if arcs, err = decodeChunk(arcs[:0], key, value); err != nil {
			return err
		}
		owner := side{prefix, bigEndian.Uint32(key[1:])}
		if err := c.exists(owner.node, "a list of edges"); err != nil {
			return err
		}
		for _, arc := range arcs {
			if err := c.exists(arc.Node, "an edge"); err != nil {
				return err
			}
			next = owner.appendBoundKey(next[:0], arc)
			if bytes.Compare(previous, next) >= 0 || bytes.Compare(next, key) > 0 || arc.serial > c.state.nextSerial ||
				int(arc.typ) >= len(c.state.catalog.Types.list) {
				return corrupt("edge %v is out of place", arc.EdgeID(owner.node))
			}
			previous, next = next, previous
			visit(owner.node, arc)
		}
		previous = append(previous[:0], key...)
		return nil
	})
}

func (c checker) vectors() error {
	for property, column := range c.state.catalog.Columns {
		found, vector := roaring.New(), make([]float32, column.Dim)
		err := c.each(span{vectorKey(column.Space, 0), vectorKey(column.Space, maxNodes)}, len(vectorKey(0, 0)), func(key, value []byte) error {
			node := bigEndian.Uint32(key[5:])
			found.Add(node)
			if err := cmp.Or(c.exists(node, "a vector"), decodeVector(vector, value)); err != nil {
				return err
			}
			if err := checkEntries(vector); err != nil {
				return corrupt("node number %d: %v", node, err)
			}
			return nil
		})
		holders := c.state.set(spaceSet(column.Space))
		if err := cmp.Or(err, sameNodes(found, holders, "it disagrees with the set of holders of "+property)); err != nil {
			return err
		}
	}
	return nil
}
