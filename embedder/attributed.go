package embedder

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/random"
)

// Attributed (Li et al. 2022) gives like vectors to nodes that are near in the graph and alike in their attributes. An
// encoder over the attributes learns vectors whose cosines match both those of a topology embedding and those of the
// attributes. It needs no labels, and its cost is linear in nodes and edges. A field left zero takes its default.
type Attributed struct {
	// Features names the properties to read, and may include [Structure]. The default is the property "features" if
	// there is one, and otherwise Structure.
	Features []string `json:"features,omitempty"`
	// Alpha is how much topology counts against attributes, from 0 to 1. Nil means 0.2. In the blend that
	// [ResidualForm] starts from it is at most 0.9, and less for a node with few edges.
	Alpha *float64 `json:"alpha,omitempty"`
	// Base is the topology embedding: the name of a method, or else of a stored vector property. The default is deepwalk.
	Base string `json:"base,omitempty"`
	// Hops is how far the attributes are averaged over the graph to make their target. Nil means 10.
	Hops *int `json:"hops,omitempty"`
	// Form is [ResidualForm], the default, or [PaperForm].
	Form    Form    `json:"form,omitempty"`
	Dim     int     `json:"dim,omitempty"`     // 128
	Encoder Encoder `json:"encoder,omitempty"` // GCN
	Layers  int     `json:"layers,omitempty"`  // 2
	Hidden  int     `json:"hidden,omitempty"`  // 128
	Rate    float64 `json:"rate,omitempty"`    // 0.005
	Epochs  int     `json:"epochs,omitempty"`  // at most 300 steps
	// Patience is over how many steps the loss must level off for training to stop early. Nil means 10, and 0 never.
	Patience *int `json:"patience,omitempty"`
}

// A Form is a version of the [Attributed] model.
type Form string

const (
	// ResidualForm reduces the attributes and averages them over the graph, which makes their target. The encoder learns
	// what to add to a blend of both targets. Vectors are centred, and the two terms of the loss are squared.
	ResidualForm Form = "residual"
	// PaperForm is the model as published: the raw attributes are the target, and the encoder's output is the vector.
	PaperForm Form = "paper"
)

// Name returns "attributed".
func (Attributed) Name() string { return "attributed" }

func (Attributed) defaults() Method {
	return Attributed{
		Alpha: new(0.2), Base: DeepWalk{}.Name(), Hops: new(10), Form: ResidualForm,
		Dim: defaultDim, Encoder: GCN, Layers: 2, Hidden: 128, Rate: 0.005, Epochs: 300, Patience: new(10),
	}
}

// memory allows for both targets and their blend beside the encoder. The smoother's trial comes before any of these, and
// before the encoder's tables, so it counts only for what it takes beyond them.
func (m Attributed) memory(g extent) int64 {
	return shapeOf(m).memory(g) + max(3*g.table(m.Dim), 3*g.table(trialColumns(m.Dim))-g.table(m.Dim)-2*g.table(m.Hidden))
}

func (m Attributed) embed(ctx context.Context, j *job) (*model, error) {
	a, err := j.attributes(ctx, m.Features)
	if err != nil {
		return nil, err
	}
	goal := similarities{alpha: *m.Alpha, residual: m.Form == ResidualForm, attributes: nn.SparseInput(a.rows)}
	input, share := goal.attributes, float32(1)
	stored := &storedEncoder{Unit: true}
	if goal.residual {
		if stored.Smoother, goal.start, err = j.smoothAttributes(ctx, a, m.Dim, *m.Hops); err != nil {
			return nil, err
		}
		goal.attributes, share = nn.Constant(goal.start), 0.1
	}
	j.reclaim()
	if goal.alpha > 0 {
		topology, err := j.base(ctx, m.Base, goal.residual)
		if width := max(m.Dim, 256); err == nil && goal.residual && topology.Cols > width { // A blend's cost is cubic in that.
			topology, err = j.team().Reduced(ctx, topology, width, random.New(j.seed, initStream, 2))
		}
		if err != nil {
			return nil, err
		}
		goal.topology = nn.Constant(topology)
	}
	if goal.alpha > 0 && goal.residual {
		j.reclaim()
		goal.start, stored.Blend, err = blend(j.team(), goal.attributes.Dense, goal.topology.Dense, goal.alpha, j.graph.Degree)
		if err != nil {
			return nil, err
		}
	}
	j.reclaim()
	n := newNetwork(j, shapeOf(m), a.graph, input, 1, share)
	if err := goal.train(ctx, n); err != nil {
		return nil, err
	}
	goal.topology, goal.attributes = nil, nil
	j.reclaim()
	vectors, err := n.infer(ctx)
	if err != nil {
		return nil, err
	}
	stored.finish(j.team(), vectors, goal.start)
	return a.model(vectors, n, stored)
}

// similarities is the objective of [Attributed].
type similarities struct {
	alpha                float64
	residual             bool
	topology, attributes *nn.Value
	start                linalg.Dense // what a residual encoder adds to
}

func (s similarities) targets(tape *nn.Tape, vertices []uint32) (targets []nn.Target) {
	if s.alpha > 0 {
		targets = append(targets, tape.NewTarget(tape.Select(s.topology, vertices), s.alpha))
	}
	if s.alpha < 1 {
		targets = append(targets, tape.NewTarget(tape.Select(s.attributes, vertices), 1-s.alpha))
	}
	return targets
}

func (s similarities) train(ctx context.Context, n *network) (err error) {
	tape := &n.tape
	var targets []nn.Target
	if n.whole != nil {
		targets = s.targets(tape, nil)
	}
	for d, more := n.descend(), true; more; {
		more, err = d.step(ctx, func(r *random.Stream) float64 {
			var vertices []uint32
			if n.whole == nil {
				for range n.batch() {
					vertex, _ := r.Below(uint32(n.graph.Len()))
					vertices = append(vertices, vertex)
				}
				vertices = slices.Compact(slices.Sorted(slices.Values(vertices)))
				targets = s.targets(tape, vertices)
			}
			z := n.forward(vertices, r)[0]
			if s.residual {
				z = tape.Centered(tape.Add(z, tape.Select(nn.Constant(s.start), vertices)))
			}
			return tape.SimilarityLoss(tape.UnitRows(z), targets, s.residual)
		})
	}
	return err
}
