package index

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
)

// A linker builds the proximity graph, as in Vamana (Subramanya et al. 2019): each slot searches the graph so far,
// links to a spread of what it finds, and is linked back. Slots go in random batches that search the same graph, so
// the result does not depend on the threads. Within a batch they go in order, which keeps the walks in cache.
type linker struct {
	*base
	linked  []bool
	first   uint32
	workers []linkWorker
}

type linkWorker struct {
	beam
	candidates []ranked
	slots      []uint32
}

const (
	// The last two links of a slot are to the slots beside it, so that everything can be reached, equal points included.
	freeLinks = degree - 2
	// prunedLinks leaves room, so that not every link back means another pruning.
	prunedLinks = 24
	// A candidate is dropped if a chosen link is this many times nearer to it.
	detour = 1.15
	// The slots of a batch cannot find each other, so a batch is at most this small a share.
	leastBatches = 32
)

var linkBreadth = breadth{k: 20, least: 56, most: 56, cells: 20}

// link builds the graph of a base that is in memory, in room. It tells advance how many more slots are done.
func (b *base) link(ctx context.Context, threads int, room []uint32, advance func(slots int)) error {
	b.links = room[:b.Count*degree]
	b.linkPages = newPager(b.Count, linkColumns(b.links), nil)
	order := appendRange(nil, 0, uint32(b.Count))
	rand.New(new(random.New(0))).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	l := linker{b, make([]bool, b.Count), order[0], make([]linkWorker, threads)}
	for slot := range uint32(b.Count) {
		l.setLinks(slot, nil)
	}
	l.linked[l.first] = true
	for done := 1; done < len(order); {
		batch := order[done:min(done+min(done/2+1, len(order)/leastBatches+1), len(order))]
		slices.Sort(batch)
		if err := l.add(ctx, batch); err != nil {
			return err
		}
		done += len(batch)
		advance(len(batch))
	}
	for slot := range uint32(b.Count) {
		linkBeside(b.linksOf(slot), slot, b.Count)
	}
	return nil
}

func linkBeside(links *[degree]uint32, slot uint32, count int) {
	links[freeLinks], links[freeLinks+1] = max(slot, 1)-1, min(slot+1, uint32(count-1))
}

func (l *linker) add(ctx context.Context, batch []uint32) error {
	const taskSlots = 128
	err := parallel.Ranges(ctx, len(l.workers), len(batch), taskSlots, func(worker, from, to int) error {
		for _, slot := range batch[from:to] {
			l.linkFrom(&l.workers[worker], slot)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Each task links back to a range of slots, so no two write the same list.
	const rangeBits = 9
	back := make([][]uint64, l.Count>>rangeBits+1)
	for _, slot := range batch {
		l.linked[slot] = true
		for _, target := range usedLinks(l.linksOf(slot), slot) {
			back[target>>rangeBits] = append(back[target>>rangeBits], uint64(target)<<32|uint64(slot))
		}
	}
	return parallel.For(ctx, len(l.workers), len(back), func(worker, index int) error {
		w, pairs := &l.workers[worker], back[index]
		slices.Sort(pairs)
		for len(pairs) > 0 {
			target := uint32(pairs[0] >> 32)
			w.slots = append(w.slots[:0], usedLinks(l.linksOf(target), target)...)
			for ; len(pairs) > 0 && uint32(pairs[0]>>32) == target; pairs = pairs[1:] {
				w.slots = append(w.slots, uint32(pairs[0]))
			}
			l.linkBack(w, target)
		}
		return nil
	})
}

func (l *linker) linkFrom(w *linkWorker, slot uint32) {
	point := l.codes.at(slot)
	w.start(l.Count, linkBreadth)
	_ = w.explore(l.base, point, l.tree.homeOf(&w.ruler, point), l.linked) // All is in memory, so nothing can fail.
	_ = w.walkFrom(l.base, point, []uint32{l.first}, nil)
	w.candidates = w.candidates[:0]
	for _, item := range w.nearest {
		w.candidates = append(w.candidates, rank(gapOf(item), slotOf(item)))
	}
	l.prune(w, slot)
}

// linkBack gives a slot the links in w.slots, or a spread of them if they are too many.
func (l *linker) linkBack(w *linkWorker, slot uint32) {
	if len(w.slots) <= freeLinks {
		l.setLinks(slot, w.slots)
		return
	}
	l.codes.prefetch(w.slots)
	w.candidates = w.candidates[:0]
	for i, gap := range w.measure(l.codes.at(slot), &l.codes, w.slots) {
		w.candidates = append(w.candidates, rank(gap, w.slots[i]))
	}
	slices.Sort(w.candidates)
	l.prune(w, slot)
}

// prune links a slot to its nearest candidate, drops those that are better reached through that one, and repeats.
func (l *linker) prune(w *linkWorker, slot uint32) {
	var chosen [freeLinks]uint32
	count, left := 0, w.candidates
	for ; len(left) > 0 && count < prunedLinks; count++ {
		chosen[count], left = uint32(left[0]), left[1:]
		w.slots = w.slots[:0]
		for _, candidate := range left {
			w.slots = append(w.slots, uint32(candidate))
		}
		kept := 0
		for i, gap := range w.measure(l.codes.at(chosen[count]), &l.codes, w.slots) {
			if left[kept] = left[i]; detour*gap > gapOf(left[i]) {
				kept++
			}
		}
		left = left[:kept]
	}
	l.setLinks(slot, chosen[:count])
}

func (l *linker) setLinks(slot uint32, to []uint32) { fillLinks(l.linksOf(slot), slot, to) }

func fillLinks(links *[degree]uint32, slot uint32, to []uint32) {
	for i := copy(links[:], to); i < degree; i++ {
		links[i] = slot
	}
}

// usedLinks leaves out the links to the slots beside.
func usedLinks(links *[degree]uint32, slot uint32) []uint32 {
	if unused := slices.Index(links[:freeLinks], slot); unused >= 0 {
		return links[:unused]
	}
	return links[:freeLinks]
}
