package index

import (
	"context"
	"runtime"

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

// WarmAhead is [Cache.Warm] for the indexes that a [kv.Previewer] is shown, as far as they fit beside those in use.
// They stay in memory until release is called, and for longer only if they are searched or warmed again by then.
func (c *Cache) WarmAhead(ctx context.Context, coming *kv.Snapshot) (release func()) {
	var kept []*build
	for _, property := range coming.IndexedProperties() {
		v, err := c.vectors(coming, property, c.coming)
		if err == nil && v.base.vectors.data != nil && v.warm(ctx, 1) == nil { // A search will report what fails.
			kept = append(kept, v.build)
		} else if err == nil {
			c.abandon(v.build)
		}
	}
	return func() { runtime.KeepAlive(kept) }
}

// DelegateWarming keeps searches from ever reading all the vectors of an index. Instead wake is called whenever an index
// is opened. It must not block, and should have [Cache.Warm] called soon.
func (c *Cache) DelegateWarming(wake func()) { c.wake.Store(&wake) }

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
