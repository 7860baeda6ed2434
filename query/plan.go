package query

import (
	"context"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A plan is a search bound to a snapshot. The conditions that bitmaps can answer have become a set of candidates, and
// the others wait to be tried on the nodes that the search finds.
type plan struct {
	Search
	filter
	whyNot  func(s *kv.Snapshot, property string, node uint32) string
	vectors *index.Vectors
	model   Model // nil if the metric is all there is
	rescore func(node uint32) (float32, error)

	holders    *roaring.Bitmap // the nodes with a vector, once they are needed
	candidates *roaring.Bitmap // nil for all nodes with a vector
	remaining  []cypher.Expr
	ownLabels  bool                       // the labels come from the liked nodes
	byLabels   map[string]*roaring.Bitmap // the candidates for each list of labels
	byProperty map[string]*plan
	byPair     map[[2]*roaring.Bitmap]*roaring.Bitmap
}

func (s *Searcher) newPlan(ctx context.Context, snapshot *kv.Snapshot, search Search) (*plan, error) {
	if search.err != nil {
		return nil, search.err
	}
	vectors, err := s.Indexes.Vectors(snapshot, search.Property())
	if err != nil {
		return nil, err
	}
	p := &plan{Search: search, whyNot: s.WhyNoVector, vectors: vectors, ownLabels: !search.anyLabel && len(search.labels) == 0}
	p.filter = newFilter(snapshot, s.Indexes)
	if s.OpenModel != nil && search.vector == nil {
		if p.model, err = s.OpenModel(snapshot, s.Indexes, search.Property()); err != nil {
			return nil, err
		}
	}
	var cheap []cypher.Expr
	for _, condition := range search.conditions {
		if p.cheap(condition) {
			cheap = append(cheap, condition)
		} else {
			p.remaining = append(p.remaining, condition)
		}
		p.ownLabels = p.ownLabels && !asksForLabel(condition, true)
	}
	if len(search.labels) > 0 {
		p.candidates = p.among(nil, snapshot.NodeSet(search.labels...))
	}
	if len(cheap) > 0 {
		p.candidates, err = p.narrow(ctx, cheap, p.orAll(p.candidates))
	}
	return p, err
}

// asksForLabel reports whether having some label helps a condition to be want. "NOT n:Old" only rules one out.
func asksForLabel(condition cypher.Expr, want bool) bool {
	if operation, ok := condition.(cypher.Operation); ok {
		want = want != (operation.Op == cypher.Not)
		return slices.ContainsFunc(operation.Operands, func(operand cypher.Expr) bool { return asksForLabel(operand, want) })
	}
	_, isLabel := condition.(cypher.HasLabel)
	return isLabel && want
}

func (p *plan) orAll(candidates *roaring.Bitmap) *roaring.Bitmap {
	if candidates != nil {
		return candidates
	}
	if p.holders == nil {
		p.holders = p.snapshot.VectorSet(p.Property())
	}
	return p.holders
}

// among returns those of candidates that are in nodes. It stays nil if that is all of them.
func (p *plan) among(candidates, nodes *roaring.Bitmap) *roaring.Bitmap {
	all := p.orAll(candidates)
	if narrowed := roaring.And(all, nodes); narrowed.GetCardinality() < all.GetCardinality() {
		return narrowed
	}
	return candidates
}

// query returns what to ask the index for, all but the vector, the plan that asks it, and the vectors that stand for the
// examples. Those from the given number on are disliked.
func (p *plan) query(ctx context.Context, from examples, likes int) (in *plan, q index.Query, vectors [][]float32, err error) {
	liked := from.nodes[:min(likes, len(from.nodes))]
	q = index.Query{K: p.k(), Among: p.candidates, Except: slices.Clone(from.nodes), Exact: p.exact, Effort: p.effort}
	var linked *roaring.Bitmap
	if p.unlinked != nil {
		if linked, err = p.around(ctx, liked, *p.unlinked); err != nil {
			return nil, q, nil, err
		}
	}
	switch {
	case p.ownLabels && p.linking:
		q.Among, err = p.sharingLabels(p.partners(linked, liked))
	case p.ownLabels && !p.completing:
		q.Among, err = p.sharingLabels(liked)
	}
	if err != nil {
		return nil, q, nil, err
	}
	if in, vectors, err = p.aim(&q, from); err != nil {
		return nil, q, nil, err
	}
	if p.within != nil {
		near, err := p.around(ctx, liked, *p.within)
		if err != nil {
			return nil, q, nil, err
		}
		q.Among = in.among(q.Among, near)
	}
	// The nearest nodes are often the linked ones. A walk of the index has room to pass over only a few.
	if linked != nil && linked.GetCardinality() > uint64(2*q.K) {
		q.Among = roaring.AndNot(in.orAll(q.Among), linked)
	} else if linked != nil {
		q.Except = append(q.Except, linked.ToArray()...)
	}
	slices.Sort(q.Except)
	return in, q, vectors, nil
}

// partners returns those of linked that have a vector and are not liked.
func (p *plan) partners(linked *roaring.Bitmap, liked []uint32) []uint32 {
	partners := roaring.And(linked, p.orAll(nil))
	partners.AndNot(roaring.BitmapOf(liked...))
	return partners.ToArray()
}

// sharingLabels returns the candidates that share a label with one of nodes, or all of them if one has no label.
func (p *plan) sharingLabels(nodes []uint32) (*roaring.Bitmap, error) {
	var labels []string
	for _, node := range nodes {
		own, err := p.snapshot.Labels(node)
		if len(own) == 0 {
			return p.candidates, err
		}
		labels = append(labels, own...)
		slices.Sort(labels)
		labels = slices.Compact(labels)
	}
	if len(labels) == 0 {
		return p.candidates, nil
	}
	key := strings.Join(labels, "\xff")
	if _, known := p.byLabels[key]; !known {
		if p.byLabels == nil {
			p.byLabels = map[string]*roaring.Bitmap{}
		}
		p.byLabels[key] = p.among(p.candidates, p.snapshot.NodeSet(labels...))
	}
	return p.byLabels[key], nil
}

// around returns nodes and all that are within reach of them.
func (p *plan) around(ctx context.Context, nodes []uint32, r reach) (*roaring.Bitmap, error) {
	near := roaring.New()
	for _, node := range nodes {
		e := newExpansion(p.snapshot, kv.Both, r.types, node)
		if err := e.grow(ctx, r.hops); err != nil {
			return nil, err
		}
		near.Or(e.nodes())
	}
	return near, nil
}

// A sieve returns those of some nodes that pass a test which is too dear to try on all.
type sieve func(*roaring.Bitmap) (*roaring.Bitmap, error)

// searchThrough finds the best matches that pass a sieve. If many pass, they are among the best few overall, and only
// those are tried. If not, all candidates are.
func (p *plan) searchThrough(ctx context.Context, q index.Query, pass sieve) ([]index.Match, error) {
	const fewCandidates = 16 // for each that a search finds
	candidates, tried, passed := p.orAll(q.Among), roaring.New(), roaring.New()
	for k := 3*q.K + 10; !q.Exact && candidates.GetCardinality() >= uint64(fewCandidates*k); {
		wide := q
		wide.K = k
		found, err := p.vectors.Search(ctx, wide)
		if err != nil {
			return nil, err
		}
		untried := roaring.New()
		for _, match := range found {
			if tried.CheckedAdd(match.Node) {
				untried.Add(match.Node)
			}
		}
		if untried, err = pass(untried); err != nil {
			return nil, err
		}
		passed.Or(untried)
		if found = slices.DeleteFunc(found, func(m index.Match) bool { return !passed.Contains(m.Node) }); len(found) >= q.K {
			return found[:q.K], nil
		}
		k = k * (3*q.K/2 + 2) / (len(found) + 1) // As many as should hold enough, going by those that have passed.
	}
	var err error
	if q.Among, err = pass(candidates); err != nil {
		return nil, err
	}
	return p.vectors.Search(ctx, q)
}

// hits turns matches into what the search asked for.
func (p *plan) hits(matches []index.Match) ([]Hit, error) {
	nodes, metric := make([]uint32, 0, 2*DefaultTop), p.vectors.Info().Metric
	for _, match := range matches {
		if p.threshold == nil || index.Closeness(metric, match.Score) >= index.Closeness(metric, float32(*p.threshold)) {
			nodes = append(nodes, match.Node)
		}
	}
	ids, err := p.snapshot.AppendIDs(make([]string, 0, 2*DefaultTop), nodes)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, 0, len(ids))
	for i, match := range matches[:len(ids)] {
		hit := Hit{ID: ids[i], Score: match.Score}
		if len(p.show) > 0 {
			hit.Props = kv.Props{}
		}
		for _, key := range p.show {
			if value, err := property(p.snapshot, match.Node, key); err != nil {
				return nil, err
			} else if value != nil {
				hit.Props[key] = value
			}
		}
		hits = append(hits, hit)
	}
	return hits, nil
}
