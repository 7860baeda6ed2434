package walkers

import (
	"context"
	"math"
	"sort"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
)

// The cache shows one window of the graph at a time: as many consecutive blocks as fit, laid end to end in flat
// arrays. A graph that fits is a single window, which is read once.
type cache struct {
	windows []window
	shown   int

	spans   []span // by vertex; empty for those outside the window
	targets []uint32
	// The rest is nil if all weights are equal.
	weights   []float32
	aliases   []random.Alias // Other is a vertex
	strengths []float32      // by vertex, the sum of its weights
}

type window struct{ first, end uint32 }

// A span is where a vertex's neighbours lie in the flat arrays: their start in the high half, their count in the low.
type span = uint64

func spanOf(s span) (start, count uint32) { return uint32(s >> 32), uint32(s) }

const (
	plainArcBytes    = 4
	weightedArcBytes = 16
)

func (g *Graph) startCache(ctx context.Context, surveyed []*block) error {
	arcBytes := int64(plainArcBytes)
	if g.evenWeight == 0 {
		arcBytes = weightedArcBytes
	}
	room := min(g.resources.MemoryBytes*3/4/arcBytes, math.MaxUint32)
	if g.arcs > room {
		room = min(room, g.resources.MemoryBytes/2/arcBytes) // The other half is for the walks that wait.
	}
	c := &g.cache
	c.windows, c.shown = []window{{}}, -1
	var filled, largest int64
	for first := 0; first < g.Len(); first += blockVertices {
		end, arcs := min(first+blockVertices, g.Len()), int64(0)
		for _, degree := range g.degrees[first:end] {
			arcs += int64(degree)
		}
		if filled > 0 && filled+arcs > room {
			c.windows, filled = append(c.windows, window{first: uint32(first)}), 0
		}
		filled += arcs
		c.windows[len(c.windows)-1].end, largest = uint32(end), max(largest, filled)
	}
	c.spans, c.targets = memory.Huge(make([]span, g.Len())), memory.Huge(make([]uint32, largest))
	if g.evenWeight == 0 {
		c.weights, c.aliases, c.strengths = make([]float32, largest), make([]random.Alias, largest), make([]float32, g.Len())
	}
	return g.show(ctx, 0, surveyed)
}

// show brings a window into the cache. Blocks that surveyed lacks are read from the snapshot.
func (g *Graph) show(ctx context.Context, number int, surveyed []*block) error {
	c := &g.cache
	if c.shown == number {
		return nil
	}
	clear(c.spans)
	w, start := c.windows[number], uint64(0)
	for vertex := w.first; vertex < w.end; vertex++ {
		c.spans[vertex] = start<<32 | uint64(g.degrees[vertex])
		start += uint64(g.degrees[vertex])
	}
	c.shown = -1
	err := parallel.Ranges(ctx, g.resources.Threads, int(w.end-w.first), blockVertices, func(worker, from, to int) (err error) {
		first, end := w.first+uint32(from), w.first+uint32(to)
		var b *block
		if surveyed != nil {
			b = surveyed[first/blockVertices]
		}
		if b == nil {
			if b, err = g.readers[worker].read(first, end); err != nil {
				return err
			}
		}
		c.place(b, first, end)
		return nil
	})
	if err == nil {
		c.shown = number
	}
	return err
}

func (c *cache) place(b *block, first, end uint32) {
	start, _ := spanOf(c.spans[first])
	if copy(c.targets[start:], b.targets); c.weights == nil {
		return
	}
	weights := c.weights[start:][:len(b.targets)]
	for i := copy(weights, b.weights); i < len(weights); i++ {
		weights[i] = b.lightest
	}
	var builder random.AliasBuilder
	for vertex := first; vertex < end; vertex++ {
		start, count := spanOf(c.spans[vertex])
		cells, strength := c.aliases[start:start+count], 0.0
		builder.Build(cells, c.weights[start:start+count])
		for i := range cells {
			cells[i].Other = c.targets[start+cells[i].Other]
			strength += float64(c.weights[int(start)+i])
		}
		c.strengths[vertex] = float32(strength)
	}
}

func (c *cache) windowOf(vertex uint32) int {
	return sort.Search(len(c.windows), func(i int) bool { return vertex < c.windows[i].end })
}

// cached is for vertices in the window that is shown.
func (g *Graph) cached(vertex uint32) Neighborhood {
	start, count := spanOf(g.cache.spans[vertex])
	neighbors := Neighborhood{Vertices: g.cache.targets[start : start+count], even: g.evenWeight}
	if g.cache.weights != nil {
		neighbors.weights = g.cache.weights[start : start+count]
	}
	return neighbors
}

// neighbors is for any vertex, and slow for those outside the window.
func (g *Graph) neighbors(vertex uint32) (Neighborhood, error) {
	if _, count := spanOf(g.cache.spans[vertex]); count == g.degrees[vertex] {
		return g.cached(vertex), nil
	}
	reader := blockReader{graph: g}
	b, err := reader.read(vertex, vertex+1)
	if err != nil {
		return Neighborhood{}, err
	}
	return Neighborhood{Vertices: b.targets, weights: b.weights}, nil
}
