package embedder

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// Status (LOG, Ma et al. 2017) is [DeepWalk] with vectors that also keep the order of the nodes by a centrality: the
// higher a node ranks, the greater the first number of its vector. Other fields are as in DeepWalk.
type Status struct {
	// Centrality is [PageRank], the default, [Degree], or the name of a numeric node property.
	Centrality string `json:"centrality,omitempty"`
	// Ranking is the weight of the order against the walks. It defaults to 1.
	Ranking   float64  `json:"ranking,omitempty"`
	Dim       int      `json:"dim,omitempty"`
	Walks     int      `json:"walks,omitempty"`
	Length    int      `json:"length,omitempty"`
	Window    int      `json:"window,omitempty"`
	Negatives int      `json:"negatives,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"`
}

// Name returns "status".
func (Status) Name() string { return "status" }

func (Status) defaults() Method {
	return overlaid[Status](DeepWalk{}.defaults(), Status{Centrality: PageRank, Ranking: 1})
}

func (s Status) memory(g extent) int64 { return g.training(s.Dim) + 2*g.matrix() }

func (s Status) plan() walkers.Plan { return overlaid[DeepWalk](s).plan() }

func (s Status) embed(ctx context.Context, j *job) (*model, error) {
	goal, err := newRanked(ctx, j, s.Centrality)
	if err != nil {
		return nil, err
	}
	plan := s.plan()
	counts, err := frequencies(ctx, j.graph, j.seed, plan)
	if err != nil {
		return nil, err
	}
	goal.walkGoal, goal.weight = newSkipGram(counts, s.Window, s.Negatives, false), float32(s.Ranking)
	m, err := trainOnWalks(ctx, j, plan, goal, s.Dim, s.Rate)
	if err == nil {
		err = m.addContexts(ctx, j)
	}
	if err != nil {
		return nil, err
	}
	// A reflection, which changes no angle, makes w the first axis. Smoothing would blur the order, and passes it by.
	mirror, statuses := m.row(goal.axis), make([]float32, j.graph.Len())
	linalg.Normalize(mirror)
	sign := float32(math.Copysign(1, float64(mirror[0]))) // Of the two mirrors, the one that does not cancel.
	mirror[0] += sign
	linalg.Normalize(mirror)
	for vertex := range statuses {
		row := m.row(uint32(vertex))
		f32.AddScaled(row, -2*f32.DotProduct(row, mirror), mirror)
		statuses[vertex] = -sign * row[0]
	}
	err = m.smooth(ctx, j.graph, float32(*s.Smoothing))
	for vertex, status := range statuses {
		m.row(uint32(vertex))[0] = status
	}
	if m.fixedAxes = 1; err == nil {
		m.stored, err = j.landmarks(ctx, m.learned, s.traits)
	}
	return m, err
}

// place puts a newcomer amid its neighbours, and gives it the status of the nodes that are about as central.
func (s Status) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	placed, err := at.amidNeighbors(n)
	if err != nil || placed[""] == nil {
		return nil, err
	}
	peers, err := at.amidLandmarks(n, s.traits)
	if peers != nil {
		placed[""][0] = peers[0]
	}
	return placed, err
}

// traits is a node's centrality, as far as its own edges show it.
func (s Status) traits(around *surroundings, n *newcomer) (_ []float64, err error) {
	if s.Centrality != PageRank && s.Centrality != Degree {
		value := n.props[s.Centrality]
		if n.node != unstored {
			value, err = around.Property(n.node, s.Centrality)
		}
		if number, isNumber := features.AsNumber(value); isNumber {
			return []float64{number}, nil
		}
		return nil, err
	}
	arriving := float64(len(n.groups))
	for _, t := range n.ties {
		if direction := around.selection.Direction; direction == kv.Both || t.incoming == (direction == kv.Out) {
			arriving += t.weight * float64(max(n.degree, maxTies)) / maxTies
		}
	}
	return []float64{math.Log1p(max(arriving, 0))}, nil
}

// ranked adds to a goal the loss −log σ(w·(uᵢ − uⱼ)), for pairs in which i outranks j. Each walk brings a few
// vertices drawn evenly, and trains on all their pairs. A vector u is the sum of its center and context.
type ranked struct {
	walkGoal
	weight   float32
	axis     uint32 // the vertex whose center is w
	vertices []uint32
	ranks    []uint64 // of vertices; equal centralities have equal ranks
}

const (
	rankedVertices = 16
	rankedRows     = 1 + 2*rankedVertices
	// axisRate slows w, which every task moves.
	axisRate = 0.1
)

func newRanked(ctx context.Context, j *job, centrality string) (*ranked, error) {
	a, err := j.adjacency(ctx)
	if err != nil {
		return nil, err
	}
	scores, err := centralities(ctx, j, a, centrality)
	if err != nil {
		return nil, err
	}
	r := &ranked{axis: uint32(a.Rows())}
	var rising []float64
	for vertex, linked := range onAnArc(a) {
		if linked && !math.IsNaN(scores[vertex]) {
			r.vertices, rising = append(r.vertices, uint32(vertex)), append(rising, scores[vertex])
		}
	}
	if len(rising) == 0 {
		return nil, refusal.Errorf("the centrality must be %s, %s or a numeric property, but no selected node with an edge has %q", PageRank, Degree, centrality)
	}
	slices.Sort(rising)
	for _, vertex := range r.vertices {
		rank, _ := slices.BinarySearch(rising, scores[vertex])
		r.ranks = append(r.ranks, uint64(rank))
	}
	return r, nil
}

// begin gives w a length. To grow one from zero takes more walks than a small graph has.
func (r *ranked) begin(m *model) { m.row(r.axis)[0] = 5 }

func (r *ranked) maxRows(length int) int { return r.walkGoal.maxRows(length) + rankedRows }

// list appends, after the rows of the walk, w and both rows of each drawn vertex. The marks are their ranks.
func (r *ranked) list(walk []uint32, t *task) {
	r.walkGoal.list(walk, t)
	t.rows, t.marks = append(t.rows, centerRow(r.axis)), t.marks[:0]
	for range rankedVertices {
		i, _ := t.random.Below(uint32(len(r.vertices)))
		t.rows, t.marks = append(t.rows, centerRow(r.vertices[i]), contextRow(r.vertices[i])), append(t.marks, r.ranks[i])
	}
}

func (r *ranked) train(t *task, table vec.Table) {
	own := t.rows[len(t.rows)-rankedRows:]
	t.rows = t.rows[:len(t.rows)-rankedRows]
	table.Prefetch(own)
	r.walkGoal.train(t, table)
	stepRanks(table, own[0], own[1:], t.marks, t.rate*r.weight/(rankedVertices-1))
}

// stepRanks takes a step down the loss of all pairs among the vertices whose rows and ranks are given.
func stepRanks(table vec.Table, axis uint32, rows []uint32, ranks []uint64, rate float32) {
	w := table.Row(axis)
	rate /= 1 + rate*rankedVertices*f32.SumOfSquares(w) // A step moves a score by |w|², and must not overshoot.
	var scores, slopes [rankedVertices]float32
	for i, row := range rows {
		scores[i/2] += f32.DotProduct(w, table.Row(row))
	}
	for i, rank := range ranks {
		for k, other := range ranks {
			if rank > other {
				slope := rate / (1 + float32(math.Exp(float64(scores[i]-scores[k]))))
				slopes[i], slopes[k] = slopes[i]+slope, slopes[k]-slope
			}
		}
	}
	var shares [2 * rankedVertices]float32
	for i, row := range rows {
		f32.AddScaled(table.Row(row), slopes[i/2], w)
		shares[i] = axisRate * slopes[i/2]
	}
	table.Whole().Slice(int(axis), int(axis)+1).Combine(vec.Add, vec.Lists{Starts: []int{0, len(rows)}, Columns: rows, Values: shares[:]}, table)
}
