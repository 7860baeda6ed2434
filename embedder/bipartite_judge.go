package embedder

import (
	"cmp"
	"context"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// bipartiteJudge goes by the dot product across the sides, and by the cosine of the tastes within one.
type bipartiteJudge struct {
	byMetric
	tastes [2]*column
}

func (Bipartite) judge(e *embedding) (judge, error) { return newBipartiteJudge(e) }

func newBipartiteJudge(e *embedding) (bipartiteJudge, error) {
	left, leftErr := e.side(tasteSides[0])
	right, rightErr := e.side(tasteSides[1])
	return bipartiteJudge{byMetric{e}, [2]*column{left, right}}, cmp.Or(leftErr, rightErr)
}

// sideOf returns −1 for a node that is on neither, as is one whose vector an application has written.
func (b bipartiteJudge) sideOf(node uint32) int {
	return slices.IndexFunc(b.tastes[:], func(c *column) bool { return c.has(node) })
}

func (b bipartiteJudge) score(nodes []uint32, _ string) (float32, error) {
	vectors, err := b.main.vectors(nodes)
	if err != nil {
		return 0, err
	}
	return meanOfPairs(len(nodes), func(i, j int) float32 {
		if side := b.sideOf(nodes[i]); side >= 0 && side == b.sideOf(nodes[j]) {
			return index.Score(kv.Cosine, vectors[i][popularityAxes:], vectors[j][popularityAxes:])
		}
		return f32.DotProduct(vectors[i], vectors[j])
	}), nil
}

// aim keeps to the nodes' own side, unless the search asks for links, or for nodes that are on the other.
func (b bipartiteJudge) aim(q Question) (Aim, error) {
	side := b.sideOf(q.Nodes[0])
	if q.Type != "" || side < 0 || slices.ContainsFunc(q.Nodes, func(node uint32) bool { return b.sideOf(node) != side }) {
		return b.byMetric.aim(q)
	}
	own, other := b.tastes[side], b.holders(b.tastes[1-side])
	across := q.Linking || q.Completing || q.Among != nil && !q.Among.Intersects(b.holders(own))
	both := q.Labelled && (q.Among == nil || q.Among.Intersects(other))
	if !across && !both {
		return own.aim(q.Nodes)
	}
	aim, err := b.main.aim(q.Nodes)
	if across {
		aim.Among, aim.Foreign = other, true
	}
	return aim, err
}

// place puts a newcomer opposite most of its neighbours, and gives it their mean pull for a taste.
func (Bipartite) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	m, modelErr := decoded(at, decodeStored[bipartiteModel])
	b, sidesErr := newBipartiteJudge(at.embedding)
	pulls, pullsErr := at.side(pullSide)
	ties, err := at.unsignedTies(n)
	if err := cmp.Or(modelErr, sidesErr, pullsErr, err); err != nil {
		return nil, err
	}
	var strength float64
	var toward [2]float64
	for _, t := range ties {
		strength += t.weight * max(1, float64(n.degree)/float64(len(ties)))
		if side := b.sideOf(t.other); side >= 0 {
			toward[side] += t.weight
		}
	}
	side := 0
	if toward[0] > toward[1] {
		side = 1
	}
	ties = scaledTies(ties, b.tastes[1-side])
	taste, tasteErr := pulls.mean(ties)
	pull, err := b.tastes[1-side].mean(ties)
	if taste == nil {
		return nil, cmp.Or(tasteErr, err)
	}
	vector := slices.Clone(taste)
	m.setPopularity(vector, side, strength)
	return placement{"": vector, tasteSides[side]: taste, pullSide: pull}, err
}

// mean returns the plain weighted mean over some ties, or nil if there are none.
func (c *column) mean(ties []tie) (mean []float32, _ error) {
	total := 0.0
	for _, t := range ties {
		vector, err := c.vector(t.other)
		if err != nil {
			return nil, err
		}
		if mean == nil {
			mean = make([]float32, len(vector))
		}
		f32.AddScaled(mean, float32(t.weight), vector)
		total += t.weight
	}
	f32.Scale(mean, mean, float32(1/total))
	return mean, nil
}
