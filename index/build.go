package index

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/kv"
)

// Work says how an index is built.
type Work struct {
	// Threads is how many cores to use. Zero means all but one. It does not change the index.
	Threads int
	// MemoryBytes bounds the build of a vector index, and zero does not. With less than [Needs.Wanted] the index is
	// built in parts, and depends on the budget. With less than [Needs.Least] it is refused.
	MemoryBytes int64
	// Scratch makes the temporary file of a build in parts. [Build] and [Refresh] bring their own.
	Scratch func() (*kv.ScratchFile, error)
	// Reserve, if set, is asked for as much of MemoryBytes as a build will take, and may make it wait.
	Reserve func(ctx context.Context, bytes int64) (release func(), err error)
	// Progress, if set, is told how far each stage has come. Calls never overlap.
	Progress func(stage string, done, total int64)
}

const (
	// leastLinked is the size below which scanning beats a graph.
	leastLinked = 2048
	maxSlots    = 1<<31 - 1
)

// A builder makes a base.
type builder struct {
	*base
	threads     int
	source      kv.VectorSource
	sourceNodes []uint32
	meter       *progress.Meter

	// Each stage uses the same room, so that none waits for the garbage collector.
	capacity int
	codeRoom codeTable
	linkRoom []uint32
}

// The stages' shares of the progress, for each slot.
const sortingSteps, linkingSteps, calibrationSteps = 1, 6, 1

// VectorBuilder returns what builds the index over vectors, for a [kv.Draft] or a [kv.Loader].
func VectorBuilder(ctx context.Context, work Work, metric kv.Metric, vectors kv.VectorSource) kv.IndexBuilder {
	return func(put putFunc) (header []byte, err error) {
		nodes, dim := vectors.Shape()
		capacity, err := work.capacity(len(nodes), dim)
		if err != nil {
			return nil, err
		}
		release, err := work.reserve(ctx, VectorNeeds(len(nodes), dim).Wanted)
		if err != nil {
			return nil, err
		}
		defer release()
		b := &builder{
			base:    &base{baseHeader: baseHeader{Dim: dim, Count: len(nodes)}},
			threads: parallel.Threads(work.Threads), source: vectors, sourceNodes: nodes,
			meter:    progress.Start(work.Progress, "indexing", len(nodes)*(sortingSteps+linkingSteps+calibrationSteps)),
			capacity: capacity, codeRoom: newCodeTable(capacity, dim),
		}
		memory.Huge(b.codeRoom.Data)
		if err := b.fitSpace(ctx, metric); err != nil {
			return nil, err
		}
		build := b.buildWhole
		if capacity < len(nodes) {
			file, failure := work.Scratch()
			if failure != nil {
				return nil, failure
			}
			defer func() { err = errors.Join(err, file.Close()) }()
			build = newSpill(b, file).build
		}
		if err := build(ctx); err != nil {
			return nil, err
		}
		b.Branches = b.tree.centroids.len()
		defer b.meter.Add(len(nodes) * (linkingSteps + calibrationSteps))
		return b.write(func(key, value []byte) error { return cmp.Or(ctx.Err(), put(key, value)) })
	}
}

func (b *builder) buildWhole(ctx context.Context) error {
	err := b.encodeRows(ctx, 0, b.Count, func(_ *ruler, row int, c code) { b.codeRoom.set(uint32(row), c) })
	if err != nil {
		return err
	}
	rows, err := b.plant(ctx, b.threads, b.codeRoom)
	if err != nil {
		return err
	}
	b.nameSlots(rows)
	b.meter.Add(b.Count * sortingSteps)
	if worth, err := b.worthLinking(ctx); err != nil || !worth {
		return err
	}
	if err := b.link(ctx, b.threads, b.roomForLinks(), func(slots int) { b.meter.Add(slots * linkingSteps) }); err != nil {
		return err
	}
	return b.calibrate(ctx, b.threads, b.vectorAt)
}

// plant gives a base points for its codes, and sorts them into a tree. It returns the row that each slot had.
func (b *base) plant(ctx context.Context, threads int, points codeTable) ([]uint32, error) {
	b.Count, b.codes, b.tree = points.len(), points, newTree(points.len(), b.Dim)
	b.codePages = newPager(b.Count, b.codes.columns(), nil)
	defer b.tree.listCells()
	return b.tree.grow(ctx, threads, []uint32{0}, maxCellSize, &b.codes, 0, b.Dim)
}

// nameSlots turns each slot's row in the source into its node.
func (b *builder) nameSlots(rows []uint32) {
	for slot, row := range rows {
		rows[slot] = b.sourceNodes[row]
	}
	b.nodes = rows
}

func (b *builder) roomForLinks() []uint32 {
	if b.linkRoom == nil {
		b.linkRoom = memory.Huge(memory.Aligned[uint32](b.capacity * degree))
	}
	return b.linkRoom
}

func (b *builder) vectorAt(slot uint32) ([]float32, error) {
	row, _ := slices.BinarySearch(b.sourceNodes, b.nodes[slot])
	return b.source.Rows(row, row+1, new([]float32))
}

func (b *builder) fitSpace(ctx context.Context, metric kv.Metric) error {
	sample := kv.Vectors{Nodes: make([]uint32, min(b.Count, 255)), Dim: b.Dim}
	for i := range sample.Nodes {
		row := i * b.Count / len(sample.Nodes)
		vector, err := b.source.Rows(row, row+1, new([]float32))
		if err != nil {
			return err
		}
		sample.Data = append(sample.Data, vector...)
	}
	longest := make([]float64, b.threads)
	if metric == kv.Dot {
		err := b.readRows(ctx, 0, b.Count, func(worker, _ int, vector []float32) {
			if size := length(vector); size > longest[worker] {
				longest[worker] = size
			}
		})
		if err != nil {
			return err
		}
	}
	b.space = fitSpace(metric, sample, slices.Max(longest))
	return nil
}

// readRows passes rows of the source to use, on all threads.
func (b *builder) readRows(ctx context.Context, first, end int, use func(worker, row int, vector []float32)) error {
	const taskFloats = 1 << 16
	rooms := make([][]float32, b.threads)
	return parallel.Ranges(ctx, b.threads, end-first, max(1, taskFloats/b.Dim), func(worker, from, to int) error {
		vectors, err := b.source.Rows(first+from, first+to, &rooms[worker])
		for i := 0; i < to-from && err == nil; i++ {
			use(worker, first+from+i, vectors[i*b.Dim:][:b.Dim])
		}
		return err
	})
}

func (b *builder) encodeRows(ctx context.Context, first, end int, use func(r *ruler, row int, c code)) error {
	rulers := make([]ruler, b.threads)
	return b.readRows(ctx, first, end, func(worker, row int, vector []float32) {
		r := &rulers[worker]
		use(r, row, r.encode(&b.space, vector, false))
	})
}
