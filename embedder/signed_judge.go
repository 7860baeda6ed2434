package embedder

import (
	"cmp"
	"context"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
)

const signWidth = 2 + 2*reputationWidth

// signEvidence is what the referee knows of an edge: a first guess, the cosine of its ends, and their reputations.
func signEvidence(from, to, source, target []float32) []float32 {
	const cosineOdds = 2
	cosine := f32.DotProduct(from, to)
	evidence := append(make([]float32, 0, signWidth), source[lenience]+target[standing]+cosineOdds*cosine, cosine)
	return append(append(evidence, source...), target...)
}

// signedJudge searches by the vectors, which put friends first, and scores by the referee.
type signedJudge struct {
	byMetric
	reputations *column
	referee     func() (*referee, error)
}

func (Signed) judge(e *embedding) (judge, error) {
	reputations, err := e.side(reputationSide)
	decode := func(stored []byte) (*referee, error) {
		m, err := decodeStored[signedModel](stored)
		if err != nil {
			return nil, err
		}
		return decodeReferee(m.Referee, signWidth)
	}
	return signedJudge{byMetric{e}, reputations, once(e, decode)}, err
}

// score takes a pair as an edge from the first to the second, and a larger set as edges between all, both ways.
func (s signedJudge) score(nodes []uint32, _ string) (float32, error) {
	network, err := s.referee()
	vectors, vectorErr := s.main.vectors(nodes)
	reputations, reputationErr := s.reputations.vectors(nodes)
	if err := cmp.Or(err, vectorErr, reputationErr); err != nil {
		return 0, err
	}
	edge := func(from, to int) float32 {
		return network.Score(signEvidence(vectors[from], vectors[to], reputations[from], reputations[to]))
	}
	if len(nodes) == 2 {
		return edge(0, 1), nil
	}
	return meanOfPairs(len(nodes), func(i, j int) float32 { return (edge(i, j) + edge(j, i)) / 2 }), nil
}

// place puts a newcomer toward its friends and away from its foes, and fits its reputation to theirs.
func (Signed) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	m, modelErr := decoded(at, decodeStored[signedModel])
	reputations, err := at.side(reputationSide)
	if err := cmp.Or(modelErr, err); err != nil {
		return nil, err
	}
	var vector []float32
	var weights, others [reputationWidth][]float32 // by the entry of the newcomer's that they bear on
	for _, t := range scaledTies(n.ties, reputations) {
		other, otherErr := at.main.vector(t.other)
		reputation, err := reputations.vector(t.other)
		if err := cmp.Or(otherErr, err); err != nil {
			return nil, err
		}
		if vector == nil {
			vector = make([]float32, len(other))
		}
		f32.AddScaled(vector, float32(t.weight), other)
		own, opposite := lenience, standing
		if t.incoming {
			own, opposite = standing, lenience
		}
		weights[own], others[own] = append(weights[own], float32(math.Copysign(1, t.weight))), append(others[own], reputation[opposite])
	}
	if vector == nil || linalg.Normalize(vector) == 0 {
		return nil, nil
	}
	reputation := make([]float32, reputationWidth)
	for range reputationSweeps {
		for _, own := range []int{lenience, standing} {
			refit(reputation[own:], m.Usual, weights[own], func(i int) float32 { return others[own][i] })
		}
	}
	return placement{"": vector, reputationSide: reputation}, nil
}

// scaledTies returns the ties to nodes that have a vector in a column, with weights of at most 1 in size.
func scaledTies(ties []tie, in *column) (scaled []tie) {
	heaviest := 0.0
	for _, t := range ties {
		if in.has(t.other) {
			scaled, heaviest = append(scaled, t), max(heaviest, math.Abs(t.weight))
		}
	}
	for i := range scaled {
		scaled[i].weight /= heaviest
	}
	return scaled
}
