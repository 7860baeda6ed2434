package cairn

import (
	"context"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/walkers"
)

// MethodCorpus is [Snapshot.Corpus] for the walks that a method trains on.
func (s *Snapshot) MethodCorpus(ctx context.Context, method embedder.Method, selection walkers.Selection, seed uint64, report func(stage string, done, total int64)) (*walkers.Corpus, error) {
	resources := s.db.resources
	resources.Progress = report
	return embedder.Walks(ctx, s.Snapshot, resources, method, selection, seed)
}
