package cairn

import (
	"context"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// An Overview is a database's counts, what kind of graph it holds, and how its embeddings stand.
type Overview struct {
	kv.Stats
	Traits []embedder.Trait `json:"traits"`
	// WithoutVector counts, for each trained embedding, the nodes that it covers and has no vector for.
	WithoutVector map[string]int64 `json:"without_vector"`
	// Checkpoints are the interrupted trainings that can go on.
	Checkpoints []embedder.Checkpoint `json:"checkpoints"`
}

// Overview reads only a sample of a large graph, so its cost does not grow with the edges.
func (s *Snapshot) Overview(ctx context.Context) (Overview, error) {
	traits, err := embedder.Traits(ctx, s.Snapshot, walkers.Selection{})
	if err != nil {
		return Overview{}, err
	}
	o := Overview{Stats: s.Stats(), Traits: append([]embedder.Trait{}, traits...), WithoutVector: map[string]int64{}}
	if o.Checkpoints, err = embedder.Checkpoints(s.Snapshot); err != nil {
		return Overview{}, err
	}
	for property, vectors := range o.Vectors {
		if len(vectors.Provenance) == 0 || vectors.SideOf != "" {
			continue
		}
		unplaced, err := embedder.Unplaced(s.Snapshot, property)
		if err != nil {
			return Overview{}, err
		}
		o.WithoutVector[property] = int64(unplaced.GetCardinality())
	}
	return o, nil
}
