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

// A Searcher runs searches on the snapshots of one database. It is safe for concurrent use.
type Searcher struct {
	Indexes *index.Cache
	// Threads is how many cores a batch uses. Zero means all but one.
	Threads int
	// BatchBytes is about how much memory the queries and answers of a batch take at a time, up to the default of
	// 128 MiB. The more queries are sorted together, the more of the index they share.
	BatchBytes int64
	// WhyNoVector, if set, adds a reason to the error for a node that has no vector. It may return "".
	WhyNoVector func(s *kv.Snapshot, property string, node uint32) string
	// OpenModel, if set, returns the model by which to search an embedding. Otherwise searches go by its metric.
	OpenModel func(s *kv.Snapshot, indexes *index.Cache, property string) (Model, error)
}

// Similar returns the hits of a search, best first. It returns [kv.ErrNoNode] if a liked or disliked node does not
// exist, and [kv.ErrNoVector] if it has no vector.
func (s *Searcher) Similar(ctx context.Context, snapshot *kv.Snapshot, search Search) ([]Hit, error) {
	p, err := s.newPlan(ctx, snapshot, search)
	if err != nil {
		return nil, err
	}
	liked, err := p.likes(search.liked, search.vector)
	if err != nil {
		return nil, err
	}
	disliked, err := p.examples(search.disliked)
	if err != nil {
		return nil, err
	}
	all := examples{slices.Concat(liked.nodes, disliked.nodes), slices.Concat(liked.vectors, disliked.vectors)}
	p, q, vectors, err := p.query(ctx, all, len(liked.nodes))
	if err != nil {
		return nil, err
	}
	likes := len(vectors) - len(disliked.vectors)
	var matches []index.Match
	switch {
	case p.rescore != nil:
		q.Vector = vectors[0]
		matches, err = p.searchRescored(ctx, q)
	case search.byNearest:
		matches, err = p.searchByNearest(ctx, q, vectors[:likes], vectors[likes:])
	default:
		q.Vector = blend(p.vectors.Info().Metric, vectors[:likes], vectors[likes:])
		q.Foreign = q.Foreign || len(vectors) > 1
		matches, err = p.search(ctx, q, nil)
	}
	if err != nil {
		return nil, err
	}
	return p.hits(matches)
}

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
	var pending []Target
	var groups []*group
	bytes, threads := 0, parallel.Threads(s.Threads)
	flush := func() (err error) {
		hits := make([][]Hit, len(pending))
		for _, g := range groups {
			err := g.searchAll(ctx, threads, g.queries, func(i int, found []index.Match) (err error) {
				hits[g.targets[i]], err = g.hits(found)
				return err
			})
			if err != nil {
				return err
			}
		}
		for i := 0; i < len(hits) && err == nil; i++ {
			err = visit(pending[i], hits[i])
		}
		pending, groups, bytes = pending[:0], nil, 0
		return err
	}
	for target, err := range targets {
		if err != nil {
			return err
		}
		in, q, err := p.queryFor(ctx, target)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.plan == in })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{plan: in})
		}
		g := groups[at]
		g.queries, g.targets, pending = append(g.queries, q), append(g.targets, len(pending)), append(pending, target)
		if bytes += 4*len(q.Vector) + (32+100*len(p.show))*q.K + 200; q.Among != nil && (p.within != nil || p.unlinked != nil) {
			bytes += int(q.Among.GetSizeInBytes())
		}
		if int64(bytes) >= min(cmp.Or(s.BatchBytes, maxBatchBytes), maxBatchBytes) {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// A group is the queries of a batch that search one property, and the positions of their targets.
type group struct {
	*plan
	queries []index.Query
	targets []int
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
