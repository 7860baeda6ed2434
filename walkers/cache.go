package walkers

import (
	"context"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
)

// The cache shows walkers one window of the graph at a time: consecutive pieces, laid end to end in flat arrays. A
// graph that fits is a single window, which is read once.
type cache struct {
	windowBytes int64 // that it was cut for
	windows     []window
	guide       []uint32 // by vertex/guideStep, the first window that may have it

	shown *window // nil unless all of one is there
	first uint32  // the vertex of spans[0]
	spans []span  // and after them an empty one, which stands for every vertex outside the window
	block
	tables
	links []link // only for a timed graph that has room to spare
	spare spareSquads
}

type window struct {
	pieces   []piece
	vertices interval
	arcs     int
	spilt    bool // The scratch file has all of it, so it can be shown in part.
}

const (
	guideStep = 256
	// smallPieceArcs are decoded as fast as a file is made.
	smallPieceArcs = 4096
)

// A span is where a vertex's arcs lie in the flat arrays: their start in the high half, their count in the low.
type span = uint64

func spanOf(s span) (start, count uint32) { return uint32(s >> 32), uint32(s) }

func (c *cache) span(vertex uint32) span { return c.spans[min(vertex-c.first, uint32(len(c.spans)-1))] }

func (c *cache) holdsAll() bool { return len(c.windows) == 1 && c.shown != nil }

// startCache cuts the graph into windows of about the given bytes, and makes room for the largest.
func (g *Graph) startCache(windowBytes int64) {
	c := &g.cache
	*c = cache{windowBytes: windowBytes, windows: []window{{}}}
	var mostArcs, mostVertices int
	for i, p := range g.pieces {
		w := &c.windows[len(c.windows)-1]
		if len(w.pieces) > 0 && (g.cacheBytes(w.vertices.len()+p.vertices.len(), w.arcs+p.arcs) > windowBytes || int64(w.arcs+p.arcs) > maxWindowArcs) {
			c.windows = append(c.windows, window{vertices: p.vertices})
			w = &c.windows[len(c.windows)-1]
		}
		w.pieces, w.vertices.end, w.arcs = g.pieces[i-len(w.pieces):i+1], p.vertices.end, w.arcs+p.arcs
		mostArcs, mostVertices = max(mostArcs, w.arcs), max(mostVertices, w.vertices.len())
	}
	for number, w := range c.windows {
		for len(c.guide)*guideStep < int(w.vertices.end) {
			c.guide = append(c.guide, uint32(number))
		}
	}
	c.spans, c.targets = memory.Huge(make([]span, mostVertices+1)), memory.Huge(make([]uint32, mostArcs))
	if g.clock != "" {
		c.times = memory.Huge(make([]float64, mostArcs))
	}
	if g.evenWeight != 0 {
		return
	}
	if c.weights = make([]float32, mostArcs); g.clock != "" {
		c.tails = memory.Huge(make([]float64, mostArcs))
	} else {
		c.aliases, c.strengths = make([]random.Alias, mostArcs), make([]float32, mostVertices)
		memory.Huge(bytesOf(c.aliases))
	}
}

func (c *cache) windowOf(vertex uint32) uint32 {
	number := c.guide[vertex/guideStep]
	for vertex >= c.windows[number].vertices.end {
		number++
	}
	return number
}

// show brings a window into the cache. One of several is also spilled, with its tables, when it is first shown.
func (g *Graph) show(ctx context.Context, w *window) error {
	c := &g.cache
	if c.shown == w {
		return nil
	}
	starts := g.aim(w)
	readers := make([]reader, g.workers())
	err := parallel.For(ctx, len(readers), len(w.pieces), func(worker, i int) (err error) {
		p := &w.pieces[i]
		degrees, offset := g.degrees[p.vertices.first:p.vertices.end], int(p.vertices.first-c.first)
		laySpans(c.spans[offset:], degrees, starts[i], noVertex)
		arcs, draws := c.block.slice(starts[i], p.arcs), c.tables.slice(offset, len(degrees), starts[i], p.arcs)
		if err := g.load(arcs, p, 0, &readers[worker]); err != nil {
			return err
		}
		if p.spilt == nil && len(c.windows) > 1 {
			err = g.spill(p, arcs)
		} else if p.spilt == nil && p.kept == nil && p.arcs > smallPieceArcs {
			_ = g.spill(p, arcs) // It has been released once, and may be again. Without a file it is only slower.
		}
		p.kept = nil
		if g.evenWeight != 0 || err != nil {
			return err
		}
		if p.tabled != nil {
			return g.scratch.fetch(draws.columns(), p.tabled, 0, 0, 0)
		}
		if draws.build(arcs, degrees); len(c.windows) > 1 {
			p.tabled, err = g.scratch.store(draws.columns())
		}
		return err
	})
	if err == nil {
		c.shown, w.spilt = w, len(c.windows) > 1
	}
	return err
}

// showOnly brings some vertices of a spilt window into the cache, for when few walkers wait for it.
func (g *Graph) showOnly(w *window, vertices []uint32) error {
	c, starts := &g.cache, g.aim(w)
	for i, p := range w.pieces {
		laySpans(c.spans[p.vertices.first-c.first:], g.degrees[p.vertices.first:p.vertices.end], starts[i], 0)
	}
	for _, vertex := range vertices {
		start, shown := spanOf(c.span(vertex))
		if shown == g.degrees[vertex] {
			continue
		}
		p := &g.pieces[g.pieceOf(vertex)]
		pieceStart, _ := spanOf(c.span(p.vertices.first))
		skipped, degree := int(start-pieceStart), g.Degree(vertex)
		err := g.load(c.block.slice(int(start), degree), p, skipped, nil)
		if err == nil && g.evenWeight == 0 {
			draws := c.tables.slice(int(vertex-c.first), 1, int(start), degree)
			err = g.scratch.fetch(draws.columns(), p.tabled, 8*skipped, 4*int(vertex-p.vertices.first), 8*skipped)
		}
		if err != nil {
			return err
		}
		c.spans[vertex-c.first] |= span(degree)
	}
	return nil
}

// aim turns the cache to a window, and returns where the arcs of each of its pieces will start.
func (g *Graph) aim(w *window) (starts []int) {
	c := &g.cache
	c.shown, c.first, c.spans = nil, w.vertices.first, c.spans[:w.vertices.len()+1]
	c.spans[w.vertices.len()] = 0
	starts = make([]int, len(w.pieces)+1)
	for i, p := range w.pieces {
		starts[i+1] = starts[i] + p.arcs
	}
	return starts
}

// laySpans sets the spans of consecutive vertices. A mask of zero leaves them empty, but in their places.
func laySpans(spans []span, degrees []uint32, start int, mask uint32) {
	spans = spans[:len(degrees)]
	for i, degree := range degrees {
		spans[i] = span(start)<<32 | span(degree&mask)
		start += int(degree)
	}
}

// cached is for vertices that the cache shows.
func (g *Graph) cached(vertex uint32) Neighborhood {
	start, count := spanOf(g.cache.span(vertex))
	return Neighborhood{g.cache.targets[start : start+count], part(g.cache.weights, int(start), int(count)), g.evenWeight}
}
