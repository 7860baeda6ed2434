package embedder

import (
	"context"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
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
	a, err := j.adjacency(ctx)
	if err != nil {
		return nil, err
	}
	firstDim := map[Order]int{FirstOrder: l.Dim, BothOrders: l.Dim / 2}[l.Order]
	joined, edges := modelOf(linalg.NewDense(a.Rows(), l.Dim), onAnArc(a)), newEdgeTasks(a, l.Negatives)
	edges.seed, edges.rate = j.seed, l.Rate
	edges.total = max(1, int64(a.Rows())*int64(l.Samples)/(taskStars*starEdges))
	for _, half := range []struct {
		stage     string
		from, dim int
		row       func(uint32) uint32
	}{{"training the first order", 0, firstDim, centerRow}, {"training the second order", firstDim, l.Dim - firstDim, contextRow}} {
		if half.dim == 0 {
			continue
		}
		edges.row = half.row
		m, err := edges.learn(ctx, j, half.stage, half.dim)
		if err != nil {
			return nil, err
		}
		for vertex := range uint32(a.Rows()) {
			row := m.row(vertex)
			if j.graph.Degree(vertex) == 0 && half.row(vertex) != centerRow(vertex) {
				row = m.spare().row(vertex) // Where edges only end, only the context has learned.
			}
			if length := float64(linalg.Normalize(row)); !(length*length < maxSquaredLength) {
				return nil, ErrDiverged
			}
			copy(joined.row(vertex)[half.from:], row)
		}
	}
	return joined, joined.smooth(ctx, j.graph, float32(*l.Smoothing))
}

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

func (e *edgeTasks) learn(ctx context.Context, j *job, stage string, dim int) (*model, error) {
	const reportTasks = 16 * batchTasks
	tr, m, err := newTraining(ctx, j, dim, e.pool+taskStars*(1+starEdges))
	meter := progress.Start(j.progress, stage, e.total)
	for e.first = 0; e.first < e.total && err == nil; e.first += reportTasks {
		count := int(min(reportTasks, e.total-e.first))
		err = tr.run(ctx, e, count)
		meter.Add(count)
	}
	return m, err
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

func (e *edgeTasks) train(t *task, table vec.Table) {
	const starRows = 1 + starEdges
	steps, stars := e.start(t, table)
	prefetch(table, stars, 0, lookahead*starRows)
	for _, targets := range t.marks {
		prefetch(table, stars, lookahead*starRows, starRows)
		steps.step(stars[0], stars[1:1+targets], nil)
		stars = stars[1+targets:]
	}
}
