package service

import (
	"cmp"
	"context"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/query"
)

// A Scoring asks how likely some edges or hyperedges are.
type Scoring struct {
	Property string       `json:"property,omitempty" default:"embedding"`
	Links    []cairn.Link `json:"links" doc:"Each has the ids of a source and a target, or of a hyperedge's members."`
}

// Scores are those of a [Scoring], in the order of its links.
type Scores struct {
	Scores []Score `json:"scores"`
}

// A Score has a value, or else the reason why not.
type Score struct {
	Value   *float32 `json:"score,omitempty"`
	Missing *Error   `json:"missing,omitempty"`
}

// Score scores links by the embedding's own model.
func (l Local) Score(ctx context.Context, request Scoring) (Scores, error) {
	found, err := l.DB.Score(ctx, cmp.Or(request.Property, query.DefaultProperty), request.Links...)
	scores := make([]Score, len(found))
	for i, score := range found {
		if score.Missing != nil {
			scores[i].Missing, _ = Describe(score.Missing)
		} else {
			scores[i].Value = &found[i].Value
		}
	}
	return Scores{scores}, err
}
