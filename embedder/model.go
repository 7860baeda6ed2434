package embedder

import (
	"context"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A model is what a method learned: a vector for each vertex that it learned anything about.
type model struct {
	dim     int
	data    []float32
	stride  int
	learned []bool
	// A model that is too large for memory has these in place of data.
	file, spareFile *rowFile
	job             *job

	nodes  []uint32  // the node of each row, ascending, if the rows are not the graph's vertices
	stored []byte    // what else is kept with the vectors, if anything
	groups []uint32  // each vertex's value of the companion property, for a method that has one
	metric kv.Metric // empty means the cosine
	sides  []side
	// fixedAxes is how many of the first numbers of a vector have a meaning of their own, and must not be rotated.
	fixedAxes int
	// turn, if set, makes stored right for vectors that have all been multiplied by a rotation, as after a retraining.
	turn func(rotation linalg.Dense) (stored []byte)
}

// A side is a further vector for each vertex, stored as the property "<property>_<name>". Unless it is fixed, a side
// of the main vectors' dimension is rotated with them, so that products between the two stay the same.
type side struct {
	name           string
	rows           *model
	indexed, fixed bool
}

// modelOf takes over a matrix with a row for each vertex.
func modelOf(vectors linalg.Dense, learned []bool) *model {
	return &model{dim: vectors.Cols, data: vectors.Data, stride: vectors.Stride, learned: learned}
}

// row is for a model in memory.
func (m *model) row(vertex uint32) []float32 { return m.data[int(vertex)*m.stride:][:m.dim] }

func (m *model) node(graph *walkers.Graph, row uint32) uint32 {
	if m.nodes != nil {
		return m.nodes[row]
	}
	return graph.Node(row)
}

func (m *model) rowOf(graph *walkers.Graph, node uint32) (row uint32, found bool) {
	if m.nodes != nil {
		at, found := slices.BinarySearch(m.nodes, node)
		return uint32(at), found
	}
	return graph.Vertex(node)
}

// spare returns room for as many vectors again: the second half of each stride, if the vectors leave that free.
func (m *model) spare() *model {
	switch {
	case m.file != nil:
		return &model{dim: m.dim, stride: m.stride, learned: m.learned, file: m.spareFile, job: m.job}
	case m.stride < 2*m.dim:
		return modelOf(linalg.NewDense(len(m.learned), m.dim), m.learned)
	}
	return &model{dim: m.dim, data: m.data[m.stride/2:], stride: m.stride, learned: m.learned}
}

// randomize fills the vectors evenly from −size to size.
func (m *model) randomize(ctx context.Context, j *job, size float32) error {
	return m.edit(ctx, j, func(_ int, b block) error {
		for vertex := b.first; vertex < b.end; vertex++ {
			linalg.Randomize(b.row(vertex), size, random.New(j.seed, initStream, uint64(vertex)))
		}
		return nil
	})
}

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
