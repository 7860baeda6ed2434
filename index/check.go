package index

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// Check reads every index of a snapshot from disk, and verifies that it agrees with the graph at all the nodes that
// have not changed since it was built. It returns the first disagreement as [kv.ErrCorrupt].
func Check(ctx context.Context, s *kv.Snapshot) error {
	for _, property := range s.IndexedProperties() {
		stored, _ := s.Index(property)
		unchanged, check := roaring.AndNot(allNodes(s), roaring.BitmapOf(stored.Journal...)), checkValues
		if s.HasVectors(property) {
			check = checkVectors
		}
		indexed, matched, err := check(ctx, s, property, stored, unchanged)
		if err == nil {
			indexed.AndNot(roaring.BitmapOf(stored.Journal...))
			if indexed.AndNot(matched); !indexed.IsEmpty() {
				err = damaged("it has node number %d, which lacks the property", indexed.Minimum())
			}
		}
		if err != nil {
			return fmt.Errorf("property %q: %w", property, err)
		}
	}
	return nil
}

func checkVectors(ctx context.Context, s *kv.Snapshot, property string, stored kv.Index, unchanged *roaring.Bitmap) (indexed, matched *roaring.Bitmap, err error) {
	info, _ := s.VectorInfo(property)
	b, err := openBase(stored, info, 0)
	for number := 0; err == nil && number < b.pageCount(); number++ {
		err = b.loadPage(stored, number)
	}
	if err != nil {
		return nil, nil, err
	}
	var r ruler
	matched = roaring.New()
	return roaring.BitmapOf(b.nodes...), matched, s.ScanVectors(property, unchanged, func(node uint32, vector []float32) error {
		slot := b.slotOf(node)
		if matched.Add(node); slot == noSlot {
			return damaged("it lacks node number %d", node)
		}
		// Another processor may round the last digit the other way.
		near := func(a, b int8) bool { return max(a, b)-min(a, b) == 0 || max(a, b)-min(a, b) == 1 }
		if !slices.EqualFunc(r.encode(&b.space, vector, false).digits, b.codes.Row(slot), near) {
			return damaged("it has another vector for node number %d", node)
		}
		return ctx.Err()
	})
}

func checkValues(ctx context.Context, s *kv.Snapshot, property string, stored kv.Index, unchanged *roaring.Bitmap) (indexed, matched *roaring.Bitmap, err error) {
	b, err := openValues(stored)
	if err != nil {
		return nil, nil, err
	}
	matched = roaring.New()
	return roaring.BitmapOf(b.nodes...), matched, s.PropertyValues(property, unchanged, func(node uint32, value any) error {
		equal := Equal(value)
		if _, found := slices.BinarySearch(b.nodes[b.before(equal.start):b.before(equal.end)], node); !found {
			return damaged("it lacks the value of node number %d", node)
		}
		matched.Add(node)
		return ctx.Err()
	})
}
