package kv

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// A Previewer is shown a snapshot that holds only the vector indexes of a draft and their vectors, just before they are
// published, so that it can read ahead. It returns what to call once the draft has been published or has failed.
type Previewer func(ctx context.Context, coming *Snapshot) (done func())

// SetPreviewer has p called for every draft from now on.
func (db *DB) SetPreviewer(p Previewer) { db.previewer.Store(&p) }

// preview ingests the draft's tables early. Their spaces stay unseen until the catalog names them.
func (d *Draft) preview(ctx context.Context) (done func(), err error) {
	done = func() {}
	previewer := d.db.previewer.Load()
	if previewer == nil {
		return done, nil
	}
	coming := d.comingState()
	if len(coming.catalog.Indexes) == 0 {
		return done, nil
	}
	v, err := d.ingestEarly(ctx, coming)
	if err != nil {
		return done, err
	}
	err = d.db.view(v, func(s *Snapshot) error {
		done = (*previewer)(ctx, s)
		return nil
	})
	return done, err
}

func (d *Draft) ingestEarly(ctx context.Context, coming *state) (*version, error) {
	unlock, err := d.db.lockWriter(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d.unpublished = true
	if err := d.stage.ingest(ctx); err != nil {
		return nil, err
	}
	if err := d.db.gate.enter(); err != nil {
		return nil, err
	}
	defer d.db.gate.leave()
	return d.db.capture(coming), nil
}

func (d *Draft) comingState() *state {
	coming := &state{counters: d.state.counters, catalog: newCatalog(), sets: map[setID]*roaring.Bitmap{liveSet: d.state.set(liveSet)}}
	for _, part := range slices.Concat([]*Draft{d}, d.sides) {
		vectors, exist := d.state.catalog.Columns[part.property]
		holders := d.state.set(spaceSet(vectors.Space))
		if part.column != nil {
			vectors, holders, exist = *part.column, part.holders, true
		}
		if exist && part.index != nil {
			coming.catalog.Columns[part.property], coming.catalog.Indexes[part.property] = vectors, *part.index
			coming.sets[spaceSet(vectors.Space)] = holders
		}
	}
	return coming
}
