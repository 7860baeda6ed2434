package index

import (
	"context"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Work says how an index is built.
type Work struct {
	// Threads is how many cores to use. Zero means all but one. It does not change the index.
	Threads int
	// Progress, if set, is told how far each stage has come. Calls never overlap.
	Progress func(stage string, done, total int64)
}

const (
	// leastLinked is the size below which scanning beats a graph.
	leastLinked = 2048
	maxSlots    = 1<<31 - 1
)

// VectorBuilder returns what builds the index over vectors, for a [kv.Draft] or a [kv.Loader].
func VectorBuilder(ctx context.Context, work Work, metric kv.Metric, vectors kv.Vectors) kv.IndexBuilder {
	return func(put putFunc) ([]byte, error) {
		if len(vectors.Nodes) > maxSlots {
			return nil, refusal.Errorf("an index holds at most %d vectors", maxSlots)
		}
		b, err := buildBase(ctx, work, metric, vectors)
		if err != nil {
			return nil, err
		}
		return b.write(put)
	}
}

func buildBase(ctx context.Context, work Work, metric kv.Metric, vectors kv.Vectors) (*base, error) {
	threads, count := parallel.Threads(work.Threads), len(vectors.Nodes)
	meter := progress.Start(work.Progress, "indexing", count+count/8)
	b := &base{baseHeader: baseHeader{space: fitSpace(metric, vectors), Dim: vectors.Dim, Count: count}, pages: newResidency(0)}
	points := newCodeTable(count, b.Dim)
	err := parallel.Ranges(ctx, threads, count, 4096, func(_, from, to int) error {
		var r ruler
		for row := from; row < to; row++ {
			points.set(uint32(row), r.encode(&b.space, vectors.Row(row), false))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var rows []uint32
	if b.tree, rows, err = growTree(ctx, threads, &points, b.Dim); err != nil {
		return nil, err
	}
	b.Branches, b.nodes, b.codes = b.tree.centroids.len(), make([]uint32, count), newCodeTable(count, b.Dim)
	memory.Huge(b.codes.Data)
	for slot, row := range rows {
		b.nodes[slot] = vectors.Nodes[row]
		b.codes.set(uint32(slot), points.at(row))
	}
	if count < leastLinked {
		return b, nil
	}
	b.links = memory.Huge(memory.Aligned[uint32](count * degree))
	if err := b.link(ctx, threads, meter); err != nil {
		return nil, err
	}
	defer meter.Add(count / 8)
	return b, b.calibrate(ctx, threads, func(slot uint32) []float32 { return vectors.Row(int(rows[slot])) })
}
