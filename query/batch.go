package query

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A Target is one query of a batch: a vector if it has one, and otherwise the node with its ID.
type Target struct {
	ID     string
	Vector []float32
}

// EveryNode lists as targets the nodes that have a vector in a property, oldest first.
func EveryNode(snapshot *kv.Snapshot, property string) iter.Seq2[Target, error] {
	return func(yield func(Target, error) bool) {
		for node := range roaring.Values(snapshot.VectorSet(property)) {
			if id, err := snapshot.ID(node); !yield(Target{ID: id}, err) {
				return
			}
		}
	}
}

const maxBatchBytes = 128 << 20

// SimilarEach runs a search from each target, on all threads and several times faster than one by one. It passes the
// hits to visit in the targets' order. The search must have no nodes or vector of its own, and the targets' vectors
// must not change until they have been visited.
func (s *Searcher) SimilarEach(ctx context.Context, snapshot *kv.Snapshot, search Search, targets iter.Seq2[Target, error], visit func(Target, []Hit) error) error {
	if len(search.liked)+len(search.disliked) > 0 || search.vector != nil {
		return refusal.Errorf("the search of a batch cannot have nodes or a vector of its own")
	}
	if search.completing {
		return refusal.Errorf("a batch has one node for each query, so it cannot complete hyperedges")
	}
	p, err := s.newPlan(ctx, snapshot, search)
	if err != nil {
		return err
	}
	var pending batch
	for target, err := range targets {
		if err != nil {
			return err
		}
		in, q, err := p.queryFor(ctx, target)
		if err != nil {
			return err
		}
		if pending.add(target, in, q); pending.bytes >= min(cmp.Or(s.BatchBytes, maxBatchBytes), maxBatchBytes) {
			if err := pending.flush(ctx, parallel.Threads(s.Threads), visit); err != nil {
				return err
			}
		}
	}
	return pending.flush(ctx, parallel.Threads(s.Threads), visit)
}

// A batch is the queries that wait to be searched together.
type batch struct {
	asked  []asked
	groups []*group
	bytes  int64
}

// A group is the queries of a batch that search one property.
type group struct {
	*plan
	queries []index.Query
	found   [][]index.Match
}

// asked is a target, and where its query is.
type asked struct {
	Target
	group *group
	query int
}

func (b *batch) add(target Target, in *plan, q index.Query) {
	at := slices.IndexFunc(b.groups, func(g *group) bool { return g.plan == in })
	if at < 0 {
		at, b.groups = len(b.groups), append(b.groups, &group{plan: in})
	}
	g := b.groups[at]
	b.asked, g.queries = appendDoubling(b.asked, asked{target, g, len(g.queries)}), appendDoubling(g.queries, q)
	if b.bytes += int64(4*len(q.Vector) + 8*q.K + 400); q.Among != nil && (in.within != nil || in.unlinked != nil) {
		b.bytes += int64(q.Among.GetSizeInBytes())
	}
}

// appendDoubling is append, which by itself would copy a long list five times over.
func appendDoubling[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}

// flush searches, visits the answers in order, and empties the batch.
func (b *batch) flush(ctx context.Context, threads int, visit func(Target, []Hit) error) error {
	if len(b.asked) == 0 {
		return nil
	}
	for _, g := range b.groups {
		g.found = make([][]index.Match, len(g.queries))
		err := g.searchAll(ctx, threads, g.queries, func(i int, found []index.Match) error {
			g.found[i] = found
			return nil
		})
		if err != nil {
			return err
		}
	}
	// Hits are much larger than matches, so few are made at a time, and visited while they are in cache.
	const taskHits = 1024
	perTask := 1 + taskHits/max(b.groups[0].queries[0].K, 1)
	hits := make([][]Hit, threads*perTask)
	for part := range slices.Chunk(b.asked, len(hits)) {
		err := parallel.For(ctx, threads, len(part), func(_, i int) (err error) {
			hits[i], err = part[i].group.hits(part[i].group.found[part[i].query])
			return err
		})
		for i := 0; i < len(part) && err == nil; i++ {
			err = visit(part[i].Target, hits[i])
		}
		if err != nil {
			return err
		}
	}
	*b = batch{asked: b.asked[:0]}
	return nil
}

func (p *plan) queryFor(ctx context.Context, target Target) (*plan, index.Query, error) {
	var ids []string
	if target.Vector == nil {
		ids = []string{target.ID}
	}
	liked, err := p.likes(ids, target.Vector)
	if err != nil {
		return nil, index.Query{}, err
	}
	in, q, vectors, err := p.query(ctx, liked, len(ids))
	if err == nil {
		q.Vector = vectors[0]
	}
	return in, q, err
}

// searchAll tries the remaining conditions once on each set of candidates, unless the queries are too few to pay for it.
func (p *plan) searchAll(ctx context.Context, threads int, queries []index.Query, answer func(int, []index.Match) error) (err error) {
	const fewQueries = 16
	if len(p.remaining) > 0 && len(queries) <= fewQueries {
		for i, q := range queries {
			found, err := p.search(ctx, q, nil)
			if err := cmp.Or(err, answer(i, found)); err != nil {
				return err
			}
		}
		return nil
	}
	narrowed := map[*roaring.Bitmap]*roaring.Bitmap{}
	for i := 0; i < len(queries) && len(p.remaining) > 0; i++ {
		among := queries[i].Among
		if narrowed[among] == nil {
			if narrowed[among], err = p.narrow(ctx, p.remaining, p.orAll(among)); err != nil {
				return err
			}
		}
		queries[i].Among = narrowed[among]
	}
	return p.vectors.SearchAll(ctx, threads, queries, answer)
}
