package index

import (
	"context"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestAnIndexIsWarmWhenItIsPublished(t *testing.T) {
	vectors := clustered(1, 3000, 4, 5, 0.5)
	f := newFixture(t, kv.Cosine, vectors)
	var old *base
	f.view(func(v *Vectors) { old = v.base })
	f.db.SetPreviewer(func(ctx context.Context, coming *kv.Snapshot) func() {
		release := f.cache.WarmAhead(ctx, coming)
		f.view(func(v *Vectors) { testgraph.Equal(t, "the old one is still in use", v.base == old, true) })
		t.Cleanup(release)
		return func() {}
	})
	testgraph.Must(t, Build(t.Context(), f.db, Work{Threads: 2}, property))
	f.view(func(v *Vectors) {
		testgraph.Equal(t, "new and whole", v.base != old && v.base.codePages.complete() && v.base.vectors.filled.complete(), true)
	})
	testgraph.Equal(t, "recall", f.recall(topTen(vectors[:5])), 1.0)
}
