package index

import (
	"context"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/kv"
)

// Warm reads what the vector indexes of a snapshot can keep in memory. It is quick for those that are warm already.
func (c *Cache) Warm(ctx context.Context, s *kv.Snapshot) error {
	for _, property := range s.IndexedProperties() {
		if !s.IsVectorProperty(property) {
			continue
		}
		v, err := c.Vectors(s, property)
		if err == nil {
			err = v.warm(ctx, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// LeaveWarmingTo keeps searches from ever reading all the vectors of an index. Instead wake is called whenever an index
// is opened. It must not block, and should have [Cache.Warm] called soon.
func (c *Cache) LeaveWarmingTo(wake func()) { c.wake.Store(&wake) }

func (v *Vectors) warm(ctx context.Context, threads int) error {
	v.base.slots()
	cache := v.base.vectors
	if err := v.loadPages(ctx, threads); err != nil || cache.data == nil || cache.warm.Load() {
		return err
	}
	err := v.fillVectors(ctx)
	cache.warm.Store(err == nil)
	return err
}

// loadPages reads the codes and the links, each if all of them fit.
func (v *Vectors) loadPages(ctx context.Context, threads int) (err error) {
	for _, pages := range []*pager{v.base.codePages, v.base.linkPages} {
		if err == nil && pages != nil && pages.inPlace() && !pages.complete() {
			err = parallel.For(ctx, threads, pagesFor(v.base.Count), func(_, number int) error { return pages.load(&v.stored, number) })
		}
	}
	return err
}
