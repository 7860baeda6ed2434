package kv

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// A Draft prepares new vectors or a new index for one property, from a snapshot, while reads and writes go on.
type Draft struct {
	*Snapshot
	property string
	owner    string // the property that this one is a side of, if any
	stage    *stage
	// These are guarded by DB.writer.
	meanwhile   Meanwhile
	unpublished bool // It has spaces in the store that no catalog names.

	column    *column
	holders   *roaring.Bitmap
	companion []int64 // for each of holders
	index     *indexRecord
	sides     []*Draft
	finish    func(*Tx, Meanwhile) error
}

// Meanwhile is what others have done since a draft began, as sets of nodes.
type Meanwhile struct {
	// Written is where the property was written or removed.
	Written *roaring.Bitmap
	// Placed is those of Written that [Tx.MarkPlaced] named afterwards. Their vectors came from the old model, so they
	// do not outlast it.
	Placed *roaring.Bitmap
	// Rewired is where an edge was added, changed or removed.
	Rewired *roaring.Bitmap
}

// Draft calls prepare, and if that returns nil, publishes what it set in one commit: readers see all of the old or
// all of the new. Writes that came meanwhile are respected. A deleted node gets no vector, and a vector that was
// written or removed stays so, unless the dimension changes.
//
// A draft of an index alone returns [ErrConflict] if the index or the whole property was replaced meanwhile.
func (db *DB) Draft(ctx context.Context, property string, prepare func(*Draft) error) (err error) {
	if err := checkName("the property name", property); err != nil {
		return err
	}
	unlock, err := db.lockWriter(ctx)
	if err != nil {
		return err
	}
	d := &Draft{property: property, stage: &stage{db: db}, meanwhile: Meanwhile{roaring.New(), roaring.New(), roaring.New()}}
	db.drafts[d] = true
	base := db.head
	base.pin()
	unlock()
	defer func() {
		db.writer <- struct{}{}
		if delete(db.drafts, d); d.unpublished {
			d.discard()
		}
		<-db.writer
	}()
	defer closeInto(&err, d.stage)
	err = db.view(base, func(s *Snapshot) error {
		d.Snapshot = s
		return prepare(d)
	})
	if err != nil || d.column == nil && d.index == nil && d.finish == nil {
		return err
	}
	done, err := d.preview(ctx)
	defer done()
	if err != nil {
		return err
	}
	return db.update(ctx, func(tx *Tx) error {
		err := d.publish(ctx, tx)
		if d.unpublished = false; err != nil {
			d.discard()
		}
		return err
	})
}

// hear tells the draft of a change that has been applied.
func (d *Draft) hear(c *change) {
	d.meanwhile.Written.Or(c.written[d.property])
	d.meanwhile.Placed.AndNot(c.written[d.property])
	d.meanwhile.Placed.Or(c.placedIn(d.property))
	d.meanwhile.Rewired.Or(c.rewired)
}

// CheckVectors reports why [Draft.SetVectors] would refuse vectors of this kind, so that long work can fail early.
func (d *Draft) CheckVectors(info VectorInfo) error {
	return cmp.Or(d.state.checkVectorInfo(d.property, info), d.state.checkOwner(d.property, d.owner))
}

// SetVectors replaces all vectors of the property, and drops its index unless the draft sets another. It can be
// called once. report may be nil.
func (d *Draft) SetVectors(ctx context.Context, info VectorInfo, vectors VectorSource, report func(stage string, done, total int64)) error {
	if err := cmp.Or(d.usable(), d.CheckVectors(info)); err != nil {
		return err
	}
	nodes, dim := vectors.Shape()
	holders := roaring.BitmapOf(nodes...)
	switch {
	case d.column != nil:
		return invalid("the draft already has vectors")
	case dim != info.Dim:
		return invalid("the vectors have %d dimensions, not %d", dim, info.Dim)
	case !slices.IsSorted(nodes) || holders.AndCardinality(d.state.set(liveSet)) != uint64(len(nodes)):
		return invalid("vectors must belong to distinct nodes that exist, in order")
	}
	space := d.db.newSpace()
	if err := d.stageVectors(ctx, space, vectors, progress.Start(report, "writing vectors", len(nodes))); err != nil {
		return err
	}
	info.SideOf = d.owner
	d.column, d.holders = &column{info, space, d.state.edgeWrites}, holders
	return nil
}

func (d *Draft) stageVectors(ctx context.Context, space uint32, vectors VectorSource, meter *progress.Meter) error {
	const readBytes = 1 << 20
	nodes, dim := vectors.Shape()
	return parallel.Ranges(ctx, d.db.threads, len(nodes), max(1, tableBytes/2/(4*dim)), func(_, from, end int) error {
		defer meter.Add(end - from)
		return d.stage.write(func(to sink) error {
			var room []float32
			prefix := numberedKey(spacePrefix, space)
			for some := range slices.Chunk(nodes[from:end], readBytes/(4*dim)) {
				rows, err := vectors.Rows(from, from+len(some), &room)
				if err := cmp.Or(err, checkEntries(rows)); err != nil {
					return err
				}
				for i, node := range some {
					if err := to.Set(bigEndian.AppendUint32(prefix, node), memory.Bytes(rows[i*dim:][:dim])); err != nil {
						return err
					}
				}
				from += len(some)
			}
			return nil
		})
	})
}

// SetIndex replaces the index over the property. It must describe the draft's vectors if it has any, and otherwise
// its snapshot.
func (d *Draft) SetIndex(build IndexBuilder) error {
	if err := d.usable(); err != nil {
		return err
	}
	index, err := d.stage.writeIndex(build)
	if err == nil {
		d.index = &index
	}
	return err
}

// AtCommit has finish called inside the commit that publishes the draft, after all else. The draft's snapshot has
// ended by then. A draft that sets nothing else is a way to prepare a transaction without holding up other writers.
func (d *Draft) AtCommit(finish func(*Tx, Meanwhile) error) { d.finish = finish }

func (d *Draft) publish(ctx context.Context, tx *Tx) error {
	var err error
	if d.column != nil {
		err = d.publishVectors(ctx, tx)
	} else if d.index != nil {
		err = d.publishIndex(ctx, tx)
	}
	if err != nil || d.finish == nil {
		return err
	}
	return d.finish(tx, d.meanwhile)
}

// discard frees what a failed publish may have ingested. It is for the holder of the writer's token.
func (d *Draft) discard() {
	var spaces []uint32
	for _, part := range append([]*Draft{d}, d.sides...) {
		if part.column != nil {
			spaces = append(spaces, part.column.Space)
		}
		if part.index != nil {
			spaces = append(spaces, part.index.Space)
		}
	}
	if db := d.db; db.gate.enter() == nil { // Otherwise the next opening does it.
		defer db.gate.leave()
		db.guard(func() error { return deleteSpaces(db.store, spaces) })
		db.reclaimLater(spaces)
	}
}

func (d *Draft) publishIndex(ctx context.Context, tx *Tx) error {
	c, then := tx.change, d.state.catalog
	if old, now := then.Columns[d.property], c.catalog.Columns[d.property]; old.Space != now.Space ||
		old.Metric != now.Metric || then.Indexes[d.property].Space != c.catalog.Indexes[d.property].Space {
		return fmt.Errorf("the index over %q: %w", d.property, ErrConflict)
	}
	if err := d.stage.ingest(ctx); err != nil {
		return err
	}
	c.setIndex(d.property, *d.index, d.meanwhile.Written)
	return nil
}

func (d *Draft) publishVectors(ctx context.Context, tx *Tx) error {
	c, all := tx.change, append([]*Draft{d}, d.sides...)
	for _, part := range all {
		if part.column == nil {
			return invalid("the side %q has no vectors", part.property)
		}
		if err := cmp.Or(c.checkVectorInfo(part.property, part.column.VectorInfo), c.checkOwner(part.property, part.owner)); err != nil {
			return err
		}
	}
	if err := tx.replaceCompanion(ctx, d.property, d.column.Companion, d.holders, d.companion); err != nil {
		return err
	}
	if err := d.stage.ingest(ctx); err != nil {
		return err
	}
	for _, side := range c.catalog.sidesOf(d.property) {
		if !slices.ContainsFunc(d.sides, func(kept *Draft) bool { return kept.property == side }) {
			c.dropColumn(side)
		}
	}
	for _, part := range all {
		if err := part.swapColumn(tx); err != nil {
			return err
		}
	}
	c.written[d.property].Clear() // These are old writes. Another draft has heard of those that came in its time.
	if d.column.trained() {
		c.editSet(rewiredSet(d.column.Space)).Or(d.meanwhile.Rewired)
	}
	return nil
}

// swapColumn switches to the new vectors, and repeats on them what was done to the old ones meanwhile.
func (d *Draft) swapColumn(tx *Tx) error {
	c := tx.change
	redo := map[uint32][]float32{}
	if c.catalog.Columns[d.property].Dim == d.column.Dim {
		written := roaring.AndNot(d.meanwhile.Written, d.meanwhile.Placed)
		for node := range roaring.Values(written) {
			redo[node] = nil
		}
		err := tx.ScanVectors(d.property, written, func(node uint32, vector []float32) error {
			redo[node] = slices.Clone(vector)
			return nil
		})
		if err != nil {
			return err
		}
	}
	for node := range roaring.Values(roaring.AndNot(d.holders, c.set(liveSet))) {
		redo[node] = nil
	}
	c.dropColumn(d.property)
	c.setColumn(d.property, *d.column)
	c.editSet(spaceSet(d.column.Space)).Or(d.holders)
	if d.index != nil {
		c.setIndex(d.property, *d.index, noNodes)
	}
	for node, vector := range redo {
		if err := tx.writeVector(d.property, node, vector); err != nil {
			return err
		}
	}
	return nil
}
