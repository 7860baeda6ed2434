package walkers

import (
	"context"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
)

// An engine makes the waves of a corpus, a flight at a time. If the graph fits, a flight is one wave. Otherwise it is
// as many walkers as fit. One that needs a vertex outside the cache's window waits in the queue of that vertex's
// window, and the windows are shown in turn until no walker is left.
type engine struct {
	*Corpus
	wave                 Wave
	waveSize, flightSize int
	crews                []crew

	queues queues
	trail  *trail // nil if the graph fits
}

func newEngine(ctx context.Context, c *Corpus, reserved int64) (e *engine, err error) {
	g, length := c.walked, int64(c.plan.Length)
	s, err := g.share(reserved)
	if err == nil {
		err = g.makeRoom(s)
	}
	if err != nil {
		return nil, err
	}
	size := min(max(1, s.wave/(4*length+4)/waveUnit)*waveUnit, max(1, c.Len()))
	e = &engine{Corpus: c, waveSize: int(size), flightSize: int(size), crews: make([]crew, g.resources.Threads)}
	e.wave = Wave{stride: int(length), paths: make([]uint32, size*length), lengths: make([]uint32, size)}
	windows := len(g.cache.windows)
	if windows == 1 {
		for i := range e.crews {
			e.crews[i] = crew{graph: g, steps: uint32(length - 1), wave: &e.wave, paths: e.wave.paths}
		}
		if err = g.show(ctx, &g.cache.windows[0]); err == nil && s.links && g.cache.links == nil {
			err = g.cache.makeLinks(ctx, len(e.crews))
		}
		return e, err
	}
	e.crews, e.queues = e.crews[:g.workers()], queues{full: make([][]*squad, windows), spare: &g.cache.spare}
	for i := range e.crews {
		e.crews[i] = crew{graph: g, steps: uint32(length - 1), queues: &e.queues, open: make([]*squad, windows)}
	}
	walkers := min((s.walkers/squadBytes-int64(windows*len(e.crews)))*squadSize, g.trailBytes()/footprintBytes/length)
	waves := int(max(1, min(walkers, c.Len()+size-1)/size))
	e.flightSize = waves * e.waveSize
	e.trail, err = newTrail(g, waves, len(e.wave.paths), len(e.crews), s.trail)
	return e, err
}

func (e *engine) close() error {
	if e.trail == nil {
		return nil
	}
	return e.trail.file.close()
}

// fly makes count walks, from the given position in the corpus on, and passes them to visit.
func (e *engine) fly(ctx context.Context, first int64, count int, visit func(*Wave) error) error {
	if e.trail != nil {
		if err := e.tour(ctx, first, count); err != nil {
			return err
		}
	}
	for done := 0; done < count; done += e.waveSize {
		w := &e.wave
		w.First, w.lengths = first+int64(done), w.lengths[:min(e.waveSize, count-done)]
		for i := range w.lengths {
			w.lengths[i] = uint32(w.stride)
		}
		var err error
		if e.trail != nil {
			err = e.trail.retrace(ctx, done/e.waveSize, w)
		} else {
			err = e.launch(ctx, first, count)
		}
		if err == nil && e.walked != e.graph && e.walked.split() {
			err = e.join(ctx)
		}
		if err == nil {
			err = visit(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// launch starts the walkers of a flight, and moves them as far as one window allows.
func (e *engine) launch(ctx context.Context, first int64, count int) error {
	g, stride := e.walked, uint32(e.wave.stride)
	if g.cache.shown == nil {
		if err := g.show(ctx, &g.cache.windows[0]); err != nil {
			return err
		}
	}
	streams := random.New(e.plan.Seed, walkStream)
	return parallel.Ranges(ctx, len(e.crews), count, crewSize, func(worker, from, to int) error {
		c := &e.crews[worker]
		c.walkers = c.room[:to-from]
		for i := range c.walkers {
			at := uint32(from+i) * stride
			c.walkers[i].waiter = waiter{random: streams.Branch(uint64(first) + uint64(from+i)), back: noVertex, next: noVertex, at: at, last: at + stride - 1}
		}
		e.place(c.walkers, first+int64(from))
		for i := range c.walkers {
			c.record(&c.walkers[i])
		}
		return e.move(worker)
	})
}

func (e *engine) move(worker int) error {
	c := &e.crews[worker]
	if err := e.plan.Rule.move(c); err != nil || e.trail == nil {
		return err
	}
	prints := c.prints
	c.prints = prints[:0]
	return e.trail.add(worker, prints)
}

// tour takes a flight through the windows, and leaves its steps in the trail.
func (e *engine) tour(ctx context.Context, first int64, count int) error {
	if err := e.launch(ctx, first, count); err != nil {
		return err
	}
	for {
		number, squads, walkers := e.queues.takeFullest(e.crews)
		if walkers == 0 {
			return e.trail.finish()
		}
		if err := e.showTo(ctx, &e.walked.cache.windows[number], squads, walkers); err != nil {
			return err
		}
		err := parallel.For(ctx, len(e.crews), len(squads), func(worker, i int) error {
			e.crews[worker].recruit(squads[i])
			return e.move(worker)
		})
		if err != nil {
			return err
		}
	}
}

// showTo shows a window to the squads that wait for it. The last few walkers of a flight get only what they need.
func (e *engine) showTo(ctx context.Context, w *window, squads []*squad, walkers int) error {
	const arcsPerRead = 2048 // that are copied in the time of one system call
	if !w.spilt || walkers*arcsPerRead > w.arcs {
		return e.walked.show(ctx, w)
	}
	needed := make([]uint32, 0, walkers)
	for _, s := range squads {
		for i := range s.count {
			needed = append(needed, s.waiters[i].needs())
		}
	}
	return e.walked.showOnly(w, needed)
}

// join turns the wave's vertices from those of a split graph into those of its base.
func (e *engine) join(ctx context.Context) error {
	owners := e.walked.lanes.owners
	return parallel.Ranges(ctx, len(e.crews), e.wave.Len(), crewSize, func(_, from, to int) error {
		for i := from; i < to; i++ {
			walk := e.wave.Walk(i)
			for at, vertex := range walk {
				walk[at] = owners[vertex]
			}
		}
		return nil
	})
}
