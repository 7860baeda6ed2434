package kv

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// SetCompanion gives the value of [VectorInfo.Companion] for each of the draft's vectors, which must have been set.
func (d *Draft) SetCompanion(values []int64) error {
	if len(values) > 0 && (d.column == nil || d.column.Companion == "" || d.holders.GetCardinality() != uint64(len(values))) {
		return invalid("a companion needs a name, and a value for each vector")
	}
	d.companion = slices.Clone(values)
	return nil
}

// checkCompanion reports why the vectors of property could not have the given companion.
func (s *state) checkCompanion(property, companion string) error {
	if companion == "" || companion == s.catalog.Columns[property].Companion {
		return nil
	}
	_, isColumn := s.catalog.Columns[companion]
	if key, known := s.catalog.Keys.numbers[companion]; isColumn || companion == property || companion == idProperty || known && s.holders.of(key) > 0 {
		return invalid("%q would also write the property %q, which is in use; choose another name", property, companion)
	}
	return checkName("the property name", companion)
}

// replaceCompanion takes the companion of a vector property, if it has one, off every node. Then it gives each of
// nodes that still exists its number, under the new name.
func (tx *Tx) replaceCompanion(ctx context.Context, property, name string, nodes *roaring.Bitmap, numbers []int64) error {
	old, stale := tx.change.catalog.Columns[property].Companion, roaring.New()
	if old != "" {
		err := tx.PropertyValues(old, tx.change.set(liveSet), func(node uint32, _ any) error { stale.Add(node); return nil })
		if err != nil {
			return err
		}
	}
	set := func(node uint32, props Props) error {
		fields, err := tx.change.fields(props)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return tx.must(err)
		}
		return tx.editRecord(node, func(stored record) record { return stored.patched(record{fields: fields}) })
	}
	if old == name {
		stale.AndNot(nodes)
	}
	for node := range roaring.Values(stale) {
		if err := set(node, Props{old: nil}); err != nil {
			return err
		}
	}
	holders := nodes.Iterator()
	for _, number := range numbers {
		node := holders.Next()
		if !tx.change.set(liveSet).Contains(node) {
			continue
		}
		if err := set(node, Props{name: number}); err != nil {
			return err
		}
	}
	return nil
}
