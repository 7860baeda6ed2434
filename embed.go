package cairn

import (
	"context"
	"errors"
	"iter"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/walkers"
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

// Walks ranges over random walks through a snapshot, as node ids. It stops after the first error.
func (db *DB) Walks(ctx context.Context, selection walkers.Selection, plan walkers.Plan) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		err := db.View(func(s *Snapshot) error {
			corpus, err := s.Corpus(ctx, selection, plan, nil)
			if err == nil {
				corpus.All(ctx)(yield)
				_ = corpus.Close() // The loop is over, and there is nobody left to tell.
			}
			return err
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Corpus prepares the walks of a plan, for a caller that wants more of them than [DB.Walks] gives. The caller
// must close the corpus. report may be nil.
func (s *Snapshot) Corpus(ctx context.Context, selection walkers.Selection, plan walkers.Plan, report func(stage string, done, total int64)) (*walkers.Corpus, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	resources := s.db.resources
	resources.Progress = report
	graph, err := walkers.Open(ctx, s.Snapshot, selection, resources)
	if err != nil {
		return nil, err
	}
	corpus, err := graph.Walks(ctx, plan)
	if err != nil {
		return nil, errors.Join(err, graph.Close())
	}
	return corpus, nil
}
