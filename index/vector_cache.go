package index

import (
	"context"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/vec"
)

// A vectorCache keeps the exact vectors of a base's slots, for scoring. They are stored only once, as the property.
// Any snapshot in which a node has not changed since the build has the same vector for it, so any such may fill it in.
type vectorCache struct {
	dim    int
	data   []float32 // nil if it would not fit
	filled *residency
	misses atomic.Int64
	warm   atomic.Bool // all that could be filled in has been
}

func newVectorCache(slots, dim int, keep bool) *vectorCache {
	c := &vectorCache{dim: dim, filled: newResidency(slots)}
	if keep {
		c.data = memory.Aligned[float32](slots * dim)
	}
	return c
}

func (c *vectorCache) row(slot uint32) []float32 { return c.data[int(slot)*c.dim:][:c.dim] }

func (c *vectorCache) prefetch(slots []uint32) {
	if c.data != nil {
		vec.Prefetch(memory.Bytes(c.data), 4*c.dim, slots)
	}
}

// readsPerScan is about how many vectors a scan reads in the time of one read on its own.
const readsPerScan = 32

// vectorAt returns the vector of a slot whose node has not changed.
func (v *Vectors) vectorAt(slot uint32) ([]float32, error) {
	if v.unstored != nil {
		return v.unstored(slot)
	}
	cache := v.base.vectors
	// Once single reads have cost as much as reading everything would, read everything.
	if cache.data != nil && !cache.filled.has(int(slot)) && cache.misses.Add(1) == int64(v.base.Count/readsPerScan+1) && v.cache.wake.Load() == nil {
		if err := v.fillVectors(context.Background()); err != nil {
			return nil, err
		}
	}
	if cache.filled.has(int(slot)) {
		return cache.row(slot), nil
	}
	return v.snapshot.Vector(v.property, v.base.nodes[slot])
}

func (v *Vectors) fillVectors(ctx context.Context) error {
	cache, unchanged := v.base.vectors, v.snapshot.VectorSet(v.property)
	unchanged.AndNot(roaring.Or(v.delta.changed, v.direct))
	return v.snapshot.ScanVectors(v.property, unchanged, func(node uint32, vector []float32) error {
		slot := v.base.slotOf(node)
		if slot == noSlot {
			return damaged("it lacks node number %d", node)
		}
		if next := v.base.slotOf(node + 4); next != noSlot { // Or the lock below would wait for each row's memory in turn.
			cache.prefetch([]uint32{next})
		}
		return cache.filled.fill(int(slot), func() error {
			copy(cache.row(slot), vector)
			return ctx.Err()
		})
	})
}
