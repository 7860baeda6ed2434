package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/aim"
	"github.com/cairn/cairn/internal/refusal"
)

// A Model knows how an embedding was made, and so which search of which vectors answers a question.
type Model interface {
	Aim(Question) (Aim, error)
}

type (
	// A Question is what a search wants to know about some nodes.
	Question = aim.Question
	// An Aim is the search that answers a [Question].
	Aim = aim.Aim
)

// aim asks the model where to search from some nodes, and with which vectors. It completes q but for its vector, and
// returns the plan that runs it.
func (p *plan) aim(q *index.Query, from examples) (*plan, [][]float32, error) {
	if p.model == nil || len(from.nodes) < len(from.vectors) {
		if p.edgeType != "" {
			return nil, nil, refusal.Errorf("only a search from nodes, in an embedding that tells types apart, can go by an edge type")
		}
		return p, from.vectors, nil
	}
	aim, err := p.model.Aim(Question{Nodes: from.nodes, Linking: p.linking, Completing: p.completing, Type: p.edgeType, Among: q.Among, Labelled: !p.ownLabels})
	if err != nil {
		return nil, nil, err
	}
	in, err := p.in(aim.Property)
	if err != nil {
		return nil, nil, err
	}
	if q.Foreign = aim.Foreign; in != p || aim.Among != nil {
		q.Among = in.common(q.Among, aim.Among)
	}
	if aim.Rescore != nil {
		in = new(*in)
		in.rescore = aim.Rescore
	}
	return in, aim.Vectors, nil
}

// in returns the same plan for another vector property.
func (p *plan) in(property string) (_ *plan, err error) {
	if property == p.Property() {
		return p, nil
	}
	if p.byProperty[property] == nil {
		other := *p
		other.property, other.holders, other.byPair = property, nil, nil
		if other.vectors, err = p.indexes.Vectors(p.snapshot, property); err != nil {
			return nil, err
		}
		if p.byProperty == nil {
			p.byProperty = map[string]*plan{}
		}
		p.byProperty[property] = &other
	}
	return p.byProperty[property], nil
}

// common returns the nodes with a vector that are in both sets, where nil is all. The queries of a batch that have the
// same sets get the same result, which lets them share a scan.
func (p *plan) common(a, b *roaring.Bitmap) (both *roaring.Bitmap) {
	const remembered = 64
	pair := [2]*roaring.Bitmap{a, b}
	if both, known := p.byPair[pair]; known {
		return both
	}
	for _, set := range slices.DeleteFunc([]*roaring.Bitmap{a, b}, func(set *roaring.Bitmap) bool { return set == nil }) {
		both = p.among(both, set)
	}
	if p.byPair == nil || len(p.byPair) == remembered {
		p.byPair = map[[2]*roaring.Bitmap]*roaring.Bitmap{}
	}
	p.byPair[pair] = both
	return both
}

// searchRescored ranks by the model's own score: all candidates if they are few or the search is exact, and otherwise
// those that the index puts first.
func (p *plan) searchRescored(ctx context.Context, q index.Query) (found []index.Match, err error) {
	const leastShortlist, shortlistEach = 10_000, 10
	k, nodes := q.K, roaring.AndNot(p.orAll(q.Among), roaring.BitmapOf(q.Except...))
	q.K, q.Effort = max(k, int(float64(max(leastShortlist, shortlistEach*k))*cmp.Or(q.Effort, 1))), 0
	if q.Exact || nodes.GetCardinality() <= uint64(q.K) {
		if nodes, err = p.narrow(ctx, p.remaining, nodes); err != nil {
			return nil, err
		}
		for node := range roaring.Values(nodes) {
			found = append(found, index.Match{Node: node})
		}
	} else if found, err = p.search(ctx, q, nil); err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b index.Match) int { return cmp.Compare(a.Node, b.Node) }) // for the reads' sake
	for i := range found {
		if found[i].Score, err = p.rescore(found[i].Node); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	slices.SortStableFunc(found, func(a, b index.Match) int { return cmp.Compare(b.Score, a.Score) })
	return found[:min(k, len(found))], nil
}
