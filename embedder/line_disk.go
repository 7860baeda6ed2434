package embedder

import (
	"context"
	"math/rand/v2"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/walkers"
)

// passSamples is about how many edges for each vertex a pass of [LINE] from disk takes.
const passSamples = 200

func (l LINE) spool(g extent) int64 { return g.vertices * int64(passSamples*5/4+2*l.Dim) }

func (l LINE) prepareDisk(ctx context.Context, j *job) (*model, func(half) (*model, error), error) {
	joined, err := j.newDiskModel(l.Dim)
	if err != nil {
		return nil, nil, err
	}
	total := 0.0
	err = j.graph.ScanRange(ctx, 0, uint32(j.graph.Len()), func(vertex uint32, neighbors walkers.Neighborhood) error {
		for i, neighbor := range neighbors.Vertices {
			total += float64(neighbors.Weight(i))
			joined.learned[vertex], joined.learned[neighbor] = true, true
		}
		return nil
	})
	passes := (l.Samples + passSamples - 1) / passSamples
	// A star is large enough for each partition to have a step's worth of its contexts.
	stars := starPasses{job: j, size: min(starEdges*j.partitions, maxStepContexts)}
	stars.perWeight = float64(j.graph.Len()) * float64(l.Samples) / float64(passes*stars.size) / total
	return joined, func(h half) (*model, error) {
		return j.trainFromDisk(ctx, course{
			stage: h.stage, dim: h.dim, rate: l.Rate, negatives: l.Negatives, oneTable: h.oneTable, passes: passes, write: stars.write,
		})
	}, err
}

// starPasses draws what [edgeTasks] draws, in one scan of the graph for each pass.
type starPasses struct {
	*job
	size      int
	perWeight float64 // stars in a pass for each unit of a vertex's weight
}

func (s starPasses) write(ctx context.Context, pass int, add func([]uint32) error) error {
	// A star waits in a pool until another takes its place, which parts those of one vertex.
	const poolVertices = 1 << 20
	r, width := random.New(s.seed, taskStream, uint64(pass)), 1+s.size
	pool := make([]uint32, 0, poolVertices/width*width)
	var builder random.AliasBuilder
	var weights []float32
	var cells []random.Alias
	err := s.graph.ScanRange(ctx, 0, uint32(s.graph.Len()), func(vertex uint32, neighbors walkers.Neighborhood) error {
		strength := 0.0
		weights, cells = resized(weights, len(neighbors.Vertices)), resized(cells, len(neighbors.Vertices))
		for i := range weights {
			weights[i] = neighbors.Weight(i)
			strength += float64(weights[i])
		}
		count := int(strength*s.perWeight + r.Float64())
		if count > 0 {
			builder.Build(cells, weights)
		}
		for range count {
			place := uint32(len(pool) / width)
			if len(pool) < cap(pool) {
				pool = pool[:len(pool)+width]
			} else {
				place, _ = r.Below(place)
				if err := add(pool[int(place)*width:][:width]); err != nil {
					return err
				}
			}
			star := pool[int(place)*width:][:width]
			star[0] = vertex
			for i := range s.size {
				star[1+i] = neighbors.Vertices[r.Draw(cells)]
			}
		}
		return nil
	})
	for _, place := range rand.New(&r).Perm(len(pool) / width) {
		if err == nil {
			err = add(pool[place*width:][:width])
		}
	}
	return err
}
