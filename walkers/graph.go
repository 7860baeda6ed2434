package walkers

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Resources says what a job may use. They change its speed, never its result.
type Resources struct {
	// Threads is how many cores to use. Zero means all but one.
	Threads int
	// MemoryBytes bounds the cached adjacency and the walks in flight. Zero means 2 GiB. About 30 bytes for each
	// vertex come on top.
	MemoryBytes int64
	// Progress, if set, is told how far each stage has come. Calls never overlap.
	Progress func(stage string, done, total int64)
}

// A Graph is a selected part of a snapshot, and is valid as long as that is. Its vertices are the selected nodes in
// order, numbered from zero. It runs one job at a time.
type Graph struct {
	snapshot  *kv.Snapshot
	selection Selection
	resources Resources

	nodes    []uint32 // by vertex
	vertices []uint32 // by node; nil if the two numberings are the same
	degrees  []uint32
	arcs     int64
	// evenWeight is the weight of every arc, or 0 if they differ.
	evenWeight float32

	readers []blockReader
	cache   cache
}

const noVertex = math.MaxUint32

// Open reads the selected graph once, to count its arcs and check its weights, and keeps it if it fits in memory.
func Open(ctx context.Context, s *kv.Snapshot, selection Selection, resources Resources) (*Graph, error) {
	selected, err := selection.nodes(s)
	if err != nil {
		return nil, err
	}
	resources.Threads, resources.MemoryBytes = parallel.Threads(resources.Threads), cmp.Or(resources.MemoryBytes, 2<<30)
	g := &Graph{snapshot: s, selection: selection, resources: resources, nodes: selected.ToArray()}
	if len(g.nodes) > 0 && int(selected.Maximum()) >= len(g.nodes) {
		g.vertices = make([]uint32, selected.Maximum()+1)
		for node := range g.vertices {
			g.vertices[node] = noVertex
		}
		for vertex, node := range g.nodes {
			g.vertices[node] = uint32(vertex)
		}
	}
	g.degrees, g.readers = make([]uint32, len(g.nodes)), make([]blockReader, resources.Threads)
	for i := range g.readers {
		g.readers[i].graph = g
	}
	blocks, err := g.survey(ctx)
	if err != nil {
		return nil, err
	}
	return g, g.startCache(ctx, blocks)
}

// survey fills in the degrees and the weights' range, and returns as many blocks as are worth keeping for the cache.
func (g *Graph) survey(ctx context.Context) ([]*block, error) {
	blocks := make([]*block, (g.Len()+blockVertices-1)/blockVertices)
	meter := progress.Start(g.resources.Progress, "reading the graph", g.Len())
	var mu sync.Mutex
	lightest, heaviest, sawProperty := float32(math.MaxFloat32), float32(0), false
	err := parallel.Ranges(ctx, g.resources.Threads, g.Len(), blockVertices, func(worker, from, to int) error {
		b, err := g.readers[worker].read(uint32(from), uint32(to))
		if err != nil {
			return err
		}
		copy(g.degrees[from:], b.degrees)
		meter.Add(to - from)
		kept := b.compact()
		mu.Lock()
		defer mu.Unlock()
		lightest, heaviest = min(lightest, b.lightest), max(heaviest, b.heaviest)
		sawProperty = sawProperty || g.readers[worker].sawProperty
		if g.arcs += int64(len(b.targets)); g.arcs*plainArcBytes <= g.resources.MemoryBytes/4 {
			blocks[from/blockVertices] = kept
		}
		return nil
	})
	if err == nil && g.arcs > 0 && g.selection.readsProperty() && !sawProperty {
		return nil, refusal.Errorf("no selected edge has the property %q", g.selection.Weight)
	}
	if lightest >= heaviest {
		g.evenWeight = lightest
	}
	return blocks, err
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.nodes) }

// Arcs returns the sum of the degrees.
func (g *Graph) Arcs() int64 { return g.arcs }

// Degree returns the number of distinct neighbours that a vertex leads to.
func (g *Graph) Degree(vertex uint32) int { return int(g.degrees[vertex]) }

// Node returns the node number of a vertex.
func (g *Graph) Node(vertex uint32) uint32 { return g.nodes[vertex] }

// Vertex returns the vertex of a node number, if the node is selected.
func (g *Graph) Vertex(node uint32) (vertex uint32, selected bool) {
	if int(node) < len(g.vertices) {
		return g.vertices[node], g.vertices[node] != noVertex
	}
	return node, g.vertices == nil && int(node) < len(g.nodes)
}

// A Neighborhood is the distinct neighbours of a vertex, in ascending order. It must not be modified.
type Neighborhood struct {
	Vertices []uint32
	weights  []float32
	even     float32
}

// Weight returns the summed weight of the edges to Vertices[i].
func (n Neighborhood) Weight(i int) float32 {
	if n.weights == nil {
		return n.even
	}
	return n.weights[i]
}

// Scan passes every vertex and its neighbourhood to visit, from several goroutines at once. visit must not keep the
// neighbourhood. worker is below the number of threads, and lets it reuse buffers.
func (g *Graph) Scan(ctx context.Context, visit func(worker int, vertex uint32, neighbors Neighborhood)) error {
	const taskVertices = 256
	for number, w := range g.cache.windows {
		if err := g.show(ctx, number, nil); err != nil {
			return err
		}
		err := parallel.Ranges(ctx, g.resources.Threads, int(w.end-w.first), taskVertices, func(worker, from, to int) error {
			for vertex := w.first + uint32(from); vertex < w.first+uint32(to); vertex++ {
				visit(worker, vertex, g.cached(vertex))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
