package embedder

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/floats"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// Bipartite (BiNE, Gao et al. 2018) is for graphs whose edges all join two sides, such as users and items. Across the
// sides, the dot product of two vectors says how likely an edge is. Within a side, nodes are compared by the cosine.
// Searches and scores choose between the two by themselves. Other fields are as in [DeepWalk].
type Bipartite struct {
	Dim       int     `json:"dim,omitempty"`
	Walks     int     `json:"walks,omitempty"` // 3 from each node
	Length    int     `json:"length,omitempty"`
	Window    int     `json:"window,omitempty"` // 4 steps each way
	Negatives int     `json:"negatives,omitempty"`
	Rate      float64 `json:"rate,omitempty"`
	// Peers weighs skip-gram within each side against the edges. Nil means 1.
	Peers *float64 `json:"peers,omitempty"`
	// Smoothing is the share of each vector that comes from its neighbours, which steadies the nodes with few. Nil
	// means 0.6.
	Smoothing *float64 `json:"smoothing,omitempty"`
}

// Name returns "bipartite".
func (Bipartite) Name() string { return "bipartite" }

func (Bipartite) defaults() Method {
	return overlaid[Bipartite](DeepWalk{}.defaults(), Bipartite{Walks: 3, Window: 4, Peers: new(1.0), Smoothing: new(0.6)})
}

func (b Bipartite) memory(g extent) int64 { return g.training(b.Dim) + 4*g.table(b.Dim) + 2*g.matrix() }

func (b Bipartite) plan() walkers.Plan { return walkers.Plan{Walks: b.Walks, Length: b.Length} }

// Training learns how much likelier than a negative an edge is, and negatives are drawn by popularity. The first two
// axes of a vector add that back: they are (popularity, 1) on the left side, and (1, popularity) on the right. The rest
// is the node's taste, which is also stored by itself, for each side, to be searched by the cosine.
const popularityAxes = 2

var tasteSides = [2]string{"left", "right"}

// pullSide has the taste that each node suggests for a neighbour. It is kept to place new nodes by.
const pullSide = "pull"

// bipartiteModel is what is stored beside the vectors.
type bipartiteModel struct {
	MeanWeight float64 `json:"mean_weight"`
}

func (b bipartiteModel) setPopularity(vector []float32, side int, strength float64) {
	vector[side], vector[1-side] = float32(noisePower*math.Log(strength/b.MeanWeight)), 1
}

func (b Bipartite) embed(ctx context.Context, j *job) (*model, error) {
	switch {
	case b.Dim < 2*popularityAxes:
		return nil, refusal.Errorf("bipartite needs at least %d dimensions", 2*popularityAxes)
	case j.graph.Directed():
		return nil, refusal.Errorf("bipartite follows edges both ways, and takes no direction")
	}
	a, err := j.graph.Matrix(ctx)
	if err != nil {
		return nil, err
	}
	sides, err := j.twoSides(ctx, a)
	if err != nil {
		return nil, err
	}
	strengths := a.RowSums()
	m, err := trainOnWalks(ctx, j, b.plan(), newTwoSided(b, sides, strengths), b.Dim, b.Rate)
	if err != nil {
		return nil, err
	}
	tastes, pulls := b.tastes(j.team(), m, transitions(a))
	shared := bipartiteModel{floats.Sum(strengths) / float64(len(a.Values))}
	m.sides = []side{{name: pullSide, rows: modelOf(pulls, m.learned)}}
	m.metric, m.fixedAxes = kv.Dot, popularityAxes
	for number, name := range tasteSides {
		own := slices.Clone(m.learned)
		for vertex := range own {
			if own[vertex] = own[vertex] && int(sides[vertex]) == number; own[vertex] {
				copy(m.row(uint32(vertex)), tastes.At(vertex))
				shared.setPopularity(m.row(uint32(vertex)), number, strengths[vertex])
			}
		}
		m.sides = append(m.sides, side{name: name, rows: modelOf(tastes, own), indexed: true})
	}
	m.stored, err = json.Marshal(shared)
	return m, err
}

// tastes mixes each center with its neighbours' mean pull. A pull is halfway between a vertex's context, which says
// what goes with it, and the mean center of its neighbours.
func (b Bipartite) tastes(team linalg.Team, raw *model, step linalg.Sparse) (tastes, pulls linalg.Dense) {
	share, contexts := float32(*b.Smoothing), raw.spare()
	tastes, pulls = linalg.NewDense(step.Rows(), b.Dim), linalg.NewDense(step.Rows(), b.Dim)
	team.EachRow(step.Rows(), func(vertex int) {
		f32.Scale(tastes.At(vertex), raw.row(uint32(vertex)), 0.5)
		f32.Scale(pulls.At(vertex), contexts.row(uint32(vertex)), 0.5)
	})
	team.AddMulSparse(pulls, step, tastes)
	team.MulSparse(tastes, step, pulls)
	team.EachRow(step.Rows(), func(vertex int) {
		f32.Scale(tastes.At(vertex), tastes.At(vertex), share)
		f32.AddScaled(tastes.At(vertex), 1-share, raw.row(uint32(vertex)))
	})
	return tastes, pulls
}

// twoSided is BiNE's objective on walks, which go from side to side: a [contrast] of each vertex with the next and the
// last, in one table, and skip-gram with those of its own side. Negatives come from the side of the contexts.
type twoSided struct {
	sides     []uint8
	contrasts [2]contrast
	window    int // in vertices of one side
	peers     float32
}

func newTwoSided(b Bipartite, sides []uint8, strengths []float64) *twoSided {
	goal := &twoSided{sides: sides, window: max(1, b.Window/2), peers: float32(*b.Peers)}
	for side := range goal.contrasts {
		own := make([]float64, len(sides))
		for vertex, strength := range strengths {
			if int(sides[vertex]) == side {
				own[vertex] = strength
			}
		}
		goal.contrasts[side] = newContrast(own, b.Negatives, goal.window+1, false)
	}
	return goal
}

// begin clears the axes of popularity, which no step then touches.
func (g *twoSided) begin(m *model) {
	contexts := m.spare()
	for vertex := range g.sides {
		clear(m.row(uint32(vertex))[:popularityAxes])
		clear(contexts.row(uint32(vertex))[:popularityAxes])
	}
}

func (g *twoSided) maxRows(length int) int { return 4*g.contrasts[0].pool + 2*length }

// list appends, for the side of the walk's start and then for the other, a pool and the vertices as centers, and a pool
// and the vertices as contexts. The marks are the two counts of vertices.
func (g *twoSided) list(walk []uint32, t *task) {
	t.marks = t.marks[:0]
	for parity := range 2 {
		for _, row := range []func(uint32) uint32{centerRow, contextRow} {
			g.contrasts[int(g.sides[walk[0]])^parity].listPool(t, row)
			for i := parity; i < len(walk); i += 2 {
				t.rows = append(t.rows, row(walk[i]))
			}
		}
		t.marks = append(t.marks, uint64(len(walk)+1-parity)/2)
	}
}

func (g *twoSided) train(t *task, table vec.Table) {
	var edges, peers [2]*stepper
	var centers, contexts [2][]uint32
	for parity, count := range t.marks {
		c := &g.contrasts[parity] // The two differ only in what they have drawn.
		edges[parity], t.rows = c.start(t, table)
		centers[parity], t.rows = t.rows[:count], t.rows[count:]
		peers[parity], t.rows = c.start(t, table)
		contexts[parity], t.rows = t.rows[:count], t.rows[count:]
		peers[parity].rate *= g.peers
	}
	for position := range len(centers[0]) + len(centers[1]) {
		own, i := position%2, position/2
		prefetch(table, centers[own], i+lookahead, 1)
		prefetch(table, contexts[own], i+lookahead+g.window, 1)
		across := centers[1-own]
		edges[1-own].step(centers[own][i], across[max(0, i+own-1):min(len(across), i+own+1)], nil)
		if g.peers > 0 {
			before, after := t.around(contexts[own], i, g.window)
			peers[own].step(centers[own][i], before, after)
		}
	}
}
