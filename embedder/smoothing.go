package embedder

import (
	"context"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/walkers"
)

// smooth twice moves each vector the given share of the way to the weighted mean of its neighbours' vectors, which
// averages away the noise of sampling.
func (m *model) smooth(ctx context.Context, graph *walkers.Graph, share float32) error {
	if share == 0 {
		return nil
	}
	spare := m.spare()
	if err := m.mixInto(ctx, spare, graph, share); err != nil {
		return err
	}
	return spare.mixInto(ctx, m, graph, share)
}

func (m *model) mixInto(ctx context.Context, mixed *model, graph *walkers.Graph, share float32) error {
	if m.file != nil {
		return m.mixFromDisk(ctx, mixed, graph, share)
	}
	all, err := m.block(0, len(m.learned), nil)
	if err != nil {
		return err
	}
	return graph.Scan(ctx, func(_ int, vertex uint32, neighbors walkers.Neighborhood) {
		m.mix(mixed.row(vertex), vertex, neighbors, all, share)
	})
}

// mixFromDisk scans the graph once for each stretch of the vectors that fits in memory.
func (m *model) mixFromDisk(ctx context.Context, mixed *model, graph *walkers.Graph, share float32) error {
	m.job.reclaim()
	var room []float32
	stretch := 2 * shelfRows(int64(len(m.learned)), m.job.partitions)
	meter := progress.Start(m.job.progress, "smoothing", (len(m.learned)+stretch-1)/stretch*len(m.learned))
	for first := 0; first < len(m.learned); first += stretch {
		sources, err := m.block(first, min(first+stretch, len(m.learned)), &room)
		if err != nil {
			return err
		}
		err = mixed.edit(ctx, m.job, func(_ int, b block) error {
			defer meter.Add(int(b.end - b.first))
			return graph.ScanRange(ctx, b.first, b.end, func(vertex uint32, neighbors walkers.Neighborhood) error {
				m.mix(b.row(vertex), vertex, neighbors, sources, share)
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mix adds to a vertex's smoothed vector the terms that come from sources. The first stretch starts the sum.
func (m *model) mix(to []float32, vertex uint32, neighbors walkers.Neighborhood, sources block, share float32) {
	if sources.first == 0 {
		clear(to)
	}
	from, _ := slices.BinarySearch(neighbors.Vertices, sources.first)
	end, _ := slices.BinarySearch(neighbors.Vertices, sources.end)
	if from == end && !sources.has(vertex) {
		return
	}
	const ahead = 8 // rows
	for _, neighbor := range neighbors.Vertices[from:min(from+ahead, end)] {
		sources.prefetch(neighbor)
	}
	total := 0.0
	for i, neighbor := range neighbors.Vertices {
		if m.learned[neighbor] {
			total += float64(neighbors.Weight(i))
		}
	}
	if total == 0 {
		share = 0
	}
	if sources.has(vertex) {
		f32.AddScaled(to, 1-share, sources.row(vertex))
	}
	for i := from; i < end; i++ {
		if i+ahead < end {
			sources.prefetch(neighbors.Vertices[i+ahead])
		}
		if neighbor := neighbors.Vertices[i]; m.learned[neighbor] {
			f32.AddScaled(to, share*float32(float64(neighbors.Weight(i))/total), sources.row(neighbor))
		}
	}
}

// smoothedOver is [model.smooth] over a matrix of transitions in place of the graph. It leaves the model as it is.
func (m *model) smoothedOver(team linalg.Team, step linalg.Sparse, share float32) linalg.Dense {
	vectors, means := linalg.NewDense(step.Rows(), m.dim), linalg.NewDense(step.Rows(), m.dim)
	team.EachRow(step.Rows(), func(row int) { copy(vectors.At(row), m.row(uint32(row))) })
	for range 2 {
		team.MulSparse(means, step, vectors)
		team.AddScaled(means, -1, vectors)
		team.AddScaled(vectors, share, means)
	}
	return vectors
}
