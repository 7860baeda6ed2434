package embedder

import (
	"github.com/cairn/cairn/internal/aim"
	"github.com/cairn/cairn/internal/refusal"
)

type (
	// A Question is what a search wants to know about some nodes.
	Question = aim.Question
	// An Aim is the search that answers a [Question].
	Aim = aim.Aim
)

// Aim says which search ranks nodes as the model would. The embedding must be stored.
func (sc *Scorer) Aim(q Question) (Aim, error) { return sc.judge.aim(q) }

func (b byMetric) aim(q Question) (Aim, error) {
	if q.Type != "" {
		return Aim{}, refusal.Errorf("%q does not tell edge types apart; to search by type, embed with the method multiplex", b.property)
	}
	return b.main.aim(q.Nodes)
}

// aim searches a column for the vectors that nodes have in it.
func (c *column) aim(nodes []uint32) (Aim, error) {
	vectors, err := c.vectors(nodes)
	return Aim{Property: c.property, Vectors: vectors}, err
}
