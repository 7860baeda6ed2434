package embedder

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/tphakala/simd/f32"
)

// hypergraphJudge scores by the referee. Likeness goes by the main vectors.
type hypergraphJudge struct {
	byMetric
	centers, contexts, traits *column
	model                     func() (*decodedHypergraph, error)
}

type decodedHypergraph struct {
	referee *referee
	roles   []labelRole
	// rows appends what the referee reads of some members.
	rows func([]float32, []member) []float32
}

func decodeHypergraph(stored []byte) (*decodedHypergraph, error) {
	m, err := decodeStored[hypergraphModel](stored)
	if err != nil {
		return nil, err
	}
	if m.JointDim > 0 {
		network, err := decodeNetwork(m.Referee, 1+m.JointDim, jointHidden)
		return &decodedHypergraph{network, m.Labels, appendCenters}, err
	}
	network, err := decodeReferee(m.Referee, pairWidth)
	return &decodedHypergraph{network, m.Labels, appendEvidence}, err
}

func (Hypergraph) judge(e *embedding) (judge, error) {
	centers, centerErr := e.side(centerSide)
	contexts, contextErr := e.side(contextSide)
	traits, traitsErr := e.side(traitsSide)
	return &hypergraphJudge{byMetric{e}, centers, contexts, traits, once(e, decodeHypergraph)}, cmp.Or(centerErr, contextErr, traitsErr)
}

func (h *hypergraphJudge) member(node uint32) (m member, err error) {
	var errs [4]error
	m.vector, errs[0] = h.main.vector(node)
	m.center, errs[1] = h.centers.vector(node)
	m.context, errs[2] = h.contexts.vector(node)
	m.traits, errs[3] = h.traits.vector(node)
	return m, cmp.Or(errs[:]...)
}

// members returns the distinct nodes in order, and what is known of each.
func (h *hypergraphJudge) members(nodes []uint32) (_ []uint32, _ []member, err error) {
	nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	members := make([]member, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		members[i], err = h.member(nodes[i])
	}
	return nodes, members, err
}

func (h *hypergraphJudge) score(nodes []uint32, _ string) (float32, error) {
	model, modelErr := h.model()
	_, members, err := h.members(nodes)
	if err := cmp.Or(modelErr, err); err != nil {
		return 0, err
	}
	if len(members) == 1 {
		members = append(members, members[0])
	}
	return model.referee.Score(model.rows(nil, members)), nil
}

// aim completes a hyperedge by the referee. The index finds it the contexts that the members' vectors expect.
func (h *hypergraphJudge) aim(q Question) (Aim, error) {
	if !q.Completing || q.Type != "" {
		return h.byMetric.aim(q)
	}
	model, modelErr := h.model()
	nodes, members, err := h.members(q.Nodes)
	if err := cmp.Or(modelErr, err); err != nil {
		return Aim{}, err
	}
	expected := make([]float32, len(members[0].center))
	for _, m := range members {
		f32.Add(expected, expected, m.center)
		f32.Add(expected, expected, m.vector)
	}
	aim := Aim{Property: h.contexts.property, Vectors: [][]float32{expected}, Foreign: true}
	aim.Rescore = func(node uint32) (float32, error) {
		candidate, err := h.member(node)
		if err != nil {
			return 0, err
		}
		at, _ := slices.BinarySearch(nodes, node)
		return model.referee.Score(model.rows(nil, slices.Insert(slices.Clone(members), at, candidate))), nil
	}
	if !q.Labelled {
		aim.Among, err = h.vacant(model.roles, nodes)
	}
	return aim, err
}

// vacant leaves out the labels of which no hyperedge had more members than there are among nodes. If that is all of
// them, it leaves out none.
func (h *hypergraphJudge) vacant(roles []labelRole, nodes []uint32) (*roaring.Bitmap, error) {
	present := make([]int, len(roles)+1)
	for _, node := range nodes {
		labels, err := h.snapshot.Labels(node)
		if err != nil {
			return nil, err
		}
		present[roleAmong(roles, labels)]++
	}
	open, earlier := h.holders(h.contexts), roaring.New()
	for i, role := range roles {
		labelled := h.snapshot.NodeSet(role.Label)
		if present[i] >= role.Most {
			open.AndNot(roaring.AndNot(labelled, earlier))
		}
		earlier.Or(labelled)
	}
	if open.IsEmpty() {
		return h.holders(h.contexts), nil
	}
	return open, nil
}

// roleAmong returns the index of the first role that is one of labels, or else the number of roles.
func roleAmong(roles []labelRole, labels []string) int {
	if at := slices.IndexFunc(roles, func(role labelRole) bool { return slices.Contains(labels, role.Label) }); at >= 0 {
		return at
	}
	return len(roles)
}

// place gives a newcomer the center that expects its partners' contexts, and the context that their centers expect.
// Its vector and region are those of the partners that are no hubs.
func (Hypergraph) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	model, modelErr := decoded(at, decodeHypergraph)
	traits, traitsErr := at.side(traitsSide)
	ties, err := at.unsignedTies(n)
	if err := cmp.Or(modelErr, traitsErr, err); err != nil {
		return nil, err
	}
	near := scaledTies(ties, traits)
	for i, t := range near {
		theirs, err := traits.vector(t.other)
		if err != nil {
			return nil, err
		}
		near[i].weight /= max(float64(n.degree), math.Expm1(float64(theirs[degreeTrait])))
	}
	placed := placement{}
	for _, part := range []struct {
		side, from string
		ties       []tie
	}{{"", "", near}, {traitsSide, traitsSide, near}, {centerSide, contextSide, ties}, {contextSide, centerSide, ties}} {
		if placed[part.side], err = at.mean(part.from, part.ties); err != nil || placed[part.side] == nil {
			return nil, err
		}
	}
	setTraits(placed[traitsSide], float32(n.degree), roleAmong(model.roles, n.labels))
	return placed, nil
}
