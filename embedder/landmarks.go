package embedder

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/kv"
)

// What a node is like in role or rank, its neighbours do not tell. So such a method keeps landmarks: a sample of the
// trained nodes, with a few numbers that describe each. A newcomer goes amid the landmarks that it is most like.
type landmark struct {
	Node   uint32    `json:"node"`
	Traits []float64 `json:"traits"`
}

// traits describes a node. It returns nil for one that it cannot.
type traits func(*surroundings, *newcomer) ([]float64, error)

// landmarks returns them as a stored model. They are spread over the nodes, and also over the arcs, since hubs are few.
func (j *job) landmarks(ctx context.Context, learned []bool, describe traits) ([]byte, error) {
	const each = 1024
	var all []landmark
	var arcs int64
	for vertex := range uint32(len(learned)) {
		before := arcs
		arcs += int64(j.graph.Degree(vertex))
		if learned[vertex] && (int(vertex)%(len(learned)/each+1) == 0 || before*each/j.graph.Arcs() != arcs*each/j.graph.Arcs()) {
			all = append(all, landmark{Node: j.graph.Node(vertex)})
		}
	}
	around := &surroundings{j.snapshot, j.selection}
	err := parallel.For(ctx, j.threads, len(all), func(_, i int) error {
		n, err := around.newcomer(all[i].Node)
		if err == nil {
			all[i].Traits, err = describe(around, n)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(slices.DeleteFunc(all, func(l landmark) bool { return l.Traits == nil }))
}

// amidLandmarks returns the mean vector of the landmarks that are most like a newcomer, or nil.
func (at *site) amidLandmarks(n *newcomer, describe traits) ([]float32, error) {
	const nearest = 8
	all, err := decoded(at, decodeStored[[]landmark])
	if err != nil {
		return nil, err
	}
	own, err := describe(at.surroundings, n)
	if own == nil {
		return nil, err
	}
	var ties []tie
	for _, l := range *all {
		if l.Node == n.node || len(l.Traits) != len(own) || !at.main.has(l.Node) {
			continue
		}
		distance := 0.01
		for i, trait := range own {
			distance += math.Abs(trait - l.Traits[i])
		}
		ties = append(ties, tie{other: l.Node, weight: max(1/distance, math.SmallestNonzeroFloat32)})
	}
	slices.SortFunc(ties, func(a, b tie) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.other, b.other)) })
	return at.mean("", ties[:min(nearest, len(ties))])
}

// neighborDegrees returns, in rising order, the degrees of a sample of a newcomer's neighbours.
func neighborDegrees(s *surroundings, n *newcomer) (degrees []float64, _ error) {
	const sample = 16
	for _, other := range evenly(slices.Collect(n.others), sample) {
		_, degree, err := s.arcs(other, kv.Both, 1)
		if err != nil {
			return nil, err
		}
		if n.node == unstored {
			degree++
		}
		degrees = append(degrees, float64(max(degree, 1)))
	}
	slices.Sort(degrees)
	return degrees, nil
}
