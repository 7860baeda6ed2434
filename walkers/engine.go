package walkers

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
)

// One walk at a time would wait for memory twice at every step. So a goroutine moves a crew of walkers together, in
// short loops whose turns do not depend on each other, and the processor overlaps their waits.
const crewSize = 128

// A walker is a walk under way.
type walker struct {
	random random.Stream
	span   span // of here, once located
	here   uint32
	back   uint32 // where it came from, or noVertex
	next   uint32 // where it may go; noVertex between tries
	slot   uint32 // the place in the cache that was drawn for next
	coin   uint32 // for the alias table
	tries  uint32 // rejected since the last step
	at     uint32 // the place of here in the wave's paths
	last   uint32 // the place at which the walk is complete
}

// needs returns the vertex whose neighbours the walker must see to go on.
func (w *walker) needs() uint32 {
	if w.next != noVertex {
		return w.back
	}
	return w.here
}

// An engine makes the waves of a corpus. A walker that needs a vertex outside the cache's window waits in the queue
// of that vertex's window, and the windows are shown in turn until no walker is left.
type engine struct {
	*Corpus
	wave     Wave
	waveSize int
	crews    []crew
	queues   [][]walker
}

func newEngine(c *Corpus) *engine {
	g := c.graph
	size := int64(1<<20) / int64(c.plan.Length)
	if len(g.cache.windows) > 1 { // Showing a window is dear, so as many walkers as fit should share it.
		const walkerBytes = 48
		size = min(g.resources.MemoryBytes/2/int64(4*c.plan.Length+3*walkerBytes), 1<<31/int64(c.plan.Length))
	}
	size = min(max(1, size/WaveUnit)*WaveUnit, c.Len())
	e := &engine{Corpus: c, waveSize: int(size), crews: make([]crew, g.resources.Threads), queues: make([][]walker, len(g.cache.windows))}
	e.wave = Wave{stride: c.plan.Length, paths: make([]uint32, int(size)*c.plan.Length), lengths: make([]uint32, size)}
	for i := range e.crews {
		e.crews[i] = crew{graph: g, wave: &e.wave}
	}
	return e
}

// walk fills e.wave with count walks, from the given position in the corpus on.
func (e *engine) walk(ctx context.Context, first int64, count int) error {
	e.wave.First, e.wave.lengths = first, e.wave.lengths[:count]
	if err := e.graph.show(ctx, max(0, e.graph.cache.shown), nil); err != nil {
		return err
	}
	err := e.run(ctx, count, e.start)
	for err == nil && slices.ContainsFunc(e.queues, func(queue []walker) bool { return len(queue) > 0 }) {
		fullest := 0
		for number, queue := range e.queues {
			if len(queue) > len(e.queues[fullest]) {
				fullest = number
			}
		}
		queue := e.queues[fullest]
		e.queues[fullest] = nil
		if err = e.graph.show(ctx, fullest, nil); err == nil {
			err = e.run(ctx, len(queue), func(i int) walker { return queue[i] })
		}
	}
	return err
}

func (e *engine) start(i int) walker {
	position, at := e.wave.First+int64(i), uint32(i*e.wave.stride)
	here := e.starts[position%int64(len(e.starts))]
	e.wave.paths[at], e.wave.lengths[i] = here, uint32(e.wave.stride)
	return walker{
		random: random.New(e.plan.Seed, walkStream, uint64(position)),
		here:   here, back: noVertex, next: noVertex, at: at, last: at + uint32(e.wave.stride) - 1,
	}
}

// run moves count walkers as far as the window allows.
func (e *engine) run(ctx context.Context, count int, recruit func(int) walker) error {
	err := parallel.Ranges(ctx, len(e.crews), count, crewSize, func(worker, from, to int) error {
		c := &e.crews[worker]
		c.walkers = c.room[:0]
		for i := from; i < to; i++ {
			c.walkers = append(c.walkers, recruit(i))
		}
		return e.plan.Rule.move(c)
	})
	for i := range e.crews {
		for _, w := range e.crews[i].waiting {
			number := e.graph.cache.windowOf(w.needs())
			e.queues[number] = append(e.queues[number], w)
		}
		e.crews[i].waiting = e.crews[i].waiting[:0]
	}
	return err
}

// A crew is the walkers that one goroutine moves together.
type crew struct {
	graph   *Graph
	wave    *Wave
	walkers []walker
	waiting []walker
	room    [crewSize]walker
}

// dismiss takes the i-th walker off the crew, and puts the last one in its place.
func (c *crew) dismiss(i int) {
	last := len(c.walkers) - 1
	c.walkers[i], c.walkers = c.walkers[last], c.walkers[:last]
}

// halt dismisses a walker that finds no neighbours in the cache: it is at a dead end, or it must wait.
func (c *crew) halt(i int) {
	if w := &c.walkers[i]; c.graph.degrees[w.needs()] > 0 {
		c.waiting = append(c.waiting, *w)
	} else {
		stride := uint32(c.wave.stride)
		c.wave.lengths[w.at/stride] = w.at%stride + 1
	}
	c.dismiss(i)
}

// locate finds each walker's neighbours, and halts those that have none in the cache.
func (c *crew) locate() {
	spans, walkers := c.graph.cache.spans, c.walkers
	for i := range walkers {
		walkers[i].span = spans[walkers[i].here]
	}
	for i := len(walkers) - 1; i >= 0; i-- {
		if _, degree := spanOf(walkers[i].span); degree == 0 {
			walkers[i].next = noVertex
			c.halt(i)
		}
	}
}

// propose draws for each walker a next vertex by weight.
func (c *crew) propose() {
	c.locate()
	targets, aliases, walkers := c.graph.cache.targets, c.graph.cache.aliases, c.walkers
	for i := range walkers {
		w := &walkers[i]
		start, degree := spanOf(w.span)
		offset, coin := w.random.Below(degree)
		w.slot, w.coin = start+offset, coin
	}
	if aliases == nil {
		for i := range walkers {
			walkers[i].next = targets[walkers[i].slot]
		}
		return
	}
	for i := range walkers {
		w := &walkers[i]
		w.next = aliases[w.slot].Choose(targets[w.slot], w.coin)
	}
}
