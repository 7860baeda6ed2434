package cairn

import (
	"context"

	"github.com/cairn/cairn/embedder"
)

type (
	// Link is an edge or a hyperedge to score.
	Link = embedder.Link
	// Score is what a model makes of a [Link].
	Score = embedder.Score
)

// Pair returns the link from one node to another.
func Pair(from, to string) Link { return Link{Nodes: []string{from, to}} }

// Score says how likely each link is, or in a signed graph how likely it is to be positive, by the model of the
// embedding in property. Where the method has no score of its own, that is the property's metric, with a distance
// negated, and for a hyperedge its mean over the pairs of members.
//
// A link with a node that does not exist or has no vector is no error: its score says what is missing.
func (db *DB) Score(ctx context.Context, property string, links ...Link) (scores []Score, err error) {
	err = db.View(func(s *Snapshot) error {
		scores, err = s.Score(ctx, property, links...)
		return err
	})
	return scores, err
}

// Score is [DB.Score] in this snapshot.
func (s *Snapshot) Score(ctx context.Context, property string, links ...Link) ([]Score, error) {
	scorer, err := embedder.OpenScorer(s.Snapshot, s.db.searcher.Indexes, property)
	if err != nil {
		return nil, err
	}
	return scorer.Score(ctx, s.db.resources.Threads, links)
}

// Score is [DB.Score] in this transaction, whose writes it sees.
func (tx *Tx) Score(ctx context.Context, property string, links ...Link) ([]Score, error) {
	scorer, err := embedder.OpenScorer(tx.Snapshot, tx.db.searcher.Indexes, property)
	if err != nil {
		return nil, err
	}
	return scorer.Score(ctx, 1, links)
}
