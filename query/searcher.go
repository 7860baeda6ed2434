package query

import (
	"context"
	"slices"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// A Searcher runs searches on the snapshots of one database. It is safe for concurrent use.
type Searcher struct {
	Indexes *index.Cache
	// Threads is how many cores a batch uses. Zero means all but one.
	Threads int
	// BatchBytes is about how much memory the queries and answers of a batch take at a time, up to the default of
	// 128 MiB. The more queries are sorted together, the more of the index they share.
	BatchBytes int64
	// WhyNoVector, if set, adds a reason to the error for a node that has no vector. It may return "".
	WhyNoVector func(s *kv.Snapshot, property string, node uint32) string
	// OpenModel, if set, returns the model by which to search an embedding. Otherwise searches go by its metric.
	OpenModel func(s *kv.Snapshot, indexes *index.Cache, property string) (Model, error)
}

// Similar returns the hits of a search, best first. It returns [kv.ErrNoNode] if a liked or disliked node does not
// exist, and [kv.ErrNoVector] if it has no vector.
func (s *Searcher) Similar(ctx context.Context, snapshot *kv.Snapshot, search Search) ([]Hit, error) {
	p, err := s.newPlan(ctx, snapshot, search)
	if err != nil {
		return nil, err
	}
	liked, err := p.likes(search.liked, search.vector)
	if err != nil {
		return nil, err
	}
	disliked, err := p.examples(search.disliked)
	if err != nil {
		return nil, err
	}
	all := examples{slices.Concat(liked.nodes, disliked.nodes), slices.Concat(liked.vectors, disliked.vectors)}
	p, q, vectors, err := p.query(ctx, all, len(liked.nodes))
	if err != nil {
		return nil, err
	}
	likes := len(vectors) - len(disliked.vectors)
	var matches []index.Match
	switch {
	case p.rescore != nil:
		q.Vector = vectors[0]
		matches, err = p.searchRescored(ctx, q)
	case search.byNearest:
		matches, err = p.searchByNearest(ctx, q, vectors[:likes], vectors[likes:])
	default:
		q.Vector = blend(p.vectors.Info().Metric, vectors[:likes], vectors[likes:])
		q.Foreign = q.Foreign || len(vectors) > 1
		matches, err = p.search(ctx, q, nil)
	}
	if err != nil {
		return nil, err
	}
	return p.hits(matches)
}
