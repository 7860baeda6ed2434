package cairn

import (
	"context"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/index"
)

// Embed trains a vector for each node, while reads and writes go on, and stores them in property. Readers see the
// whole old embedding or the whole new one. If it fails or ctx ends, nothing changes.
//
// If property already holds an embedding, the settings and options that are not given are taken from its record, and
// a nil method means the same method. Otherwise a nil method means [embedder.DeepWalk]. The new vectors lie in the space of
// the old. The options [embedder.Update] and [embedder.Refresh] place nodes by the stored model instead of training.
func (db *DB) Embed(ctx context.Context, property string, method embedder.Method, options ...embedder.Option) (report embedder.Report, err error) {
	err = db.untilClosed(ctx, func(ctx context.Context) (err error) {
		report, err = embedder.Embed(ctx, db.store, db.resources, property, method, append([]embedder.Option{embedder.Reserve(db.reserve)}, options...)...)
		if err == nil && report.Updated {
			_ = index.Refresh(ctx, db.store, db.indexWork(nil)) // As after a load.
		}
		return err
	})
	return report, err
}
