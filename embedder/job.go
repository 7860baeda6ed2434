package embedder

import (
	"context"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A job is what a method has to work with.
type job struct {
	graph    *walkers.Graph
	seed     uint64
	threads  int
	progress func(stage string, done, total int64)

	snapshot  *kv.Snapshot
	selection walkers.Selection
	memory    int64
	// partitions is how many the parameters are cut into, if they are trained from disk.
	partitions int
	former     string  // the property whose space the vectors are to share, if any
	repeats    bool    // those vectors came from this very training, which will give them again
	keeper     *keeper // nil if the result is not to be stored
	files      []*kv.ScratchFile
}

func (j *job) team() linalg.Team { return linalg.Team{Threads: j.threads} }

// eachVertex calls visit for every vertex, in parallel.
func (j *job) eachVertex(ctx context.Context, visit func(vertex uint32)) error {
	return parallel.Ranges(ctx, j.threads, j.graph.Len(), 4096, func(_, from, to int) error {
		for vertex := from; vertex < to; vertex++ {
			visit(uint32(vertex))
		}
		return nil
	})
}

// The purposes for which random streams are drawn from a job's seed. Walks have the numbers below these.
const (
	initStream = 16 + iota
	taskStream
)

// A selector is a method that opens its graph in a way of its own. The selection is recorded as the user gave it.
type selector interface {
	selects(walkers.Selection) walkers.Selection
}

// A reshaping method trains on a graph that it derives from the selected one, and is sized by that.
type reshaping interface {
	reshape(context.Context, *walkers.Graph) (*walkers.Graph, error)
}

// open reads the graph, and starts the request's job.
func (r *request) open(ctx context.Context, s *kv.Snapshot, method Method) (err error) {
	resources, selection := r.resources, r.selection
	resources.Threads, resources.MemoryBytes = parallel.Threads(resources.Threads), r.memory()
	if own, is := method.(selector); is {
		selection = own.selects(selection)
	}
	graph, err := walkers.Open(ctx, s, selection, resources)
	if err != nil {
		return err
	}
	r.job = &job{
		graph: graph, seed: r.seed, threads: resources.Threads, progress: resources.Progress,
		snapshot: s, selection: r.selection, memory: resources.MemoryBytes, partitions: r.partitions, former: r.former,
	}
	if graph.Arcs() == 0 {
		return refusal.Errorf("there are no edges to learn from among the selected nodes")
	}
	if own, is := method.(reshaping); is {
		if graph, err = own.reshape(ctx, graph); err != nil {
			return err
		}
		r.job.graph = graph
	}
	return nil
}

// close frees the job's temporary files, whose errors no longer matter.
func (r *request) close() {
	if r.job != nil {
		_ = r.job.graph.Close()
		for _, file := range r.job.files {
			_ = file.Close()
		}
	}
}

func (r *request) train(ctx context.Context, method Method) (*trained, error) {
	j, aligned := r.job, false
	learned, err := method.embed(ctx, j)
	if j.graph.Release(); err == nil && r.former != "" {
		j.reclaim()
		aligned, err = j.align(ctx, learned)
	}
	if err != nil {
		return nil, err
	}
	t, err := learned.pack(ctx, j)
	if err == nil {
		t.aligned = aligned
	}
	return t, err
}
