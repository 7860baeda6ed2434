package embedder

import (
	"context"
	"encoding/json"
	"math"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// Signed (after SiNE, Wang et al. 2017) is for graphs in which a negative weight means distrust or dislike. A node's
// vector is nearer to its friends than to strangers, and to those than to its foes. Its score says how likely an edge
// is to be positive, and also goes by how the source rates and how the target is rated. Other fields are as in [DeepWalk].
type Signed struct {
	Dim     int     `json:"dim,omitempty"`     // 128
	Samples int     `json:"samples,omitempty"` // 400 triplets for each node
	Margin  float64 `json:"margin,omitempty"`  // 0.8, between the cosines of a friend and a foe
	Rate    float64 `json:"rate,omitempty"`    // 0.05, falling to zero
}

// Name returns "signed".
func (Signed) Name() string { return "signed" }

func (Signed) defaults() Method {
	return Signed{Dim: defaultDim, Samples: 400, Margin: 0.8, Rate: 0.05}
}

func (s Signed) memory(g extent) int64 {
	return 2*g.table(s.Dim) + 2*g.table(reputationWidth) + trainerBytes(g.vertices, s.Dim) + 5*g.matrix()
}

// selects lets negative weights pass. The method reads them itself.
func (Signed) selects(selection walkers.Selection) walkers.Selection {
	selection.Weight = walkers.Unweighted
	return selection
}

const reputationSide = "reputation"

// signedModel is what is stored beside the vectors.
type signedModel struct {
	Referee []byte  `json:"referee"`
	Usual   float32 `json:"usual"`
}

func (s Signed) embed(ctx context.Context, j *job) (*model, error) {
	if j.graph.Directed() {
		return nil, refusal.Errorf("signed learns from both ends of an edge, and takes no direction")
	}
	ratings, err := j.ratings(ctx)
	if err != nil {
		return nil, err
	}
	network, err := j.trainReferee(ctx, len(ratings.Columns), signWidth, func(f fold, examples *nn.Sets) error {
		m, reputations, err := s.learn(ctx, j, ratings, f)
		for from := 0; from < ratings.Rows() && err == nil; from++ {
			targets, weights := ratings.Row(from)
			for i, to := range targets {
				if _, example := f.holds(pairKey(from, to)); example && m.learned[from] && m.learned[to] {
					examples.Add(signEvidence(m.row(uint32(from)), m.row(to), reputations.At(from), reputations.At(int(to))), weights[i] > 0)
				}
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	m, reputations, err := s.learn(ctx, j, ratings, everything)
	if err != nil {
		return nil, err
	}
	m.sides = []side{{name: reputationSide, rows: modelOf(reputations, m.learned), fixed: true}}
	m.stored, err = json.Marshal(signedModel{Referee: network.Encode(), Usual: usualReputation(ratings)})
	return m, err
}

func pairKey(from int, to uint32) uint64 { return uint64(from)<<32 | uint64(to) }

// learn trains on the ratings outside a fold.
func (s Signed) learn(ctx context.Context, j *job, all linalg.Sparse, without fold) (*model, linalg.Dense, error) {
	given := linalg.NewSparse(all.Cols)
	for from := range all.Rows() {
		targets, weights := all.Row(from)
		for i, to := range targets {
			if held, _ := without.holds(pairKey(from, to)); !held {
				given.Add(to, weights[i])
			}
		}
		given.EndRow()
	}
	got := given.Transposed()
	tr := newTrainer(given.Rows(), s.Dim, tripletRows, j.threads)
	m, err := j.randomStart(ctx, tr, given.Rows(), 1, s.Dim, float32(math.Sqrt(3/float64(s.Dim))))
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	if m.learned = onAnArc(given); len(given.Columns) == 0 {
		return m, linalg.Dense{}, nil
	}
	tasks := newTriplets(given, got, m.learned)
	tasks.seed, tasks.rate, tasks.margin = j.seed, s.Rate, float32(s.Margin)
	tasks.total = max(1, int64(len(tasks.strangers))*int64(s.Samples)/(taskAnchors*anchorTriplets))
	rows := tr.store()
	rows.rowBytes, rows.rows = rows.rowBytes/2, int64(given.Rows()) // A vertex has one row, not two.
	stage, err := j.newStage(ctx, tasks.total, rows)
	if err == nil {
		err = stage.runTasks(ctx, tr, tasks, without.stage("friends and foes"), &tasks.first, tasks.total)
	}
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	j.team().EachRow(given.Rows(), func(vertex int) { linalg.Normalize(m.row(uint32(vertex))) })
	reputations, err := j.reputations(ctx, given, got)
	return m, reputations, err
}

// ratings returns the summed weight of the edges from each vertex to each other, in units of the mean size. Self-loops
// and sums of zero say nothing, and are left out.
func (j *job) ratings(ctx context.Context) (linalg.Sparse, error) {
	const heaviest = 1e25 // so that any number of weights can be added up
	g, sel := j.graph, j.selection
	ratings, sums, order := linalg.NewSparse(g.Len()), make([]float64, g.Len()), []uint32{}
	var totals []float64
	endRowsBefore := func(vertex int) {
		for ratings.Rows() < vertex {
			for _, to := range order {
				if sums[to] != 0 {
					ratings.Add(to, 0)
					totals, sums[to] = append(totals, sums[to]), 0
				}
			}
			order = order[:0]
			ratings.EndRow()
		}
	}
	sawEdge, sawWeight := false, false
	err := j.snapshot.Arcs(g.Node(0), g.Node(uint32(g.Len()-1)), kv.Out, sel.Types, func(node uint32, arcs []kv.Arc) error {
		from, selected := g.Vertex(node)
		if !selected {
			return nil
		}
		endRowsBefore(int(from))
		for _, arc := range arcs {
			if to, selected := g.Vertex(arc.Node); selected && to != from {
				weight, lacking, err := sel.ArcWeight(j.snapshot, node, arc)
				if err != nil {
					return err
				}
				sawEdge, sawWeight = true, sawWeight || !lacking
				sums[to], order = sums[to]+max(-heaviest, min(weight, heaviest)), append(order, to)
			}
		}
		return ctx.Err()
	})
	endRowsBefore(g.Len())
	switch {
	case err != nil:
		return ratings, err
	case sawEdge && !sawWeight:
		return ratings, refusal.Errorf("no selected edge has the property %q", sel.Weight)
	case len(totals) == 0:
		return ratings, refusal.Errorf("there are no edges to learn from: all are self-loops or weigh nothing")
	}
	mean := 0.0
	for _, total := range totals {
		mean += math.Abs(total) / float64(len(totals))
	}
	for i, total := range totals {
		ratings.Values[i] = float32(math.Copysign(max(math.Abs(total)/mean, 1e-12), total))
	}
	return ratings, nil
}
