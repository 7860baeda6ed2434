package embedder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// An embedding is all that a method learned, whether it is stored or has only been trained.
type embedding struct {
	snapshot *kv.Snapshot
	property string // empty if it is not stored
	main     *column
	// side opens the named side, or for "" the vectors themselves. One that does not exist is [kv.ErrNoVector].
	side func(name string) (*column, error)
	// stored returns the model's other bytes.
	stored func() ([]byte, error)
}

// A column is a vector for each of some nodes.
type column struct {
	property string // under which it can be searched
	metric   kv.Metric
	has      func(node uint32) bool
	// vector returns [kv.ErrNoVector] for a node that has none. The result must not be modified.
	vector func(node uint32) ([]float32, error)
}

// columns are those of an embedding, by side.
type columns map[string]*column

func (all columns) side(name string) (*column, error) {
	if c := all[name]; c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("%w: the model has no side %q", kv.ErrNoVector, name)
}

// holders returns the nodes that have a vector in a stored column. The caller may modify the set.
func (e *embedding) holders(c *column) *roaring.Bitmap { return e.snapshot.VectorSet(c.property) }

func storedEmbedding(s *kv.Snapshot, indexes *index.Cache, property string) *embedding {
	side := func(name string) (*column, error) {
		c := &column{property: property}
		if name != "" {
			c.property = sideProperty(property, name)
			if info, _ := s.VectorInfo(c.property); info.SideOf != property {
				return nil, fmt.Errorf("%w: %q has no part %q", kv.ErrNoVector, property, c.property)
			}
		}
		vectors, err := indexes.Vectors(s, c.property)
		if err != nil {
			return nil, err
		}
		c.metric, c.vector = vectors.Info().Metric, vectors.Vector
		c.has = func(node uint32) bool { return s.HasVector(node, c.property) }
		return c, nil
	}
	return &embedding{snapshot: s, property: property, side: side, stored: func() ([]byte, error) { return s.Model(property) }}
}

func (t *trained) embedding(s *kv.Snapshot) *embedding {
	all := columns{"": columnOf(t.vectors, t.metric)}
	for _, side := range t.sides {
		all[side.name] = columnOf(side.vectors, cmp.Or(side.rows.metric, kv.Cosine))
	}
	return &embedding{snapshot: s, side: all.side, stored: func() ([]byte, error) { return t.stored, nil }}
}

func columnOf(vectors kv.Vectors, metric kv.Metric) *column {
	return &column{metric: metric, has: roaring.BitmapOf(vectors.Nodes...).Contains, vector: func(node uint32) ([]float32, error) {
		if row, found := slices.BinarySearch(vectors.Nodes, node); found {
			return vectors.Row(row), nil
		}
		return nil, kv.ErrNoVector
	}}
}

func (c *column) vectors(nodes []uint32) (_ [][]float32, err error) {
	vectors := make([][]float32, len(nodes))
	for i, node := range nodes {
		if vectors[i], err = c.vector(node); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// closeness is the mean of the column's metric over all pairs of some vectors. A distance is negated.
func (c *column) closeness(vectors [][]float32) float32 {
	return meanOfPairs(len(vectors), func(i, j int) float32 {
		return index.Closeness(c.metric, index.Score(c.metric, vectors[i], vectors[j]))
	})
}

// once returns a function that decodes an embedding's stored bytes when they are first needed.
func once[T any](e *embedding, decode func(stored []byte) (*T, error)) func() (*T, error) {
	return sync.OnceValues(func() (*T, error) {
		stored, err := e.stored()
		if err != nil {
			return nil, err
		}
		return decode(stored)
	})
}

// decodeStored decodes stored bytes that are JSON.
func decodeStored[T any](stored []byte) (*T, error) {
	model := new(T)
	if err := json.Unmarshal(stored, model); err != nil {
		return nil, fmt.Errorf("%w: malformed model: %w", kv.ErrCorrupt, err)
	}
	return model, nil
}
