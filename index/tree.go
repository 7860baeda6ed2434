package index

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
)

// A tree sorts points into cells by repeated k-means. Points are stored in the order of its leaves, as slots, so that
// near points are near in memory too. Branch 0 is the root.
type tree struct {
	centroids codeTable
	// branches has, for each, its first and end slot, and its first and end child. A cell has no children.
	branches []uint32
	cells    []uint32
}

const (
	branchFields = 4
	maxChildren  = 32
	maxCellSize  = 64
)

func (t *tree) slots(branch uint32) (first, end uint32) {
	return t.branches[branchFields*branch], t.branches[branchFields*branch+1]
}

func (t *tree) appendSlots(to []uint32, branch uint32) []uint32 {
	first, end := t.slots(branch)
	return appendRange(to, first, end)
}

func (t *tree) children(branch uint32) (first, end uint32) {
	return t.branches[branchFields*branch+2], t.branches[branchFields*branch+3]
}

func (t *tree) listCells() {
	for branch := range uint32(len(t.branches) / branchFields) {
		if first, end := t.children(branch); first == end {
			t.cells = append(t.cells, branch)
		}
	}
}

// descend follows the count nearest branches at each level, and puts in cells those that it ends at, nearest first.
func (t *tree) descend(r *ruler, point code, count int, cells []ranked) []ranked {
	cells = append(cells[:0], rank(0, 0))
	for open := true; open; {
		open = false
		level := cells
		cells = cells[len(cells):]
		for _, branch := range level {
			first, end := t.children(uint32(branch))
			if first == end {
				cells, _ = keepNearest(cells, branch, count)
				continue
			}
			open = true
			for i, gap := range r.measure(point, &t.centroids, r.consecutive(first, end)) {
				if child := rank(gap, first+uint32(i)); len(cells) < count || child < cells[count-1] {
					cells, _ = keepNearest(cells, child, count)
				}
			}
		}
		cells = append(level[:0], cells...)
	}
	return cells
}

// nearestCell follows the nearest branch at each level. It also returns the least gap of a branch that it passed by.
func (t *tree) nearestCell(r *ruler, point code) (cell uint32, passed float32) {
	runnerUp := rank(farthest, 0)
	for first, end := t.children(0); first < end; first, end = t.children(cell) {
		nearest := ^ranked(0)
		for i, gap := range r.measure(point, &t.centroids, r.consecutive(first, end)) {
			child := rank(gap, first+uint32(i))
			nearest, runnerUp = min(nearest, child), min(runnerUp, max(nearest, child))
		}
		cell = uint32(nearest)
	}
	return cell, gapOf(runnerUp)
}

// keepNearest adds an item to a sorted list of at most count, and says where it went.
func keepNearest(list []ranked, item ranked, count int) (_ []ranked, at int) {
	if len(list) < count {
		list = append(list, item)
	} else if item >= list[count-1] {
		return list, count
	}
	for at = len(list) - 1; at > 0 && list[at-1] > item; at-- {
		list[at] = list[at-1]
	}
	list[at] = item
	return list, at
}

// growTree returns the tree over points, and the point in each slot.
func growTree(ctx context.Context, threads int, points *codeTable, dim int) (*tree, []uint32, error) {
	order := appendRange(nil, 0, uint32(points.len()))
	t := &tree{centroids: newCodeTable(1, dim), branches: []uint32{0, uint32(len(order)), 0, 0}}
	splitters := make([]splitter, threads)
	for first, end := 0, 1; first < end; first, end = end, t.centroids.len() {
		splits := make([]split, end-first)
		err := parallel.For(ctx, threads, len(splits), func(worker, i int) error {
			if from, to := t.slots(uint32(first + i)); to-from > maxCellSize {
				splits[i] = splitters[worker].split(points, dim, order[from:to], random.New(uint64(first+i)))
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		for i, s := range splits {
			slot, _ := t.slots(uint32(first + i))
			t.branches[branchFields*(first+i)+2] = uint32(t.centroids.len())
			for child, size := range s.sizes {
				if size > 0 {
					t.centroids.add(s.centroids.at(uint32(child)))
					t.branches, slot = append(t.branches, slot, slot+size, 0, 0), slot+size
				}
			}
			t.branches[branchFields*(first+i)+3] = uint32(t.centroids.len())
		}
	}
	t.listCells()
	return t, order, nil
}

type split struct {
	centroids codeTable
	sizes     []uint32
}

// A splitter holds one goroutine's buffers for k-means.
type splitter struct {
	ruler
	groups []uint32
	sums   []float32
}

// split orders members by the cluster that they fall in.
func (s *splitter) split(points *codeTable, dim int, members []uint32, r random.Stream) split {
	const rounds, samplesEach = 6, 64
	count := min(maxChildren, (2*len(members)+maxCellSize-1)/maxCellSize)
	sample := members[:min(len(members), samplesEach*count)]
	for i := range sample {
		other, _ := r.Below(uint32(len(members) - i))
		members[i], members[i+int(other)] = members[i+int(other)], members[i]
	}
	result := split{newCodeTable(count, dim), make([]uint32, count)}
	for i := range count {
		result.centroids.set(uint32(i), points.at(sample[i]))
	}
	for range rounds {
		s.assign(points, sample, result)
		s.average(points, dim, sample, result)
	}
	// Equal points cannot be told apart, and an outlier must not be all that a level splits off.
	if s.assign(points, members, result); int(slices.Max(result.sizes)) > len(members)-len(members)/16 {
		clear(result.sizes)
		for i := range members {
			s.groups[i] = uint32(i * count / len(members))
			result.sizes[s.groups[i]]++
		}
		s.average(points, dim, members, result)
	}
	next := make([]uint32, count)
	for i := 1; i < count; i++ {
		next[i] = next[i-1] + result.sizes[i-1]
	}
	for i, member := range slices.Clone(members) {
		members[next[s.groups[i]]] = member
		next[s.groups[i]]++
	}
	return result
}

func (s *splitter) assign(points *codeTable, members []uint32, to split) {
	const ahead = 8
	clear(to.sizes)
	s.groups = s.groups[:0]
	all := s.consecutive(0, uint32(len(to.sizes)))
	for i, member := range members {
		points.Prefetch(members[min(i+ahead, len(members)):min(i+ahead+1, len(members))])
		nearest := ^ranked(0)
		for group, gap := range s.measure(points.at(member), &to.centroids, all) {
			nearest = min(nearest, rank(gap, uint32(group)))
		}
		s.groups = append(s.groups, uint32(nearest))
		to.sizes[uint32(nearest)]++
	}
}

func (s *splitter) average(points *codeTable, dim int, members []uint32, to split) {
	s.fit(dim)
	s.sums = append(s.sums[:0], make([]float32, len(to.sizes)*dim)...)
	for i, member := range members {
		point, sum := points.at(member), s.sums[int(s.groups[i])*dim:][:dim]
		share := point.scale / float32(to.sizes[s.groups[i]])
		for k, digit := range point.digits[:dim] {
			sum[k] += share * float32(digit)
		}
	}
	for group, size := range to.sizes {
		if size > 0 {
			to.centroids.set(uint32(group), code{s.digits, encode(s.digits, s.sums[group*dim:][:dim], 0)})
		}
	}
}
