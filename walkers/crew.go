package walkers

import (
	"github.com/cairn/cairn/internal/random"
)

// One walk at a time would wait for memory twice at every step. So a goroutine moves a crew of walkers together, in
// short loops whose turns do not depend on each other, and the processor overlaps their waits.
const crewSize = 128

// A waiter is a walk under way, in the form in which millions wait for their window.
type waiter struct {
	random random.Stream
	here   uint32
	back   uint32 // where it came from, or noVertex
	next   uint32 // where it may go; noVertex between tries
	tries  uint32 // rejected since the last step
	at     uint32 // the place of here among the steps of its flight
	last   uint32 // the place at which the walk is complete
}

// needs returns the vertex whose neighbours the walker must see to go on.
func (w *waiter) needs() uint32 {
	if w.next != noVertex {
		return w.back
	}
	return w.here
}

// A walker is a walk in a crew.
type walker struct {
	waiter
	span span   // of here, once located
	slot uint32 // the place in the cache that was drawn for next
	coin uint32 // for the alias table
}

// A crew is the walkers that one goroutine moves together.
type crew struct {
	graph   *Graph
	walkers []walker
	room    [crewSize]walker
	steps   uint32 // of a complete walk

	// Steps go straight into the wave if the graph fits, and otherwise into prints, on their way to the trail.
	wave   *Wave
	paths  []uint32
	prints []footprint
	queues *queues
	open   []*squad // by window, the squad that it is filling
}

// record notes that a walker is here.
func (c *crew) record(w *walker) {
	if c.paths != nil {
		c.paths[w.at] = w.here
	} else {
		c.prints = append(c.prints, footprint{w.at, w.here})
	}
}

// moved reports whether a walker has taken a step.
func (c *crew) moved(w *walker) bool { return w.at+c.steps != w.last }

// dismiss takes the i-th walker off the crew, and puts the last one in its place.
func (c *crew) dismiss(i int) {
	last := len(c.walkers) - 1
	c.walkers[i], c.walkers = c.walkers[last], c.walkers[:last]
}

// end dismisses a walker that is at a dead end.
func (c *crew) end(i int) {
	if at := c.walkers[i].at; c.paths != nil {
		c.wave.endAt(at)
	} else {
		c.prints = append(c.prints, footprint{at, noVertex})
	}
	c.dismiss(i)
}

// halt dismisses a walker that finds no neighbours in the cache: it is at a dead end, or it must wait. It asks for
// degrees only within the window, where they are at hand.
func (c *crew) halt(i int) {
	w, cache := &c.walkers[i], &c.graph.cache
	vertex := w.needs()
	if vertex-cache.first < uint32(len(cache.spans)-1) && c.graph.degrees[vertex] == 0 {
		c.end(i)
		return
	}
	c.wait(&w.waiter, cache.windowOf(vertex))
	c.dismiss(i)
}

// locate finds each walker's neighbours, and halts those that have none in the cache.
func (c *crew) locate() {
	spans, first, walkers := c.graph.cache.spans, c.graph.cache.first, c.walkers
	outside := uint32(len(spans) - 1)
	for i := range walkers {
		walkers[i].span = spans[min(walkers[i].here-first, outside)]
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

// advance takes each walker to its next vertex.
func (c *crew) advance() {
	walkers := c.walkers
	for i := len(walkers) - 1; i >= 0; i-- {
		w := &walkers[i]
		w.here, w.at = w.next, w.at+1
		if c.record(w); w.at == w.last {
			c.dismiss(i)
		}
	}
}
