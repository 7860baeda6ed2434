package partition

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// Communities returns a partition of high modularity, by the Louvain method (Blondel et al. 2008), largest part
// first. If count is not zero, it raises the resolution until there are that many parts, and merges any beyond. It
// returns the resolution that it came to.
func Communities(ctx context.Context, a linalg.Sparse, count int, resolution float64, r random.Stream) (Partition, float64, error) {
	const growth, maxResolution = 1.2, 1000
	for ; ; resolution *= growth {
		p, err := louvain(ctx, a, resolution, rand.New(&r))
		switch {
		case err != nil || count == 0:
			return p, resolution, err
		case p.Count >= count || resolution > maxResolution:
			return p.merged(a, count), resolution, nil
		}
	}
}

func louvain(ctx context.Context, a linalg.Sparse, resolution float64, r *rand.Rand) (Partition, error) {
	const maxSweeps, settled = 20, 1000 // A level ends when fewer than one in a thousand move.
	all := singletons(a)
	for {
		level := singletons(a)
		mover := NewMover(a, resolution, r.Perm(a.Rows()))
		for range maxSweeps {
			if ctx.Err() != nil || mover.Sweep(level, nil) <= a.Rows()/settled {
				break
			}
		}
		level = level.BySize()
		all = all.through(level)
		if err := ctx.Err(); err != nil || level.Count >= a.Rows()-a.Rows()/settled {
			return all.BySize(), err
		}
		a = level.quotient(a)
	}
}

func singletons(a linalg.Sparse) Partition {
	p := unassigned(a.Rows())
	for vertex := range p.Of {
		if neighbors, _ := a.Row(vertex); len(neighbors) > 0 {
			p.Of[vertex] = uint32(vertex)
		}
	}
	p.Count = a.Rows()
	return p
}

// through returns the partition that coarser, which divides p's parts, makes of the vertices.
func (p Partition) through(coarser Partition) Partition {
	joined := unassigned(len(p.Of))
	for vertex, part := range p.Of {
		if part != None {
			joined.Of[vertex] = coarser.Of[part]
		}
	}
	joined.Count = coarser.Count
	return joined
}

// quotient returns the matrix of the weights between the parts.
func (p Partition) quotient(a linalg.Sparse) linalg.Sparse {
	members, _ := p.Members()
	between, links := linalg.NewSparse(p.Count), newTally(p.Count)
	for _, vertices := range members {
		links.clear()
		for _, vertex := range vertices {
			links.addRow(a, vertex, p.Of, None)
		}
		for _, part := range links.parts {
			between.Add(part, float32(links.sums[part]))
		}
		between.EndRow()
	}
	return between
}

// merged keeps the first count parts, and joins each other to the one of them where it adds most to modularity.
func (p Partition) merged(a linalg.Sparse, count int) Partition {
	between, into := p.quotient(a), unassigned(p.Count)
	volumes, total := p.Volumes(a.RowSums())
	into.Count = min(count, p.Count)
	links, kept := newTally(into.Count), make([]uint32, into.Count)
	for part := range kept {
		into.Of[part], kept[part] = uint32(part), uint32(part)
	}
	for part := into.Count; part < p.Count; part++ {
		links.clear()
		links.addRow(between, uint32(part), into.Of, None)
		gain := func(host uint32) float64 { return links.sums[host] - volumes[part]*volumes[host]/total }
		host := slices.MaxFunc(kept, func(a, b uint32) int { return cmp.Compare(gain(a), gain(b)) })
		into.Of[part], volumes[host] = host, volumes[host]+volumes[part]
	}
	return p.through(into).BySize()
}

// A Mover raises tr(HᵀBH), in which H tells each vertex's part and B = A − resolution·ddᵀ/vol is the modularity matrix.
type Mover struct {
	a          linalg.Sparse
	degrees    []float64
	resolution float64
	order      []int
}

// NewMover returns a Mover that visits the vertices in the given order.
func NewMover(a linalg.Sparse, resolution float64, order []int) Mover {
	return Mover{a, a.RowSums(), resolution, order}
}

// Sweep moves each vertex in turn to whichever of its neighbours' parts is best, and returns how many moved. bonus,
// unless nil, is what else a vertex's being in a part is worth.
func (m Mover) Sweep(p Partition, bonus func(vertex int, part uint32) float64) (moved int) {
	volumes, total := p.Volumes(m.degrees)
	links := newTally(p.Count)
	for _, vertex := range m.order {
		own, degree := p.Of[vertex], m.degrees[vertex]
		if own == None {
			continue
		}
		links.clear()
		links.addRow(m.a, uint32(vertex), p.Of, uint32(vertex))
		volumes[own] -= degree
		worth := func(part uint32) float64 {
			gain := 2 * (links.sums[part] - m.resolution*degree*volumes[part]/total)
			if bonus != nil {
				gain += bonus(vertex, part)
			}
			return gain
		}
		best, highest := own, worth(own)
		for _, part := range links.parts {
			if part == own {
				continue
			}
			if gain := worth(part); gain > highest {
				best, highest = part, gain
			}
		}
		if p.Of[vertex], volumes[best] = best, volumes[best]+degree; best != own {
			moved++
		}
	}
	return moved
}
