package walkers

import (
	"context"
	"sort"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
)

// keepLater narrows the span of each walker that has moved to the arcs after its time. The binary searches advance
// together, a level at a time.
func (c *cache) keepLater(walkers []walker, steps uint32) {
	var starts, counts, searching [crewSize]uint32
	var middles [crewSize]float64
	left := uint32(0)
	for i := range walkers {
		starts[i%crewSize], counts[i%crewSize] = spanOf(walkers[i].span)
		searching[left%crewSize] = uint32(i)
		left += oneIf(walkers[i].at+steps != walkers[i].last) & oneIf(counts[i%crewSize] != 0)
	}
	for left > 0 {
		for k, i := range searching[:left] {
			middles[k%crewSize] = c.times[starts[i%crewSize]+counts[i%crewSize]/2]
		}
		kept := uint32(0)
		for k, i := range searching[:left] {
			count, past := counts[i%crewSize], -oneIf(middles[k%crewSize] <= walkers[i].time())
			starts[i%crewSize] += (count/2 + 1) & past
			count = count/2 - (^count&1)&past
			counts[i%crewSize], searching[kept%crewSize] = count, i
			kept += oneIf(count != 0)
		}
		left = kept
	}
	for i := range walkers {
		start, count := spanOf(walkers[i].span)
		walkers[i].span = span(starts[i%crewSize])<<32 | span(start+count-starts[i%crewSize])
	}
}

// A link is all that a temporal step needs to know of an arc. It makes the step one wait for memory, and no search.
type link struct {
	later  span // the arcs of the target that come after this one
	target uint32
	tied   bool
}

const linkBytes = 16

// makeLinks does the search of keepLater once for each arc, in a cache that holds the whole graph.
func (c *cache) makeLinks(ctx context.Context, threads int) error {
	links := make([]link, len(c.targets))
	memory.Huge(bytesOf(links))
	err := parallel.Ranges(ctx, threads, len(c.spans)-1, crewSize, func(_, from, to int) error {
		var room [crewSize]walker
		walkers := room[:0]
		finish := func() {
			c.keepLater(walkers, 1)
			for i := range walkers {
				links[walkers[i].slot].later = walkers[i].span
			}
			walkers = room[:0]
		}
		for _, own := range c.spans[from:to] {
			start, count := spanOf(own)
			for slot := start; slot < start+count; slot++ {
				links[slot] = link{target: c.targets[slot], tied: c.tied(own, slot)}
				walkers = append(walkers, walker{span: c.spans[c.targets[slot]], slot: slot})
				if walkers[len(walkers)-1].setTime(c.times[slot]); len(walkers) == crewSize {
					finish()
				}
			}
		}
		finish()
		return nil
	})
	if err == nil {
		c.links = links
	}
	return err
}

// tied reports whether another arc of a span has the time of the one in a slot.
func (c *cache) tied(s span, slot uint32) bool {
	start, count := spanOf(s)
	return slot > start && c.times[slot-1] == c.times[slot] || slot+1 < start+count && c.times[slot+1] == c.times[slot]
}

// atTail returns the last of some arcs from which on the weights add up to tail.
func (c *cache) atTail(start, count uint32, tail float64) uint32 {
	tails := c.tails[start+1 : start+count]
	return start + uint32(sort.Search(len(tails), func(i int) bool { return tails[i] < tail }))
}

// drawAmongTied draws again among the arcs that are as late as the one in a walker's slot, whose order means nothing.
func (c *cache) drawAmongTied(w *walker) {
	start, count := spanOf(w.span)
	times, drawn := c.times[start:start+count], c.times[w.slot]
	first := uint32(sort.SearchFloat64s(times[:w.slot-start], drawn))
	end := uint32(sort.Search(len(times), func(i int) bool { return times[i] > drawn }))
	if c.tails == nil {
		offset, _ := w.random.Below(end - first)
		w.slot = start + first + offset
		return
	}
	most, least := c.tails[start+first], 0.0
	if end < count {
		least = c.tails[start+end]
	}
	w.slot = c.atTail(start+first, end-first, most-w.random.Float64()*(most-least))
}
