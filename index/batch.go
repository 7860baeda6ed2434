package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/vec"
)

// A turn places a query in the order in which a batch is searched.
type turn struct {
	query int
	// Queries are exact, with a number for each filter, or else have the first slot of their cell.
	filter, slot uint32
	home         home
}

// SearchAll answers many queries, in an order that lets them share work: exact ones with the same filter share a scan,
// and near ones find their part of the index in cache. It calls answer from up to the given number of goroutines.
func (v *Vectors) SearchAll(ctx context.Context, threads int, queries []Query, answer func(query int, found []Match) error) error {
	turns, filters := make([]turn, len(queries)), map[*roaring.Bitmap]uint32{}
	for i, q := range queries {
		if turns[i].query = i; q.Exact || v.base == nil {
			filters[q.Among] = cmp.Or(filters[q.Among], uint32(len(filters)+1))
			turns[i].filter = filters[q.Among]
		}
	}
	if len(filters) == 0 && len(queries) > 1 && v.base.Effort > 0 {
		if err := v.prepare(ctx, threads, queries, turns); err != nil {
			return err
		}
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(cmp.Compare(a.filter, b.filter), cmp.Compare(a.slot, b.slot)) })
	taskSize := min(max(len(queries)/threads, 1), 256)
	buffers := make([]Query, threads*taskSize)
	return parallel.Ranges(ctx, threads, len(turns), taskSize, func(worker, from, to int) error {
		turns, inTurn := turns[from:to], buffers[worker*taskSize:][:to-from]
		for i, t := range turns {
			inTurn[i] = queries[t.query]
			inTurn[i].home = t.home
		}
		for len(turns) > 0 {
			found, err := v.searchNext(ctx, inTurn, turns)
			for i := 0; i < len(found) && err == nil; i++ {
				err = answer(turns[i].query, found[i])
			}
			if turns, inTurn = turns[len(found):], inTurn[len(found):]; err != nil {
				return err
			}
		}
		return nil
	})
}

// prepare finds each query's cell, and reads the whole index if the batch will touch most of it.
func (v *Vectors) prepare(ctx context.Context, threads int, queries []Query, turns []turn) error {
	b := v.base
	err := parallel.Ranges(ctx, threads, len(queries), 1024, func(_, from, to int) error {
		var r ruler
		for i := from; i < to; i++ {
			turns[i].home = b.tree.homeOf(&r, r.encode(&b.space, queries[i].Vector, true))
			turns[i].slot, _ = b.tree.slots(turns[i].home.cell)
		}
		return nil
	})
	if err != nil || len(queries) < pagesFor(b.Count) {
		return err
	}
	return v.warm(ctx, threads)
}

// searchNext answers the first turn, and those after it that can share its scan. queries are in the same order.
func (v *Vectors) searchNext(ctx context.Context, queries []Query, turns []turn) ([][]Match, error) {
	together := 0
	if turns[0].filter == 0 {
		for v.base.Effort == 0 && together < len(turns) && turns[together].filter == 0 && queries[together].Among == nil {
			together++
		}
		if together > 1 && v.base.Count > 0 {
			return v.sweepAll(ctx, queries[:together])
		}
		if len(turns) > 1 {
			vec.Prefetch(memory.Bytes(queries[1].Vector), 4*v.info.Dim, []uint32{0})
		}
		found, err := v.Search(ctx, queries[0])
		return [][]Match{found}, err
	}
	for together < len(turns) && turns[together].filter == turns[0].filter {
		together++
	}
	return v.scanExactly(ctx, queries[:together])
}

// sweepAll answers unfiltered queries from one pass over the codes.
func (v *Vectors) sweepAll(ctx context.Context, queries []Query) ([][]Match, error) {
	searches := make([]*search, len(queries))
	for i, q := range queries {
		searches[i] = v.newSearch()
		defer searches[i].release()
		searches[i].begin(q)
	}
	if err := sweep(ctx, searches); err != nil {
		return nil, err
	}
	found := make([][]Match, len(queries))
	for i, s := range searches {
		if err := s.searchChanges(); err != nil {
			return nil, err
		}
		found[i] = s.best.matches(v.info.Metric)
	}
	return found, nil
}
