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

func (t *tree) setSlots(branch, first, end uint32) {
	t.branches[branchFields*branch], t.branches[branchFields*branch+1] = first, end
}

func (t *tree) appendSlots(to []uint32, branch uint32) []uint32 {
	first, end := t.slots(branch)
	return appendRange(to, first, end)
}

func (t *tree) children(branch uint32) (first, end uint32) {
	return t.branches[branchFields*branch+2], t.branches[branchFields*branch+3]
}

func (t *tree) listCells() {
	t.cells = t.cells[:0]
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

// A home is the cell that a point belongs to.
type home struct {
	cell   uint32
	passed float32 // the least gap of a branch that was passed by on the way
}

// homeOf follows the nearest branch at each level.
func (t *tree) homeOf(r *ruler, point code) home {
	cell, runnerUp := uint32(0), rank(farthest, 0)
	for first, end := t.children(0); first < end; first, end = t.children(cell) {
		nearest := ^ranked(0)
		for i, gap := range r.measure(point, &t.centroids, r.consecutive(first, end)) {
			child := rank(gap, first+uint32(i))
			nearest, runnerUp = min(nearest, child), min(runnerUp, max(nearest, child))
		}
		cell = uint32(nearest)
	}
	return home{cell, gapOf(runnerUp)}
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

func newTree(slots, dim int) *tree {
	return &tree{centroids: newCodeTable(1, dim), branches: []uint32{0, uint32(slots), 0, 0}}
}

// grow splits some cells, and their children, until none has more than cellSize slots. points has the codes of their
// slots, from offset on. grow sorts them into the new cells, and returns the row from which each has come.
func (t *tree) grow(ctx context.Context, threads int, open []uint32, cellSize uint32, points *codeTable, offset uint32, dim int) ([]uint32, error) {
	// Splits wait to be added in order, so few are made at a time.
	const together = 1024
	order, splitters := appendRange(nil, 0, uint32(points.len())), make([]splitter, threads)
	for open = slices.Clone(open); len(open) > 0; {
		splits := make([]split, min(len(open), together))
		err := parallel.For(ctx, threads, len(splits), func(worker, i int) error {
			if from, to := t.slots(open[i]); to-from > cellSize {
				splits[i] = splitters[worker].split(points, dim, order[from-offset:to-offset], random.New(uint64(open[i])))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for i, s := range splits {
			first, end := t.addChildren(open[i], s)
			open = appendRange(open, first, end)
		}
		open = open[len(splits):]
	}
	points.arrange(order)
	return order, nil
}

func (t *tree) addChildren(parent uint32, s split) (first, end uint32) {
	slot, _ := t.slots(parent)
	t.branches[branchFields*parent+2] = uint32(t.centroids.len())
	for child, size := range s.sizes {
		if size > 0 {
			t.centroids.add(s.centroids.at(uint32(child)))
			t.branches, slot = append(t.branches, slot, slot+size, 0, 0), slot+size
		}
	}
	t.branches[branchFields*parent+3] = uint32(t.centroids.len())
	return t.children(parent)
}
