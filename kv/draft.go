package kv

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/progress"
)

// A Draft prepares new vectors or a new index for one property, from a snapshot, while reads and writes go on.
type Draft struct {
	*Snapshot
	property string
	stage    stage
	changed  *roaring.Bitmap // the nodes at which others have changed the property since; guarded by DB.writer

	column  *column
	holders *roaring.Bitmap
	numbers Vectors // only the nodes and their companion
	index   *indexRecord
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
	d := &Draft{property: property, stage: stage{db: db}, changed: roaring.New()}
	db.drafts[d] = true
	base := db.head
	base.pin()
	unlock()
	defer func() {
		db.writer <- struct{}{}
		delete(db.drafts, d)
		<-db.writer
	}()
	defer closeInto(&err, &d.stage)
	err = db.view(base, func(s *Snapshot) error {
		d.Snapshot = s
		return prepare(d)
	})
	if err != nil || d.column == nil && d.index == nil {
		return err
	}
	return db.update(ctx, func(tx *Tx) error { return d.publish(ctx, tx) })
}

// CheckVectors reports why [Draft.SetVectors] would refuse vectors of this kind, so that long work can fail early.
func (d *Draft) CheckVectors(info VectorInfo) error { return d.state.checkVectorInfo(d.property, info) }

// SetVectors replaces all vectors of the property, and drops its index unless the draft sets another. It can be
// called once. report may be nil.
func (d *Draft) SetVectors(ctx context.Context, info VectorInfo, vectors Vectors, report func(stage string, done, total int64)) error {
	if err := errors.Join(d.usable(), d.CheckVectors(info)); err != nil {
		return err
	}
	holders := roaring.BitmapOf(vectors.Nodes...)
	switch {
	case d.column != nil:
		return invalid("the draft already has vectors")
	case vectors.Dim != info.Dim || len(vectors.Data) != len(vectors.Nodes)*info.Dim:
		return invalid("%d numbers are not %d vectors of %d dimensions", len(vectors.Data), len(vectors.Nodes), info.Dim)
	case info.Companion == "" && len(vectors.Companion) > 0, info.Companion != "" && len(vectors.Companion) != len(vectors.Nodes):
		return invalid("a companion needs a name, and a value for each vector")
	case holders.AndCardinality(d.state.set(liveSet)) != uint64(len(vectors.Nodes)):
		return invalid("vectors must belong to distinct nodes that exist")
	}
	if err := checkEntries(vectors.Data); err != nil {
		return err
	}
	space, meter := d.db.newSpace(), progress.Start(report, "writing vectors", len(vectors.Nodes))
	err := d.stage.writeVectors(ctx, space, len(vectors.Nodes), info.Dim, meter, func(i int) (uint32, []float32) {
		return vectors.Nodes[i], vectors.Row(i)
	})
	if err == nil {
		d.column, d.holders = &column{info, space}, holders
		d.numbers = Vectors{Nodes: slices.Clone(vectors.Nodes), Companion: slices.Clone(vectors.Companion)}
	}
	return err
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

func (d *Draft) publish(ctx context.Context, tx *Tx) error {
	c, then := tx.change, d.state.catalog
	if d.column != nil {
		if err := c.checkVectorInfo(d.property, d.column.VectorInfo); err != nil {
			return err
		}
		if err := tx.replaceCompanion(ctx, d.property, d.column.Companion, d.numbers.Nodes, d.numbers.Companion); err != nil {
			return err
		}
	} else if old, now := then.Columns[d.property], c.catalog.Columns[d.property]; old.Space != now.Space ||
		old.Metric != now.Metric || then.Indexes[d.property].Space != c.catalog.Indexes[d.property].Space {
		return fmt.Errorf("the index over %q: %w", d.property, ErrConflict)
	}
	if err := d.stage.ingest(ctx); err != nil {
		return err
	}
	if d.column != nil {
		if err := d.swapColumn(tx); err != nil {
			return err
		}
	}
	if d.index != nil {
		c.setIndex(d.property, *d.index, d.changed)
	}
	return nil
}

// swapColumn switches to the new vectors, and repeats on them what was done to the old ones meanwhile.
func (d *Draft) swapColumn(tx *Tx) error {
	c := tx.change
	redo := map[uint32][]float32{}
	if c.catalog.Columns[d.property].Dim == d.column.Dim {
		for node := range roaring.Values(d.changed) {
			redo[node] = nil
		}
		err := tx.ScanVectors(d.property, d.changed, func(node uint32, vector []float32) error {
			redo[node] = append([]float32(nil), vector...)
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
	c.setColumn(d.property, d.column.VectorInfo, d.column.Space)
	c.editSet(spaceSet(d.column.Space)).Or(d.holders)
	for node, vector := range redo {
		d.changed.Add(node)
		if err := tx.writeVector(d.property, node, vector); err != nil {
			return err
		}
	}
	c.written[d.property].Clear() // These are old writes. Another draft has heard of those that came in its time.
	return nil
}
