package cairn

import (
	"context"
	"errors"
	"iter"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/walkers"
)

// MethodCorpus is [Snapshot.Corpus] for the walks that a method trains on.
func (s *Snapshot) MethodCorpus(ctx context.Context, method embedder.Method, selection walkers.Selection, seed uint64, report func(stage string, done, total int64)) (*walkers.Corpus, error) {
	resources := s.db.resources
	resources.Progress = report
	return embedder.Walks(ctx, s.Snapshot, resources, method, selection, seed)
}

// Walks ranges over random walks through a snapshot, as node ids. It stops after the first error.
func (db *DB) Walks(ctx context.Context, selection walkers.Selection, plan walkers.Plan) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		err := db.View(func(s *Snapshot) error {
			corpus, err := s.Corpus(ctx, selection, plan, nil)
			if err != nil {
				return err
			}
			defer func() { _ = corpus.Close() }() // The loop is over, and there is nobody left to tell.
			corpus.All(ctx)(yield)
			return nil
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
