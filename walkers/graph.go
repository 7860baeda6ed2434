package walkers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/kv"
)

// Resources says what a job may use. They change its speed, never its result.
type Resources struct {
	// Threads is how many cores to use. Zero means all but one.
	Threads int
	// MemoryBytes bounds what a graph and its walks hold. Zero means 2 GiB. A graph that needs more is walked from
	// temporary files. See [Graph.Memory].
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
	members   members
	shape

	degrees []uint32
	arcs    int64
	// evenWeight is the weight of every arc, or 0 if they differ.
	evenWeight float32

	pieces  []piece
	hubs    sync.Mutex // held while reading a vertex that is far larger than a piece should be
	scratch scratch
	cache   cache

	base, derived *Graph
}

// A shape is how a graph that is derived from another arranges the same edges.
type shape struct {
	name  string // tells shapes apart
	lanes *lanes
	clock string // the edge property by which a timed graph orders its arcs
}

const noVertex = math.MaxUint32

// Open reads the selected graph once, to count its arcs and check its weights. The caller must close it.
func Open(ctx context.Context, s *kv.Snapshot, selection Selection, resources Resources) (*Graph, error) {
	selected, err := selection.nodes(s)
	if err != nil {
		return nil, err
	}
	resources.Threads, resources.MemoryBytes = parallel.Threads(resources.Threads), cmp.Or(resources.MemoryBytes, 2<<30)
	return open(ctx, &Graph{snapshot: s, selection: selection, resources: resources, members: numberMembers(selected)})
}

func open(ctx context.Context, g *Graph) (*Graph, error) {
	g.degrees, g.scratch.snapshot = make([]uint32, g.firstVertex(g.members.count)), g.snapshot
	if err := g.survey(ctx); err != nil {
		return nil, errors.Join(err, g.close())
	}
	return g, nil
}

// derive returns the graph's edges in the named shape, which it describes and reads unless that was the last it gave.
// The two graphs take turns with the budget.
func (g *Graph) derive(ctx context.Context, name string, describe func() (shape, error)) (*Graph, error) {
	if g.derived != nil && g.derived.name == name {
		return g.derived, nil
	}
	if g.Release(); g.derived != nil {
		err := g.derived.close()
		if g.derived = nil; err != nil {
			return nil, err
		}
	}
	s, err := describe()
	if err != nil {
		return nil, err
	}
	s.name = name
	resources := g.resources
	resources.MemoryBytes -= g.fixedBytes()
	g.derived, err = open(ctx, &Graph{snapshot: g.snapshot, selection: g.selection, resources: resources, members: g.members, shape: s, base: g})
	return g.derived, err
}

// Close removes the temporary files of the graph that was opened, and of any derived from it. None of them, and nothing
// that they returned, can be used afterwards.
func (g *Graph) Close() error {
	if g.base != nil {
		return g.base.Close()
	}
	return g.close()
}

func (g *Graph) close() (err error) {
	if g.Release(); g.derived != nil {
		err = g.derived.close()
	}
	return errors.Join(err, g.scratch.close())
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.degrees) }

// Arcs returns the sum of the degrees.
func (g *Graph) Arcs() int64 { return g.arcs }

// Degree returns the number of distinct neighbours that a vertex leads to.
func (g *Graph) Degree(vertex uint32) int { return int(g.degrees[vertex]) }

// Node returns the node number of a vertex.
func (g *Graph) Node(vertex uint32) uint32 { return g.members.node(g.owner(vertex)) }

// Vertex returns the vertex of a node number, if the node is selected.
func (g *Graph) Vertex(node uint32) (vertex uint32, selected bool) {
	if vertex, selected = g.members.of(node); selected {
		vertex = g.firstVertex(vertex)
	}
	return vertex, selected
}

// split reports whether a member can have several vertices.
func (g *Graph) split() bool { return g.lanes != nil && !g.lanes.joined }

func (g *Graph) firstVertex(member uint32) uint32 {
	if g.split() {
		return g.lanes.firsts[member]
	}
	return member
}

func (g *Graph) owner(vertex uint32) (member uint32) {
	if g.split() {
		return g.lanes.owners[vertex]
	}
	return vertex
}
