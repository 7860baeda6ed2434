package cairn

import (
	"context"
	"iter"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// Similar returns the nodes that a search finds in the latest commit, best first. It returns [ErrNoNode] if a node
// that the search starts from does not exist, and [ErrNoVector] if it has no vector.
func (db *DB) Similar(ctx context.Context, search query.Search) (hits []query.Hit, err error) {
	err = db.View(func(s *Snapshot) error {
		hits, err = s.Similar(ctx, search)
		return err
	})
	return hits, err
}

// Similar is [DB.Similar] in this snapshot.
func (s *Snapshot) Similar(ctx context.Context, search query.Search) ([]query.Hit, error) {
	return s.db.searcher.Similar(ctx, s.Snapshot, search)
}

// Similar is [DB.Similar] in this transaction, whose writes it sees.
func (tx *Tx) Similar(ctx context.Context, search query.Search) ([]query.Hit, error) {
	return tx.db.searcher.Similar(ctx, tx.Snapshot, search)
}

// SimilarEach runs a search from each target, on all threads, and passes the hits to visit in the targets' order.
// Start the search from query.Search{}. [query.EveryNode] gives all nodes as targets.
func (s *Snapshot) SimilarEach(ctx context.Context, search query.Search, targets iter.Seq2[query.Target, error], visit func(query.Target, []query.Hit) error) error {
	return s.db.searcher.SimilarEach(ctx, s.Snapshot, search, targets, visit)
}

// Why says how two nodes are connected: the neighbours that they share, and a short path.
func (s *Snapshot) Why(ctx context.Context, a, b string) (query.Reason, error) {
	return query.Why(ctx, s.Snapshot, a, b)
}

func openModel(s *kv.Snapshot, indexes *index.Cache, property string) (query.Model, error) {
	return embedder.OpenScorer(s, indexes, property)
}
