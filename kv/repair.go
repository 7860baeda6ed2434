package kv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/progress"
)

// Repair rebuilds, in a database that is not open, all that follows from its other records: the lookup of ids, the
// sets of labels and of holders of vectors, the incoming edges and the counts. It empties the indexes, which leaves
// them right but slow until they are built anew.
//
// It works on a copy, which takes the place of the original only if it passes [Snapshot.Check]. If an id, a property,
// an outgoing edge or a vector is itself damaged or lost, it returns [ErrCorrupt] and changes nothing. options and
// report may be nil.
func Repair(ctx context.Context, path string, options *Options, report func(stage string, done, total int64)) error {
	o := *cmp.Or(options, &Options{})
	o.ReadOnly = true // No compaction may stumble on the damage.
	db, _, err := claimFolder(o.disk(), path, o)
	if err == nil {
		if err = db.openStore(false); err == nil {
			err = db.repair(ctx, report)
		}
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		return fmt.Errorf("repair %s: %w", path, err)
	}
	return nil
}

func (db *DB) repair(ctx context.Context, report progress.Func) error {
	damaged, err := readDamaged(db)
	if err != nil {
		return err
	}
	return db.withCopy(ctx, damaged.source(ctx, damaged.primarySpans(), report), func(folder string) error {
		repaired, err := open(db.disk.FS, folder, Options{Threads: db.threads, CacheBytes: db.settings.CacheSize})
		if err != nil {
			return err
		}
		if err = repaired.deriveFrom(ctx, damaged, report); err == nil {
			err = repaired.View(func(s *Snapshot) error { return cmp.Or(lost(damaged, s), s.Check(ctx, report)) })
		}
		if err := errors.Join(err, repaired.Close()); err != nil {
			return err
		}
		return db.adopt(folder)
	})
}

// readDamaged does without the sets if it must.
func readDamaged(db *DB) (s *Snapshot, err error) {
	s = &Snapshot{db: db, records: db.store}
	if s.state, err = readState(s); !errors.Is(err, ErrCorrupt) {
		return s, err
	}
	s.state = &state{catalog: newCatalog()}
	_, countersErr := s.get([]byte{countersPrefix}, s.state.decode)
	encoded, err := s.getCopy([]byte{catalogPrefix})
	if err == nil && json.Unmarshal(encoded, s.state.catalog) != nil {
		err = corrupt("malformed catalog")
	}
	return s, cmp.Or(countersErr, err)
}

// primarySpans covers, in order, the records that cannot be derived from others.
func (s *Snapshot) primarySpans() (spans []span) {
	if s.state.sets != nil { // Without these, embeddings only seem fresher than they are.
		spans = append(spans, prefixSpan([]byte{setPrefix, rewiredKind}))
	}
	for _, prefix := range []byte{catalogPrefix, idPagePrefix, edgePropsPrefix, countersPrefix, outPrefix, recordPrefix} {
		spans = append(spans, kindSpan(prefix))
	}
	var spaces []uint32
	for _, column := range s.state.catalog.Columns {
		spaces = append(spaces, column.Space)
	}
	for _, space := range slices.Sorted(slices.Values(spaces)) {
		spans = append(spans, spaceSpan(space))
	}
	return spans
}

// lost reports what the books of the damaged database count, and its records no longer hold.
func lost(damaged, repaired *Snapshot) (err error) {
	compare := func(before, after int64, what string) {
		if after < before && err == nil {
			err = corrupt("of %d %s only %d are left, which cannot be repaired; restore a backup", before, what, after)
		}
	}
	size := func(s *Snapshot, id setID) int64 { return int64(s.state.set(id).GetCardinality()) }
	before, after := damaged.state, repaired.state
	compare(size(damaged, liveSet), size(repaired, liveSet), "nodes")
	for label, name := range before.catalog.Labels.list {
		compare(size(damaged, labelSet(uint16(label))), size(repaired, labelSet(uint16(label))), "nodes with the label "+name)
	}
	for typ, name := range before.catalog.Types.list {
		compare(before.edges.of(uint16(typ)), after.edges.of(uint16(typ)), "edges of type "+name)
	}
	for key, name := range before.catalog.Keys.list {
		compare(before.holders.of(uint16(key)), after.holders.of(uint16(key)), "values of "+name)
	}
	for name, column := range before.catalog.Columns {
		compare(size(damaged, spaceSet(column.Space)), size(repaired, spaceSet(column.Space)), "vectors in "+name)
	}
	return err
}

// deriveFrom adds the derived records to a database that has only the primary ones.
func (db *DB) deriveFrom(ctx context.Context, from *Snapshot, report progress.Func) error {
	const blockNodes, commitWork = 1 << setChunkBits, 1 << 21 // Nodes and edges; a larger commit rewrites lists less often.
	end := from.state.nextNode
	meter := progress.Start(report, "rebuilding", int64(end))
	err := db.update(ctx, func(tx *Tx) error {
		tx.change.edges, tx.change.holders = nil, nil
		tx.change.editCatalog() // This makes it a commit.
		return nil
	})
	for first := uint32(0); err == nil && first < end; {
		err = db.update(ctx, func(tx *Tx) error {
			for work := 0; work < commitWork && first < end; first += blockNodes {
				edges, err := tx.derive(from, first, first+blockNodes)
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				work += blockNodes + edges
				meter.Add(blockNodes)
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return db.update(ctx, func(tx *Tx) error {
		for _, property := range tx.IndexedProperties() {
			tx.change.setIndex(property, indexRecord{Space: db.newSpace()}, tx.change.set(liveSet))
		}
		return nil
	})
}

// derive writes what follows from the primary records of the nodes from first up to end, and counts their edges.
func (tx *Tx) derive(from *Snapshot, first, end uint32) (edges int, err error) {
	c, nodes := tx.change, roaring.New()
	nodes.AddRange(uint64(first), uint64(end))
	var page *idPage
	for node := first; node < min(end, c.nextNode); node++ {
		if node%idsPerPage == 0 {
			if page, err = from.readIDPage(node / idsPerPage); err != nil {
				return 0, err
			}
		}
		if id := page.id(node); id != "" {
			c.editSet(liveSet).Add(node)
			if err := tx.sink().Set(numberKey(id), littleEndian.AppendUint32(nil, node)); err != nil {
				return 0, err
			}
		}
	}
	for _, column := range c.catalog.Columns {
		err := from.scanNodes(numberedKey(spacePrefix, column.Space), nodes, func(node uint32, _ []byte) error {
			c.editSet(spaceSet(column.Space)).Add(node)
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	var stored record
	err = from.scanNodes([]byte{recordPrefix}, nodes, func(node uint32, encoded []byte) error {
		err := stored.decode(encoded, c.catalog)
		if err == nil {
			c.replaceRecord(node, record{}, stored)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	err = from.Arcs(first, end-1, Out, nil, func(owner uint32, arcs []Arc) error {
		for _, arc := range arcs {
			c.edges.add(arc.typ, 1)
			tx.queue(arc.Node, arc.mirror(owner))
		}
		edges += len(arcs)
		return nil
	})
	return edges, err
}
