package embedder

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
)

// A Question is what a search wants to know. It mirrors query.Question, which describes its fields.
type Question struct {
	Nodes      []uint32
	Linking    bool
	Completing bool
	Type       string
	Among      *roaring.Bitmap
	Labelled   bool
}

// An Aim is the search of one vector property that answers a [Question]. It mirrors query.Aim.
type Aim struct {
	Property string
	Vectors  [][]float32
	Among    *roaring.Bitmap
	Foreign  bool
	Rescore  func(node uint32) (float32, error)
}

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
