package index

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// A Query asks for the K nodes whose vectors are closest to Vector, which has the property's dimension and is finite.
type Query struct {
	Vector []float32
	K      int
	// Among, unless nil, is the nodes that may be found.
	Among *roaring.Bitmap
	// Except is nodes that may not, in ascending order.
	Except []uint32
	// Foreign says that Vector is unlike those in the index, as a blend of several is. A search also finds that out by
	// itself if nothing is near.
	Foreign bool
	// Exact scores every vector instead of using the index.
	Exact bool
	// Effort multiplies how far the index is searched. Zero means 1, which aims at a recall of 0.99 or better.
	Effort float64

	home home // zero until it is known
}

// Vectors searches one vector property of a snapshot, through its index if it has one. It is valid as long as the
// snapshot, and as safe for concurrent use; in a transaction, only until the next write.
type Vectors struct {
	cache    *Cache
	snapshot *kv.Snapshot
	property string
	info     kv.VectorInfo

	stored kv.Index
	build  *build // keeps the index in the cache
	base   *base  // nil without an index
	delta  *delta[vectorRows]
	direct *roaring.Bitmap

	unstored func(slot uint32) ([]float32, error) // the vectors, while the index is being built
}

type vectorIndex struct {
	base    *base
	changes follower[vectorRows]
}

type vectorRows struct {
	codes   codeTable
	vectors []float32
}

// Vectors prepares to search a vector property, or returns [kv.ErrNoVector].
func (c *Cache) Vectors(s *kv.Snapshot, property string) (*Vectors, error) {
	return c.vectors(s, property, c.build)
}

func (c *Cache) vectors(s *kv.Snapshot, property string, buildOf func(*kv.Snapshot, string, kv.Index) *build) (*Vectors, error) {
	info, err := s.VectorInfo(property)
	if err != nil {
		return nil, err
	}
	stored, indexed := s.Index(property)
	v := &Vectors{cache: c, snapshot: s, property: property, info: info, stored: stored}
	if !indexed {
		return v, nil
	}
	v.build = buildOf(s, property, stored)
	index, err := opened(v.build, func() (*vectorIndex, error) {
		base, err := openBase(stored, info, func(liked int64) int64 { return c.grant(v.build, liked) })
		if wake := c.wake.Load(); wake != nil && err == nil {
			(*wake)()
		}
		return &vectorIndex{base: base}, err
	})
	if err != nil {
		return nil, err
	}
	v.base = index.base
	// A delta that is too large to hold, as after a change of metric, is read by each search until the next build.
	if row := costsOf(info.Dim); int64(len(stored.Journal)) > max(leastChanges, c.budget/4/(row.code+row.vector)) {
		v.delta, v.direct = &delta[vectorRows]{changed: noNodes}, roaring.Or(stored.Uncommitted, roaring.BitmapOf(stored.Journal...))
		return v, nil
	}
	v.delta, v.direct, err = index.changes.follow(stored, func(rows *vectorRows, nodes *roaring.Bitmap, added func(uint32)) error {
		var r ruler
		return s.ScanVectors(property, nodes, func(node uint32, vector []float32) error {
			rows.codes.add(r.encode(&v.base.space, vector, false))
			rows.vectors = append(rows.vectors, vector...)
			added(node)
			return nil
		})
	})
	return v, err
}

// Info describes the property.
func (v *Vectors) Info() kv.VectorInfo { return v.info }

// Vector is [kv.Snapshot.Vector], from memory where it can be. The result must not be modified.
func (v *Vectors) Vector(node uint32) ([]float32, error) {
	if v.base != nil && !v.changed(node) {
		if slot := v.base.slotOf(node); slot != noSlot {
			return v.vectorAt(slot)
		}
	}
	return v.snapshot.Vector(v.property, node)
}

// changed reports whether the base is out of date for a node.
func (v *Vectors) changed(node uint32) bool {
	return v.delta.changed.Contains(node) || v.direct.Contains(node)
}

// Search returns min(K, matching nodes) matches, best first, with exact scores.
func (v *Vectors) Search(ctx context.Context, q Query) ([]Match, error) {
	if q.Exact || v.base == nil {
		found, err := v.scanExactly(ctx, []Query{q})
		if err != nil {
			return nil, err
		}
		return found[0], nil
	}
	s := v.newSearch()
	defer s.release()
	return s.run(ctx, q)
}
