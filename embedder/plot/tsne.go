package plot

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// tsne is Barnes-Hut t-SNE (van der Maaten 2014).
type tsne struct {
	team       linalg.Team
	perplexity float64
	seed       uint64
	progress   progress.Func
	watch      watcher // may be nil
}

// A watcher is shown the places every few steps, with the share of the steps that is done. Its error stops the work.
type watcher func(places []point, done float64) error

func (w watcher) show(places []point, step int) error {
	const every = 25
	if w == nil || step%every != 0 {
		return nil
	}
	return w(places, float64(step)/(earlySteps+lateSteps))
}

// The early steps exaggerate attraction, so that clusters form before they spread. A start from the principal plane,
// and a rate that grows with the number of points, let few steps do.
const (
	earlySteps, lateSteps = 150, 450
	exaggeration          = 12
	theta                 = 0.7
)

// arrange moves places, which start as the vectors' principal plane, to the vectors' t-SNE map.
func (t tsne) arrange(ctx context.Context, vectors linalg.Dense, places []point) error {
	if err := t.watch.show(places, 0); err != nil {
		return err
	}
	joint, err := t.affinities(ctx, vectors)
	if err != nil {
		return err
	}
	t.shrink(places)
	forces := newForces(t.team, joint, theta)
	motions := make([][2]motion, len(places))
	meter := progress.Start(t.progress, "laying out", earlySteps+lateSteps)
	for step := 0; step < earlySteps+lateSteps && ctx.Err() == nil; step++ {
		attraction, momentum := 1.0, 0.8
		if step < earlySteps {
			attraction, momentum = exaggeration, 0.5
		}
		rate := float64(len(places)) / attraction
		for row, slope := range forces.gradient(places, attraction) {
			places[row].x += motions[row][0].next(slope.x, rate, momentum)
			places[row].y += motions[row][1].next(slope.y, rate, momentum)
		}
		meter.Add(1)
		if err := t.watch.show(places, step+1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// shrink makes the start tiny, and adds a little noise to part points that coincide or lie on a line.
func (t tsne) shrink(places []point) {
	const size, noise = 1e-4, 1e-6
	variance, r := 1e-60, random.New(t.seed, startStream)
	for _, p := range places {
		variance += p.x * p.x / float64(len(places))
	}
	scale := size / math.Sqrt(variance)
	for row, p := range places {
		places[row] = point{p.x*scale + noise*r.Float64(), p.y*scale + noise*r.Float64()}
	}
}

// A motion is the state of one coordinate. Its steps grow while the slope keeps its sign.
type motion struct{ speed, extraGain float64 }

func (m *motion) next(slope, rate, momentum float64) float64 {
	const maxSpeed = 5 // Without a limit, small maps throw points far out.
	gain := 1 + m.extraGain
	if slope*m.speed < 0 {
		gain += 0.2
	} else {
		gain = max(0.8*gain, 0.01)
	}
	m.speed, m.extraGain = max(-maxSpeed, min(maxSpeed, momentum*m.speed-rate*gain*slope)), gain-1
	return m.speed
}

// forces holds the buffers of the gradient.
type forces struct {
	team           linalg.Team
	joint          linalg.Sparse
	tree           quadtree
	slopes, pushes []point
	weights        []float64
}

func newForces(team linalg.Team, joint linalg.Sparse, theta float64) *forces {
	rows := joint.Rows()
	return &forces{team, joint, quadtree{theta: theta}, make([]point, rows), make([]point, rows), make([]float64, rows)}
}

// gradient returns a quarter of the gradient of the Kullback-Leibler divergence. It is valid until the next call.
func (f *forces) gradient(places []point, attraction float64) []point {
	f.tree.build(places)
	f.team.EachRow(len(places), func(i int) {
		b := f.tree.bodies[i]
		f.pushes[b.row], f.weights[b.row] = f.tree.repulsion(b.point)
	})
	total := 0.0
	for _, weight := range f.weights {
		total += weight
	}
	f.team.EachRow(len(places), func(row int) {
		p, pull := places[row], point{}
		columns, values := f.joint.Row(row)
		for i, column := range columns {
			dx, dy := p.x-places[column].x, p.y-places[column].y
			w := float64(values[i]) / (1 + dx*dx + dy*dy)
			pull = point{pull.x + w*dx, pull.y + w*dy}
		}
		f.slopes[row] = point{attraction*pull.x - f.pushes[row].x/total, attraction*pull.y - f.pushes[row].y/total}
	})
	return f.slopes
}
