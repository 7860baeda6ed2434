package walkers

import (
	"math"
	"runtime"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Memory says how many bytes a [Graph] takes.
type Memory struct {
	// Fixed is what it holds even after [Graph.Release].
	Fixed int64
	// Least is the smallest [Resources.MemoryBytes] with which it can be walked, and Wanted the smallest with which
	// all of it stays in memory. Both include Fixed.
	Least, Wanted int64
	// Scratch is the most disk that walks take with less than Wanted.
	Scratch int64
}

const (
	// smallBudget is the budget below which one is only approached, and never a reason to refuse.
	smallBudget = 16 << 20
	// waveBytes keeps a wave in the processor's cache.
	waveBytes = 4 << 20
	// maxWindowArcs is what a span can address.
	maxWindowArcs = math.MaxUint32
)

// Memory returns what the graph takes and would like, for walks along its edges. Walks by metapath, type or time read
// a second graph, which shares the budget.
func (g *Graph) Memory() Memory {
	whole := g.cacheBytes(g.Len(), int(g.arcs))
	m := Memory{Fixed: g.fixedBytes(), Scratch: whole + g.trailBytes()}
	m.Wanted = m.Fixed + g.startsBytes() + whole + min(waveBytes, whole)
	m.Least = min(m.Wanted, m.Fixed+g.startsBytes()+max(2*g.largestPiece(), whole/256))
	return m
}

// Limit changes [Resources.MemoryBytes].
func (g *Graph) Limit(bytes int64) {
	shrinks := bytes < g.resources.MemoryBytes
	if g.resources.MemoryBytes = bytes; shrinks && bytes < g.Memory().Wanted+g.keptBytes()+linkBytes*int64(len(g.cache.links)) {
		g.releaseOwn()
	}
	if g.derived != nil {
		g.derived.Limit(bytes - g.fixedBytes() + g.derived.fixedBytes())
	}
}

// Release lets go of all memory but [Memory.Fixed]. What is needed again is then read again. It must not be called
// during a stream or a scan.
func (g *Graph) Release() {
	if g.releaseOwn(); g.derived != nil {
		g.derived.Release()
	}
}

func (g *Graph) releaseOwn() {
	g.cache = cache{}
	for i := range g.pieces {
		g.pieces[i].kept = nil
	}
}

func (g *Graph) keptBytes() (bytes int64) {
	for _, p := range g.pieces {
		if p.kept != nil {
			bytes += p.kept.bytes()
		}
	}
	return bytes
}

func (g *Graph) fixedBytes() int64 {
	const pieceBytes = 160
	bytes := 4*int64(len(g.degrees)) + pieceBytes*int64(len(g.pieces))
	if g.lanes != nil {
		bytes += g.lanes.bytes()
	}
	if g.base == nil {
		bytes += 4 * int64(len(g.members.nodes)+len(g.members.byNode))
	}
	if g.derived != nil {
		bytes += g.derived.fixedBytes()
	}
	return bytes
}

// startsBytes is what a corpus holds.
func (g *Graph) startsBytes() int64 {
	if g.clock != "" {
		return 12 * int64(g.Len())
	}
	return 4 * int64(g.Len())
}

// cacheBytes is what the cache needs for a window.
func (g *Graph) cacheBytes(vertices, arcs int) int64 {
	vertexBytes, arcBytes := int64(8), int64(4)
	if g.clock != "" {
		arcBytes += 8
	}
	if g.evenWeight == 0 {
		vertexBytes, arcBytes = vertexBytes+4, arcBytes+12
	}
	return vertexBytes*int64(vertices) + arcBytes*int64(arcs)
}

// largestPiece is what the cache needs for the piece that needs most.
func (g *Graph) largestPiece() (bytes int64) {
	for _, p := range g.pieces {
		bytes = max(bytes, g.cacheBytes(p.vertices.len(), p.arcs))
	}
	return bytes
}

// room is what the budget leaves for pieces, the cache and walkers.
func (g *Graph) room() int64 { return max(0, g.resources.MemoryBytes-g.fixedBytes()-g.startsBytes()) }

// workers is how many goroutines the room has buffers for.
func (g *Graph) workers() int { return int(min(int64(g.resources.Threads), max(2, g.room()>>21))) }

// pieceLimit is how many edges in each direction a piece may have.
func (g *Graph) pieceLimit() int {
	const readerBytes = 96 // for an edge in each direction, with the slack of growing slices
	return int(min(max(g.room()/4/readerBytes/int64(g.workers()), 256), 1<<16))
}

// keepingShare is the room for pieces that wait in memory for the cache. Those of a graph that surely will not fit
// go straight to disk.
func (g *Graph) keepingShare() int64 {
	var arcs int64
	stats := g.snapshot.Stats()
	for typ, edges := range stats.Types {
		if g.selection.hasType(typ) {
			arcs += edges
		}
	}
	if g.selection.Direction == kv.Both {
		arcs *= 2
	}
	if len(g.selection.Labels) == 0 && 4*arcs > g.room()/2 {
		return 0
	}
	return g.room() / 4
}

// trailBytes bounds the file of a flight's steps.
func (g *Graph) trailBytes() int64 {
	return min(max(4*g.cacheBytes(g.Len(), int(g.arcs)), 64<<20), footprintBytes<<31)
}

// makeRoom readies the cache for a stream, at the cost of the related graph and, if need be, of the kept pieces.
func (g *Graph) makeRoom(s shares) error {
	for _, other := range []*Graph{g.base, g.derived} {
		if other != nil {
			other.releaseOwn()
		}
	}
	if g.cache.windows != nil && g.cache.windowBytes == s.window {
		return nil
	}
	g.cache = cache{}
	if kept := g.keptBytes(); g.Memory().Wanted+kept > g.resources.MemoryBytes {
		if err := g.spillKept(); err != nil {
			return err
		}
		if g.resources.MemoryBytes > smallBudget {
			runtime.GC() // What reading left behind would otherwise lie beside the cache.
		}
	}
	g.startCache(s.window)
	return nil
}

// shares is how a stream divides the room.
type shares struct {
	window, wave int64
	links        bool // There is room for them.
	// The rest is zero if the graph fits.
	trail, walkers int64
}

// share divides the room, less what the stream's reader has reserved. With several windows most of it goes to the
// walkers: a pass over the graph moves each about two steps, however large the windows are.
func (g *Graph) share(reserved int64) (shares, error) {
	m, room := g.Memory(), max(0, g.room()-reserved)
	if spare := g.resources.MemoryBytes - reserved - m.Wanted; spare >= 0 && g.arcs <= maxWindowArcs {
		return shares{window: math.MaxInt64, wave: min(waveBytes, spare+g.cacheBytes(g.Len(), int(g.arcs))), links: g.clock != "" && spare >= linkBytes*g.arcs}, nil
	}
	if need := m.Least + reserved; need > max(g.resources.MemoryBytes, smallBudget) {
		return shares{}, refusal.Errorf("walking this graph needs %d MiB of memory, and has %d MiB", need>>20+1, g.resources.MemoryBytes>>20)
	}
	s := shares{window: room / 6, wave: min(waveBytes, room/12), trail: min(room/12, 32<<20)}
	s.walkers = max(0, room*15/16-max(s.window, g.largestPiece())-s.wave-s.trail)
	return s, nil
}
