package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// scanExactly answers queries that have the same Among by scoring every stored vector. It is the reference for the
// index, and needs no memory but a tile of vectors, which stays in cache while all the queries meet it.
func (v *Vectors) scanExactly(ctx context.Context, queries []Query) ([][]Match, error) {
	const tileFloats = 1 << 13
	scorers, rankings := make([]scorer, len(queries)), make([]ranking, len(queries))
	for i, q := range queries {
		scorers[i], rankings[i] = newScorer(v.info.Metric, q.Vector), ranking{k: q.K}
	}
	tile := kv.Vectors{Dim: v.info.Dim}
	score := func() error {
		for i := range queries {
			for row, node := range tile.Nodes {
				if r, closeness := &rankings[i], scorers[i].closeness(tile.Row(row)); !r.full() || closeness > r.kept[0].Score {
					if !queries[i].excludes(node) {
						r.offer(node, closeness)
					}
				}
			}
		}
		tile.Nodes, tile.Data = tile.Nodes[:0], tile.Data[:0]
		return ctx.Err()
	}
	among := v.snapshot.VectorSet(v.property)
	if queries[0].Among != nil {
		among = roaring.And(among, queries[0].Among)
	}
	err := v.snapshot.ScanVectors(v.property, among, func(node uint32, vector []float32) error {
		if tile.Nodes, tile.Data = append(tile.Nodes, node), append(tile.Data, vector...); len(tile.Data) < tileFloats {
			return nil
		}
		return score()
	})
	if err := cmp.Or(err, score()); err != nil {
		return nil, err
	}
	found := make([][]Match, len(queries))
	for i := range rankings {
		found[i] = rankings[i].matches(v.info.Metric)
	}
	return found, nil
}

func (q *Query) excludes(node uint32) bool {
	_, excluded := slices.BinarySearch(q.Except, node)
	return excluded
}
