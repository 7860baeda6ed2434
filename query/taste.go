package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// examples are nodes with their vectors.
type examples struct {
	nodes   []uint32
	vectors [][]float32
}

func (p *plan) examples(ids []string) (found examples, err error) {
	for _, id := range ids {
		node, err := p.snapshot.Number(id)
		if errors.Is(err, kv.ErrNoNode) {
			err = suggestSpaces(p.snapshot, id, err)
		}
		if err != nil {
			return examples{}, err
		}
		vector, err := p.vectors.Vector(node)
		if errors.Is(err, kv.ErrNoVector) && p.whyNot != nil {
			if reason := p.whyNot(p.snapshot, p.Property(), node); reason != "" {
				err = fmt.Errorf("%w: %s", err, reason)
			}
		}
		if err != nil {
			return examples{}, err
		}
		found.nodes, found.vectors = append(found.nodes, node), append(found.vectors, vector)
	}
	return found, nil
}

// likes returns the nodes with the given ids, or else the given vector.
func (p *plan) likes(ids []string, vector []float32) (examples, error) {
	dim := p.vectors.Info().Dim
	switch {
	case len(ids) > 0:
		return p.examples(ids)
	case vector == nil:
		return examples{}, refusal.Errorf("a search needs a node or a vector to start from")
	case p.within != nil || p.unlinked != nil:
		return examples{}, refusal.Errorf("a search from a vector has no node to be within hops of, or unlinked to")
	case len(vector) != dim:
		return examples{}, refusal.Errorf("the query has %d dimensions, but %q has %d", len(vector), p.Property(), dim)
	}
	for i, entry := range vector {
		if entry-entry != 0 {
			return examples{}, refusal.Errorf("entry %d of the query is %v", i, entry)
		}
	}
	return examples{vectors: [][]float32{vector}}, nil
}

// blend returns the liked mean, moved as far again from the disliked mean. Under the cosine, only directions count.
func blend(metric kv.Metric, liked, disliked [][]float32) []float32 {
	if len(liked) == 1 && len(disliked) == 0 {
		return liked[0]
	}
	sum := make([]float64, len(liked[0]))
	add := func(vectors [][]float32, weight float64) {
		for _, vector := range vectors {
			share := weight / float64(len(vectors))
			if metric == kv.Cosine {
				share /= cmp.Or(float64(index.Score(kv.Euclidean, vector, make([]float32, len(vector)))), 1)
			}
			for k, x := range vector {
				sum[k] += share * float64(x)
			}
		}
	}
	add(liked, float64(1+min(1, len(disliked))))
	add(disliked, -1)
	blended := make([]float32, len(sum))
	for k, x := range sum {
		blended[k] = float32(max(-math.MaxFloat32, min(x, math.MaxFloat32)))
	}
	return blended
}

// searchByNearest searches from each liked vector, and keeps each node's best score.
func (p *plan) searchByNearest(ctx context.Context, q index.Query, liked, disliked [][]float32) ([]index.Match, error) {
	metric := p.vectors.Info().Metric
	closeness := func(a, b []float32) float32 { return index.Closeness(metric, index.Score(metric, a, b)) }
	var all []index.Match
	for _, q.Vector = range liked {
		var preferred sieve
		if len(disliked) > 0 {
			preferred = func(nodes *roaring.Bitmap) (*roaring.Bitmap, error) {
				kept := roaring.New()
				return kept, p.snapshot.ScanVectors(p.Property(), nodes, func(node uint32, vector []float32) error {
					own := closeness(q.Vector, vector)
					if !slices.ContainsFunc(disliked, func(other []float32) bool { return closeness(other, vector) > own }) {
						kept.Add(node)
					}
					return ctx.Err()
				})
			}
		}
		found, err := p.search(ctx, q, preferred)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b index.Match) int {
		return cmp.Or(cmp.Compare(index.Closeness(metric, b.Score), index.Closeness(metric, a.Score)), cmp.Compare(a.Node, b.Node))
	})
	seen := roaring.New()
	all = slices.DeleteFunc(all, func(match index.Match) bool { return !seen.CheckedAdd(match.Node) })
	return all[:min(len(all), q.K)], nil
}

// search applies the remaining conditions, and also unless it is nil.
func (p *plan) search(ctx context.Context, q index.Query, also sieve) ([]index.Match, error) {
	if len(p.remaining) == 0 && also == nil {
		return p.vectors.Search(ctx, q)
	}
	return p.searchThrough(ctx, q, func(nodes *roaring.Bitmap) (*roaring.Bitmap, error) {
		nodes, err := p.narrow(ctx, p.remaining, nodes)
		if err != nil || also == nil {
			return nodes, err
		}
		return also(nodes)
	})
}
