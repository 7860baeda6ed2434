package index

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// Check reads every index of a snapshot from disk, and verifies that it agrees with the graph at all the nodes that
// have not changed since it was built. It returns the first disagreement as [kv.ErrCorrupt].
func Check(ctx context.Context, s *kv.Snapshot) error {
	for _, property := range s.IndexedProperties() {
		stored, _ := s.Index(property)
		unchanged, check := roaring.AndNot(allNodes(s), roaring.BitmapOf(stored.Journal...)), checkValues
		if s.IsVectorProperty(property) {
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

// checkVectors holds a checksum for each code, and reads again only those whose sum is not as expected.
func checkVectors(ctx context.Context, s *kv.Snapshot, property string, stored kv.Index, unchanged *roaring.Bitmap) (indexed, matched *roaring.Bitmap, err error) {
	info, _ := s.VectorInfo(property)
	b, err := openBase(stored, info, func(int64) int64 { return 0 })
	if err != nil {
		return nil, nil, err
	}
	sumOf := func(digits []int8) uint32 { return crc32.ChecksumIEEE(memory.Bytes(digits)) }
	sums := make([]uint32, 0, b.Count)
	for number := 0; err == nil && number < pagesFor(b.Count); number++ {
		err = cmp.Or(ctx.Err(), b.codePages.visit(&stored, number, func(row int) {
			for i := range min(pageSlots, b.Count-len(sums)) {
				sums = append(sums, sumOf(b.codes.Row(uint32(row+i))))
			}
		}))
		if err == nil && b.Effort > 0 {
			err = b.linkPages.visit(&stored, number, func(int) {})
		}
	}
	if err != nil {
		return nil, nil, err
	}
	var r ruler
	held, matched := newCodeTable(1, b.Dim), roaring.New()
	return roaring.BitmapOf(b.nodes...), matched, s.ScanVectors(property, unchanged, func(node uint32, vector []float32) error {
		slot, digits := b.slotOf(node), r.encode(&b.space, vector, false).digits
		if matched.Add(node); slot == noSlot {
			return damaged("it lacks node number %d", node)
		} else if sums[slot] == sumOf(digits) {
			return ctx.Err()
		}
		if err := b.copyCodes(&stored, []uint32{slot}, &held); err != nil {
			return err
		}
		// Another processor may round the last digit the other way.
		near := func(a, b int8) bool { return max(a, b)-min(a, b) == 0 || max(a, b)-min(a, b) == 1 }
		if !slices.EqualFunc(digits, held.Row(0), near) {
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
