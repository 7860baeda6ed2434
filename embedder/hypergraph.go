package embedder

import (
	"context"
	"encoding/json"
	"math"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
)

// Hypergraph (after DHNE, Tu et al. 2018) is for hyperedges of any sizes; an ordinary edge counts as one of two members.
// Each node's vector reconstructs which nodes it shares hyperedges with, and a small network learns from the members'
// vectors whether they form one. Other fields are as in [DeepWalk].
type Hypergraph struct {
	Dim       int      `json:"dim,omitempty"`
	Samples   int      `json:"samples,omitempty"` // 400 pairs of members for each node
	Negatives int      `json:"negatives,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"`
	// Diffusion is the length of the lazy walks by which the network tells whether two nodes lie in one region. Nil means 256.
	Diffusion *float64 `json:"diffusion,omitempty"`
	// Eta, if above 0, gives the model as published: the network reads the members' own vectors, and its loss plus Eta
	// times the reconstruction's is minimised as one. Nil means 0, which trains the two in turn.
	Eta *float64 `json:"eta,omitempty"`
}

// Name returns "hypergraph".
func (Hypergraph) Name() string { return "hypergraph" }

func (Hypergraph) defaults() Method {
	return overlaid[Hypergraph](DeepWalk{}.defaults(), Hypergraph{Samples: 400, Diffusion: new(256.0), Eta: new(0.0)})
}

func (h Hypergraph) memory(g extent) int64 {
	members := extent{vertices: max(g.vertices-g.hyperedges, 0)}
	return members.training(h.Dim) + 3*members.table(h.Dim) + 4*members.table(traitsWidth) + 6*g.matrix()
}

// The sides of a hypergraph's model. A node's center times another's context is about the logarithm of how much more
// often than by chance they share a hyperedge. Its main vector is its center, smoothed.
const centerSide, contextSide, traitsSide = "center", "context", "traits"

// The entries of a node's traits: the logarithm of its number of hyperedges, a 1 for its label if that is among the
// commonest, and a unit vector for its region.
const (
	degreeTrait = 0
	labelTraits = 1
	regionTrait = labelTraits + toldLabels
	toldLabels  = 4
	traitsWidth = 64
)

// A member is all that a hypergraph's model knows of one node.
type member struct{ vector, center, context, traits []float32 }

// hypergraphModel is what is stored beside the vectors.
type hypergraphModel struct {
	Referee []byte      `json:"referee"`
	Labels  []labelRole `json:"labels"`
	// JointDim is the dimension of the centers, if the network reads those.
	JointDim int `json:"joint_dim,omitempty"`
}

func (h Hypergraph) embed(ctx context.Context, j *job) (*model, error) {
	g, err := j.hyperedges(ctx, h)
	if err != nil {
		return nil, err
	}
	stored := hypergraphModel{Labels: g.roles}
	var network, joint *nn.SetNetwork
	if *h.Eta > 0 {
		joint = nn.NewSetNetwork(1+h.Dim, jointHidden, random.New(j.seed, refereeStream))
		network, stored.JointDim = joint, h.Dim
	} else if network, err = h.rehearse(ctx, j, g); err != nil {
		return nil, err
	}
	m, err := h.learn(ctx, j, g, everything, joint)
	if err != nil {
		return nil, err
	}
	stored.Referee = network.Encode()
	m.stored, err = json.Marshal(stored)
	return m, err
}

func (h Hypergraph) rehearse(ctx context.Context, j *job, g *hyperedges) (*referee, error) {
	return j.trainReferee(ctx, g.Rows(), pairWidth, func(f fold, examples *nn.Sets) error {
		m, err := h.learn(ctx, j, g, f, nil)
		if err == nil {
			g.addExamples(examples, m, f)
		}
		return err
	})
}

// learn trains the vectors on the hyperedges outside a fold, and with them the joint network unless that is nil.
func (h Hypergraph) learn(ctx context.Context, j *job, g *hyperedges, without fold, joint *nn.SetNetwork) (_ *model, err error) {
	together, degrees := g.pairs(j.seed, without)
	if len(together.Columns) == 0 {
		return &model{learned: make([]bool, g.Cols)}, nil
	}
	tasks := newEdgeTasks(together, h.Negatives)
	tasks.seed, tasks.rate, tasks.row = j.seed, h.Rate, contextRow
	// A small graph with many hyperedges for each node needs more samples, and can afford them.
	const pairsEach, smallGraph = 4, 4096
	nodes := max(g.Cols, min(len(together.Columns)/pairsEach, smallGraph))
	tasks.total = max(1, int64(nodes)*int64(h.Samples)/(taskStars*starEdges))
	tr := newTrainer(2*g.Cols, h.Dim, tasks.maxRows(), j.threads)
	centers, err := j.randomStart(ctx, tr, g.Cols, 2, h.Dim, startSize(h.Dim))
	if err != nil {
		return nil, err
	}
	if joint != nil {
		err = g.descendJointly(ctx, j, joint, tr, centers, tasks, *h.Eta)
	} else {
		unsaved := &stage{job: j} // A checkpoint has a row for every vertex, and here hyperedges have none.
		err = unsaved.runTasks(ctx, tr, tasks, without.stage("members"), &tasks.first, tasks.total)
	}
	if err != nil {
		return nil, err
	}
	centers.learned = onAnArc(together)
	// A hub, such as a relation in a graph of triples, would make all nodes neighbours. Here it counts for little.
	step := transitions(together.Mapped(func(from int, to uint32, weight float32) float32 { return weight / max(degrees[from], degrees[to]) }))
	traits, err := j.regions(ctx, step, *h.Diffusion)
	if err != nil {
		return nil, err
	}
	for row, degree := range degrees {
		setTraits(traits.At(row), degree, g.roleOf[row])
	}
	m := modelOf(centers.smoothedOver(j.team(), step, float32(*h.Smoothing)), centers.learned)
	contexts := centers.spare()
	contexts.metric = kv.Dot
	m.sides = []side{{name: centerSide, rows: centers}, {name: contextSide, rows: contexts, indexed: true}, {name: traitsSide, rows: modelOf(traits, m.learned), fixed: true}}
	m.nodes = g.nodes
	if joint != nil {
		m.turn = func(rotation linalg.Dense) []byte {
			joint.Rotate(rotation)
			stored, _ := json.Marshal(hypergraphModel{joint.Encode(), g.roles, h.Dim}) // Bytes and names always encode.
			return stored
		}
	}
	for _, s := range m.sides {
		s.rows.nodes = g.nodes
	}
	return m, ctx.Err()
}

func setTraits(traits []float32, degree float32, role int) {
	clear(traits[:regionTrait])
	linalg.Normalize(traits)
	if traits[degreeTrait] = float32(math.Log1p(float64(degree))); role < toldLabels {
		traits[labelTraits+role] = 1
	}
}

// regions returns random vectors averaged over a lazy walk of the given length, and centred. The walk's matrix
// ((1 + P)/2)ⁿ is close to the sum of exp(−k²/n)·Tₖ(P) over the Chebyshev polynomials, which takes about √n products.
func (j *job) regions(ctx context.Context, step linalg.Sparse, length float64) (linalg.Dense, error) {
	team := j.team()
	term := team.Random(step.Rows(), traitsWidth, 1, random.New(j.seed, regionStream))
	sum, before, next := term.Clone(), linalg.NewDense(term.Rows, traitsWidth), linalg.NewDense(term.Rows, traitsWidth)
	for k := 1.0; k*k <= 6*length && ctx.Err() == nil; k++ {
		team.MulSparse(next, step, term)
		if k > 1 { // Tₖ = 2P·Tₖ₋₁ − Tₖ₋₂
			team.AddScaled(next, 1, next)
			team.AddScaled(next, -1, before)
		}
		team.AddScaled(sum, float32(2*math.Exp(-k*k/length)), next)
		before, term, next = term, next, before
	}
	team.Center(sum)
	return sum, ctx.Err()
}
