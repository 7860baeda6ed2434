package embedder

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
)

// Needs is an estimate of what a training takes, in bytes.
type Needs struct {
	// Memory is the budget with which it runs at full speed, and Least the smallest with which it runs at all.
	Memory int64 `json:"memory"`
	Least  int64 `json:"least"`
	// Budget is what it has. Below Memory, it works from disk.
	Budget int64 `json:"budget"`
	// Disk is the free space that it takes under Budget, with the result.
	Disk int64 `json:"disk"`
}

// An extent is the size of a graph.
type extent struct {
	vertices, arcs int64
	hyperedges     int64 // among the vertices
}

func (j *job) extent() extent {
	return extent{int64(j.graph.Len()), j.graph.Arcs(), j.snapshot.Stats().Hyperedges}
}

// table is the bytes of a vector for each vertex.
func (g extent) table(dim int) int64 { return g.vertices * 4 * int64(vec.Stride(dim)) }

// matrix is the bytes of one copy of the adjacency matrix.
func (g extent) matrix() int64 { return 8 * (g.vertices + g.arcs) }

// training is the bytes of what [newTraining] makes, with the counts and noise of its vertices.
func (g extent) training(dim int) int64 {
	return 2*g.table(dim) + 32*g.vertices + trainerBytes(2*g.vertices, dim)
}

// A sized method can tell the most memory that it takes beside the graph.
type sized interface {
	memory(extent) int64
}

func (g extent) memoryOf(method Method) int64 {
	if own, is := method.(sized); is {
		return own.memory(g)
	}
	return 4*g.table(shapeOf(method).Dim) + 2*g.matrix()
}

// A partitioned method can train from disk; see [job.trainFromDisk].
type partitioned interface {
	// spool returns the most vertices that one pass writes to disk, or 0 if its settings rule that out.
	spool(extent) int64
}

// leastBudget is what any smaller one counts as.
const leastBudget = 32 << 20

// plan estimates what a method needs, divides the budget, and refuses a training that cannot work within it.
func (j *job) plan(method Method, indexed bool) (Needs, error) {
	g, graph, dim := j.extent(), j.graph.Memory(), shapeOf(method).Dim
	training := g.memoryOf(method)
	var building index.Needs
	if indexed {
		building = index.VectorNeeds(int(g.vertices), dim)
	}
	held := min(training, 2*g.table(dim)) // while the index is built
	needs := Needs{
		Memory: max(training+graph.Wanted, held+building.Wanted),
		Least:  max(training+graph.Least, held+building.Least),
		Budget: j.memory,
		Disk:   g.table(dim) + building.Disk + 2*g.table(dim), // the vectors, their index and a checkpoint
	}
	fits := needs.Least <= j.memory
	if own, is := method.(partitioned); is && own.spool(g) > 0 {
		beside := graph.Fixed + vertexBytes*g.vertices
		needs.Least = min(needs.Least, max(beside+partitionBytes(g, dim, maxPartitions), vertexBytes*g.vertices+max(graph.Least, building.Least)))
		if !fits && j.partitions == 0 {
			for j.partitions = 1; j.partitions < maxPartitions && beside+partitionBytes(g, dim, j.partitions) > j.memory; {
				j.partitions++
			}
		}
		if j.partitions > 0 {
			training, needs.Disk = vertexBytes*g.vertices, needs.Disk+2*g.table(dim)+4*own.spool(g)
		}
	}
	if needs.Memory > j.memory {
		needs.Disk += max(graph.Scratch, building.Scratch)
	}
	j.graph.Limit(max(j.memory-training, graph.Least))
	return needs, needs.check(method, j.snapshot)
}

// planInMemory is plan for vectors that are handed to the caller.
func (j *job) planInMemory(method Method) error {
	training, graph := j.extent().memoryOf(method), j.graph.Memory()
	j.graph.Limit(max(j.memory-training, graph.Least))
	return Needs{Least: training + graph.Least, Budget: j.memory}.check(method, j.snapshot)
}

func (n Needs) check(method Method, s *kv.Snapshot) error {
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	if n.Least > n.Budget {
		advice := fmt.Sprintf("give it more, use fewer dimensions, or choose a method that trains from disk, such as %s", DeepWalk{}.Name())
		if _, is := method.(partitioned); is {
			advice = "give it more, or use fewer dimensions"
		}
		return refusal.Errorf("%s needs a memory budget of at least %s for this graph, and has %s; %s", method.Name(), size(n.Least), size(n.Budget), advice)
	}
	if free := s.FreeDisk(); n.Disk > free {
		return fmt.Errorf("%w: %s needs about %s for this graph, and %s is free", kv.ErrDiskFull, method.Name(), size(n.Disk), size(free))
	}
	return nil
}
