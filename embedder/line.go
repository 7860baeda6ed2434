package embedder

import (
	"context"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// LINE (Tang et al. 2015) learns from edges drawn by weight, without walks. Its first order makes the ends of an edge
// alike, and its second order nodes that have the same neighbours. Other fields are as in [DeepWalk].
type LINE struct {
	Dim       int      `json:"dim,omitempty"`     // 128, of both orders together
	Order     Order    `json:"order,omitempty"`   // BothOrders
	Samples   int      `json:"samples,omitempty"` // 2000 edges for each node and order
	Negatives int      `json:"negatives,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"`
}

// An Order is the kind of proximity that [LINE] keeps.
type Order string

// The orders. BothOrders gives each half of the dimensions, at unit length.
const (
	FirstOrder  Order = "first"
	SecondOrder Order = "second"
	BothOrders  Order = "both"
)

// Name returns "line".
func (LINE) Name() string { return "line" }

func (LINE) defaults() Method {
	return overlaid[LINE](DeepWalk{}.defaults(), LINE{Order: BothOrders, Samples: 2000})
}

func (l LINE) embed(ctx context.Context, j *job) (*model, error) {
	joined, learn, err := l.prepare(ctx, j)
	if err != nil {
		return nil, err
	}
	firstDim := map[Order]int{FirstOrder: l.Dim, BothOrders: l.Dim / 2}[l.Order]
	for _, h := range []half{{"training the first order", 0, firstDim, true}, {"training the second order", firstDim, l.Dim - firstDim, false}} {
		if h.dim == 0 {
			continue
		}
		j.reclaim()
		m, err := learn(h)
		if err == nil {
			err = h.join(ctx, j, joined, m)
		}
		if err != nil {
			return nil, err
		}
	}
	return joined, joined.smooth(ctx, j.graph, float32(*l.Smoothing))
}

// A half is one order, and the numbers of a vector that it fills.
type half struct {
	stage     string
	from, dim int
	oneTable  bool
}

// prepare returns room for the result, and the way to train a half.
func (l LINE) prepare(ctx context.Context, j *job) (*model, func(half) (*model, error), error) {
	if j.partitions > 0 {
		return l.prepareDisk(ctx, j)
	}
	a, err := j.adjacency(ctx)
	if err != nil {
		return nil, nil, err
	}
	edges := newEdgeTasks(a, l.Negatives)
	edges.seed, edges.rate = j.seed, l.Rate
	edges.total = max(1, int64(a.Rows())*int64(l.Samples)/(taskStars*starEdges))
	return modelOf(linalg.NewDense(a.Rows(), l.Dim), onAnArc(a)), func(h half) (*model, error) {
		if edges.row = contextRow; h.oneTable {
			edges.row = centerRow
		}
		return edges.learn(ctx, j, h.stage, h.dim)
	}, nil
}

func (h half) join(ctx context.Context, j *job, joined, m *model) error {
	if !h.oneTable && j.graph.Directed() {
		err := m.editWith(ctx, j, m.spare(), func(vertex uint32, center, context []float32) error {
			if j.graph.Degree(vertex) == 0 { // Where edges only end, only the context has learned.
				copy(center, context)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return joined.editWith(ctx, j, m, func(_ uint32, whole, row []float32) error {
		if length := float64(linalg.Normalize(row)); !(length*length < maxSquaredLength) {
			return ErrDiverged
		}
		copy(whole[h.from:], row)
		return nil
	})
}

func (l LINE) memory(g extent) int64 { return g.training(l.Dim) + g.table(l.Dim) + 2*g.matrix() }

// edgeTasks is a [contrast] of the ends of arcs drawn by weight. They are drawn in stars, a source by its total weight
// and then several of its arcs, so that one step serves them all.
type edgeTasks struct {
	contrast
	arcs             linalg.Sparse
	sources, targets []random.Alias // targets has a table for each row of arcs
	row              func(target uint32) uint32

	seed         uint64
	rate         float64
	first, total int64
}

const (
	starEdges = 8
	taskStars = 32
)

func newEdgeTasks(a linalg.Sparse, negatives int) *edgeTasks {
	e := &edgeTasks{arcs: a, sources: aliasOf(a.RowSums(), 1), targets: make([]random.Alias, len(a.Columns))}
	arriving := make([]float64, a.Cols)
	var builder random.AliasBuilder
	for vertex := range a.Rows() {
		targets, weights := a.Row(vertex)
		builder.Build(e.targets[a.Starts[vertex]:a.Starts[vertex+1]], weights)
		for i, target := range targets {
			arriving[target] += float64(weights[i])
		}
	}
	e.contrast = newContrast(arriving, negatives, starEdges, false)
	return e
}

// maxRows bounds what draw lists.
func (e *edgeTasks) maxRows() int { return e.pool + taskStars*(1+starEdges) }

func (e *edgeTasks) learn(ctx context.Context, j *job, name string, dim int) (*model, error) {
	tr, m, err := newTraining(ctx, j, dim, e.maxRows())
	if err != nil {
		return nil, err
	}
	stage, err := j.newStage(ctx, e.total, tr.store())
	if err != nil {
		return nil, err
	}
	return m, stage.runTasks(ctx, tr, e, name, &e.first, e.total)
}

// draw lists the pool of negatives, and then each star's center and targets. A star's mark is its number of targets.
func (e *edgeTasks) draw(index int, t *task) {
	t.begin(e.seed, e.rate, e.first+int64(index), e.total)
	e.listPool(t, e.row)
	// Loops of their own let the waits for memory overlap.
	var sources [taskStars]uint32
	var starts, ends [taskStars]int
	for i := range sources {
		sources[i] = t.random.Draw(e.sources)
	}
	for i, source := range sources {
		starts[i], ends[i] = e.arcs.Starts[source], e.arcs.Starts[source+1]
	}
	var targets [starEdges][taskStars]uint32
	for k := range targets {
		for i, start := range starts {
			targets[k][i] = e.arcs.Columns[start+int(t.random.Draw(e.targets[start:ends[i]]))]
		}
	}
	t.marks = t.marks[:0]
	for i, source := range sources {
		t.rows = append(t.rows, centerRow(source))
		before := len(t.rows)
		for k := range targets {
			if row := e.row(targets[k][i]); row != centerRow(source) {
				t.rows = append(t.rows, row)
			}
		}
		t.marks = append(t.marks, uint64(len(t.rows)-before))
	}
}

func (e *edgeTasks) train(t *task, table vec.Table) { e.trainStars(t, table) }
