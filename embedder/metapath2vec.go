package embedder

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// Metapath2Vec (Dong et al. 2017) is [DeepWalk] for graphs of several labels: its walks keep to patterns that say which
// relations matter, and a node is only ever told apart from others of its label. Nodes that lie on no pattern get no
// vector. Other fields are as in DeepWalk.
type Metapath2Vec struct {
	// Metapaths are as in [walkers.Metapaths]. None means A-B-A for each two labels that an edge joins.
	Metapaths []string `json:"metapath,omitempty"`
	Dim       int      `json:"dim,omitempty"`
	// Walks start at each node of a pattern's first label. Zero means as many as make 10 for each node of any label
	// in the patterns.
	Walks     int      `json:"walks,omitempty"`
	Length    int      `json:"length,omitempty"` // 40
	Window    int      `json:"window,omitempty"`
	Negatives int      `json:"negatives,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"` // over the edges of the patterns
}

// Name returns "metapath2vec".
func (Metapath2Vec) Name() string { return "metapath2vec" }

func (Metapath2Vec) defaults() Method {
	m := overlaid[Metapath2Vec](DeepWalk{}.defaults(), Metapath2Vec{Length: 40})
	m.Walks = 0
	return m
}

func (m Metapath2Vec) planFor(ctx context.Context, j *job) (plan walkers.Plan, err error) {
	patterns := walkers.Metapaths(m.Metapaths)
	if len(patterns) == 0 {
		if patterns, err = j.graph.ShortMetapaths(ctx); err != nil {
			return plan, err
		} else if len(patterns) == 0 {
			return plan, refusal.Errorf("%s needs labelled nodes, and edges that lead from one label to another and back; use deepwalk", m.Name())
		}
	}
	plan = walkers.Plan{Rule: patterns, Walks: max(1, m.Walks), Length: m.Length}
	corpus, err := j.graph.Walks(ctx, plan)
	if err == nil && m.Walks == 0 { // A pattern may start at a label of few nodes, and must still cover the others.
		nodes := min(int64(j.snapshot.NodeSet(patterns.Labels()...).GetCardinality()), int64(j.graph.Len()))
		plan.Walks = int(min((walkers.DefaultWalks*nodes+corpus.Len()-1)/corpus.Len(), walkers.MaxWalks))
	}
	return plan, err
}

func (m Metapath2Vec) embed(ctx context.Context, j *job) (*model, error) {
	plan, err := m.planFor(ctx, j)
	if err != nil {
		return nil, err
	}
	learned, err := m.train(ctx, j, plan)
	if err == nil {
		err = learned.addContexts(ctx, j)
	}
	if err != nil || *m.Smoothing == 0 {
		return learned, err
	}
	along, err := j.graph.Along(ctx, plan.Rule.(walkers.Metapaths))
	if err != nil {
		return nil, err
	}
	return learned, learned.smooth(ctx, along, float32(*m.Smoothing))
}

func (m Metapath2Vec) train(ctx context.Context, j *job, plan walkers.Plan) (*model, error) {
	labels := plan.Rule.(walkers.Metapaths).Labels()
	// One walk from each start may miss most nodes, so a pass has a share of all the walks.
	passes, pass := min(plan.Walks, walkers.DefaultWalks), plan
	pass.Seed, pass.Walks = j.seed, (plan.Walks+passes/2)/passes
	if j.partitions > 0 {
		return j.trainFromDisk(ctx, course{
			stage: "training", dim: m.Dim, rate: m.Rate, negatives: m.Negatives, groupOf: j.firstLabels(labels),
			window: m.Window, passes: passes, write: j.walkPasses(plan, pass.Walks),
		})
	}
	counts, err := visits(ctx, j.graph, pass)
	if err != nil {
		return nil, err
	}
	return trainOnWalks(ctx, j, plan, newGroupedSkipGram(counts, j.firstLabels(labels), len(labels), m.Window, m.Negatives), m.Dim, m.Rate)
}

func (m Metapath2Vec) memory(g extent) int64 { return g.training(m.Dim) }

func (m Metapath2Vec) spool(g extent) int64 {
	return g.vertices * int64(max(1, m.Walks/walkers.DefaultWalks)*max(1, len(m.Metapaths))*(m.Length+1))
}

// firstLabels returns for each vertex the number of the first of some labels that it has, or else 0.
func (j *job) firstLabels(labels []string) []uint16 {
	numbers := make([]uint16, j.graph.Len())
	for number, label := range slices.Backward(labels) {
		j.snapshot.NodeSet(label).Iterate(func(node uint32) bool {
			if vertex, selected := j.graph.Vertex(node); selected {
				numbers[vertex] = uint16(number)
			}
			return true
		})
	}
	return numbers
}

// place puts a newcomer amid the neighbours to which a pattern could lead from it.
func (m Metapath2Vec) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	ties, err := at.unsignedTies(n)
	if err != nil {
		return nil, err
	}
	var along []tie
	joins := walkers.Metapaths(m.Metapaths).Joiner()
	for _, t := range ties {
		labels, err := at.Labels(t.other)
		if err != nil {
			return nil, err
		}
		if t.edgeType == "" { // They share a hyperedge.
			labels, t.edgeType = []string{kv.HyperedgeLabel}, kv.MemberType
		}
		if len(m.Metapaths) == 0 && len(n.labels) > 0 || joins(n.labels, t.edgeType, labels) {
			along = append(along, t)
		}
	}
	mean, err := at.mean("", along)
	return placement{"": mean}, err
}
