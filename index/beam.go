package index

import (
	"math"
	"slices"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/vec"
)

// Each slot links to degree others. Unused links name the slot itself, which a walk has always seen already.
const degree = 32

func (b *base) linksOf(slot uint32) *[degree]uint32 {
	return (*[degree]uint32)(b.links[int(slot)*degree:])
}

// A beam is a best-first walk over the proximity graph. It follows the links of the nearest slots that it has met,
// and of some more if they are nearly as near as the k-th: a query with no clear neighbours needs a wider look.
type beam struct {
	ruler
	reader
	breadth
	// nearest is sorted. Its rows are twice the slot, plus one once the slot's links have been followed.
	nearest []ranked
	next    int // nothing before this is still to be followed

	seen      []uint8 // by slot, the last walk that measured it
	walk      uint8
	measured  int
	fresh     [stride * degree]uint32
	nearCells []ranked
	seeds     []uint32
}

// A breadth says which slots a beam keeps: the least nearest, and up to most if they are within reach times the gap of
// the k-th, plus the blur below which codes cannot tell gaps apart.
type breadth struct {
	k, least, most int
	cells          int // how many more to start from, if the first was not enough
	reach, blur    float32
}

func slotOf(r ranked) uint32 { return uint32(r) >> 1 }

func (w *beam) start(slots int, b breadth) {
	if w.walk++; w.walk == 0 || len(w.seen) < slots {
		w.seen, w.walk = append(w.seen[:0], make([]uint8, slots)...), 1
	}
	w.breadth, w.nearest, w.next, w.measured = b, w.nearest[:0], 0, 0
}

// unseen marks slots as seen, and moves those that were not to the front.
func (w *beam) unseen(slots []uint32) []uint32 {
	seen, walk, count := w.seen, w.walk, 0
	for _, slot := range slots {
		slots[count] = slot
		count += int((uint32(seen[slot]^walk) + 0xFF) >> 8) // Without a branch, which could not be predicted.
		seen[slot] = walk
	}
	return slots[:count]
}

// meet measures slots, and keeps the nearest.
func (w *beam) meet(b *base, point code, slots []uint32) error {
	w.measured += len(slots)
	codes, rows, err := w.codesOf(b, slots)
	if err != nil {
		return err
	}
	codes.prefetch(rows)
	bound := w.trim()
	for i, gap := range w.measure(point, codes, rows) {
		if item := rank(gap, slots[i]<<1); item < bound {
			var at int
			w.nearest, at = keepNearest(w.nearest, item, w.most)
			w.next, bound = min(w.next, at), w.trim()
		}
	}
	return nil
}

// trim drops the slots that are too far, and returns what a new one must be below.
func (w *beam) trim() ranked {
	list := w.nearest
	if len(list) < w.least {
		return ^ranked(0)
	}
	bound := max(list[w.least-1], rank(w.reach*gapOf(list[w.k-1])+w.blur, 0))
	for list[len(list)-1] > bound {
		list = list[:len(list)-1]
	}
	w.nearest = list
	return bound
}

// stride is how many slots a step follows. Each step waits for memory twice, however many it fetches.
const stride = 3

// step returns the unseen links of the nearest slots that have not been followed, if there are any.
func (w *beam) step(b *base) (slots []uint32, ok bool, err error) {
	var open [2 * stride]uint32
	count := 0
	for at := w.next; at < len(w.nearest) && count < len(open); at++ {
		if item := w.nearest[at]; item&1 == 0 {
			if open[count] = slotOf(item); count < stride {
				w.nearest[at], w.next = item|1, at+1
			}
			count++
		}
	}
	if b.linkPages.inPlace() {
		vec.Prefetch(memory.Bytes(b.links), 4*degree, open[:count])
	}
	count = min(count, stride)
	for i, slot := range open[:count] {
		if err := w.copyLinks(b, slot, (*[degree]uint32)(w.fresh[i*degree:])); err != nil {
			return nil, false, err
		}
	}
	return w.unseen(w.fresh[:count*degree]), count > 0, nil
}

// cellReach is how far, in gaps of the k-th nearest, the centroid of a cell can be that may well hold nearer points.
const cellReach = 1.5

// explore walks from the cell of a point. If the k-th nearest is then still about as far as other cells are, the point
// lies in a sparse region, whose few links may not lead to its neighbours; so it walks from those cells too.
//
// If only is not nil, it says by slot which of a cell's may be started from.
func (w *beam) explore(b *base, point code, from home, only []bool) error {
	w.seeds = b.tree.appendSlots(w.seeds[:0], from.cell)
	if err := w.walkFrom(b, point, w.seeds, only); err != nil {
		return err
	}
	bound := float32(math.Inf(1))
	if len(w.nearest) >= w.k {
		bound = cellReach * gapOf(w.nearest[w.k-1])
	}
	if from.passed >= bound {
		return nil
	}
	w.nearCells, w.seeds = b.tree.descend(&w.ruler, point, w.cells, w.nearCells), w.seeds[:0]
	for _, cell := range w.nearCells {
		if gapOf(cell) < bound {
			w.seeds = b.tree.appendSlots(w.seeds, uint32(cell))
		}
	}
	return w.walkFrom(b, point, w.seeds, only)
}

func (w *beam) walkFrom(b *base, point code, seeds []uint32, only []bool) (err error) {
	if only != nil {
		seeds = slices.DeleteFunc(seeds, func(slot uint32) bool { return !only[slot] })
	}
	for slots, more := w.unseen(seeds), true; more; slots, more, err = w.step(b) {
		for ; len(slots) > 0; slots = slots[min(scanBlock, len(slots)):] { // Seeds can be too many to copy at once.
			if err := w.meet(b, point, slots[:min(scanBlock, len(slots))]); err != nil {
				return err
			}
		}
	}
	return err
}
