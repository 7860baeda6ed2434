// Package partition divides the vertices of an undirected graph, given as a symmetric matrix, into parts: connected
// components, cells of about equal volume, or communities. Each result depends only on the matrix and the seed.
package partition

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
)

// A Partition gives each vertex the number of its part, which is below Count, or None if it has no edge.
type Partition struct {
	Of    []uint32
	Count int
}

// None is the part of a vertex that is in none.
const None = math.MaxUint32

func unassigned(vertices int) Partition {
	return Partition{Of: slices.Repeat([]uint32{None}, vertices)}
}

// Volumes returns the sum of the degrees in each part, and in all.
func (p Partition) Volumes(degrees []float64) (volumes []float64, total float64) {
	volumes = make([]float64, p.Count)
	for vertex, part := range p.Of {
		if part != None {
			volumes[part] += degrees[vertex]
			total += degrees[vertex]
		}
	}
	return volumes, total
}

// Members returns the vertices of each part, ascending, and each vertex's place among them.
func (p Partition) Members() (members [][]uint32, places []uint32) {
	members, places = make([][]uint32, p.Count), make([]uint32, len(p.Of))
	for vertex, part := range p.Of {
		if part != None {
			places[vertex], members[part] = uint32(len(members[part])), append(members[part], uint32(vertex))
		}
	}
	return members, places
}

// BySize returns p without its empty parts, and with the others numbered from the one with the most vertices down.
func (p Partition) BySize() Partition {
	members, _ := p.Members()
	slices.SortStableFunc(members, func(a, b []uint32) int { return cmp.Compare(len(b), len(a)) })
	sorted := unassigned(len(p.Of))
	for part, vertices := range members {
		for _, vertex := range vertices {
			sorted.Of[vertex], sorted.Count = uint32(part), part+1
		}
	}
	return sorted
}

// Components returns the connected components, largest first.
func Components(a linalg.Sparse) Partition {
	p := unassigned(a.Rows())
	for vertex := range p.Of {
		if neighbors, _ := a.Row(vertex); len(neighbors) > 0 && p.Of[vertex] == None {
			p.Of[vertex] = uint32(p.Count)
			p.spread(a, []uint32{uint32(vertex)}, func(uint32) uint32 { return uint32(p.Count) })
			p.Count++
		}
	}
	return p.BySize()
}

// spread goes breadth first from the vertices in queue, and has choose give a part to each that it meets without one.
func (p Partition) spread(a linalg.Sparse, queue []uint32, choose func(vertex uint32) uint32) {
	for ; len(queue) > 0; queue = queue[1:] {
		neighbors, _ := a.Row(int(queue[0]))
		for _, neighbor := range neighbors {
			if p.Of[neighbor] == None {
				p.Of[neighbor], queue = choose(neighbor), append(queue, neighbor)
			}
		}
	}
}

// Submatrix returns the matrix of a component, from what [Partition.Members] returns.
func Submatrix(a linalg.Sparse, members, places []uint32) linalg.Sparse {
	part := linalg.NewSparse(len(members))
	for _, vertex := range members {
		neighbors, weights := a.Row(int(vertex))
		for i, neighbor := range neighbors {
			part.Add(places[neighbor], weights[i])
		}
		part.EndRow()
	}
	return part
}

// Matrix returns the matrix with a 1 where a vertex is in a part.
func (p Partition) Matrix() linalg.Sparse {
	m := linalg.NewSparse(p.Count)
	for _, part := range p.Of {
		if part != None {
			m.Add(part, 1)
		}
		m.EndRow()
	}
	return m
}
