package walkers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Temporal follows edges in the order of their times (Nguyen et al. 2018): each is strictly later than the last, and
// a walk ends where there is none. Parallel edges count one by one, each by its weight. An edge without a time is
// never followed.
//
// Every vertex with an edge starts one walk. The others start on an edge that is drawn from the whole graph. Such
// walks end early, so a corpus has as many more as make up for that, but at most [MaxAttempts] for each that is asked.
type Temporal struct {
	// Time names an edge property that holds a time or a number, to use in place of the edges' own times.
	Time string
	// Near favours the edges that come soon after the last. Their chance falls evenly with their rank in time.
	Near bool
}

// MaxAttempts is how many temporal walks may stand in for one of full length.
const MaxAttempts = 8

// OwnTime is how files and queries name an edge's own time.
const OwnTime = "time"

func (Temporal) check() error { return nil }

func (t Temporal) derive(ctx context.Context, g *Graph) (*Graph, error) {
	clock := cmp.Or(t.Time, OwnTime)
	timed, err := g.derive(ctx, "by "+clock, func() (shape, error) { return shape{clock: clock}, nil })
	switch {
	case err != nil || timed.arcs > 0:
		return timed, err
	case clock == OwnTime:
		return nil, refusal.Errorf("no selected edge has a time; if a property holds it, name that with --time")
	}
	return nil, refusal.Errorf("no selected edge has the property %q", clock)
}

// timeOf returns the time of one of owner's arcs: in Unix seconds, unless it is a plain number.
func (r *reader) timeOf(owner uint32, arc kv.Arc) (seconds float64, has bool, err error) {
	g := r.graph
	if g.clock == OwnTime {
		return float64(arc.Time) / 1e6, arc.HasTime(), nil
	}
	props, err := g.snapshot.EdgeProps(owner, arc)
	switch value := props[g.clock].(type) {
	case nil:
		return 0, false, err
	case time.Time:
		return float64(value.UnixMicro()) / 1e6, true, nil
	case int64:
		return float64(value), true, nil
	case float64:
		return value, true, nil
	default:
		return 0, false, r.refuse(owner, arc, fmt.Sprintf("has %q = %.40v, which is neither a time nor a number", g.clock, value))
	}
}

// A temporal walker has no use for back and tries, and keeps there the time of its last edge.
func (w *waiter) time() float64 { return math.Float64frombits(uint64(w.back)<<32 | uint64(w.tries)) }

func (w *waiter) setTime(t float64) {
	bits := math.Float64bits(t)
	w.back, w.tries = uint32(bits>>32), uint32(bits)
}

func (t Temporal) move(c *crew) error {
	cache := &c.graph.cache
	for len(c.walkers) > 0 {
		c.locate()
		c.keepLater()
		walkers := c.walkers
		for i := range walkers {
			w := &walkers[i]
			start, count := spanOf(w.span)
			share := w.random.Float64()
			if t.Near && c.moved(w) {
				w.slot = cache.tied(start, count, cache.quantile(start, count, min(share, w.random.Float64())), w)
			} else {
				w.slot = cache.quantile(start, count, share)
			}
		}
		for i := range walkers {
			w := &walkers[i]
			w.next = cache.targets[w.slot]
			w.setTime(cache.times[w.slot])
		}
		c.advance()
	}
	return nil
}

// keepLater narrows each walker's span to the arcs after its time, and ends the walks that have none. The binary
// searches advance together, a level at a time.
func (c *crew) keepLater() {
	times, walkers := c.graph.cache.times, c.walkers
	var starts, counts, searching [crewSize]uint32
	var middles [crewSize]float64
	left := uint32(0)
	for i := range walkers {
		starts[i%crewSize], counts[i%crewSize] = spanOf(walkers[i].span)
		searching[left%crewSize] = uint32(i)
		left += oneIf(c.moved(&walkers[i]))
	}
	for left > 0 {
		for k, i := range searching[:left] {
			middles[k%crewSize] = times[starts[i%crewSize]+counts[i%crewSize]/2]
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
	for i := len(walkers) - 1; i >= 0; i-- {
		start, count := spanOf(walkers[i].span)
		later := start + count - starts[i%crewSize]
		if walkers[i].span = span(starts[i%crewSize])<<32 | span(later); later == 0 {
			c.end(i)
		}
	}
}

// quantile returns the arc at a share of the weight of a vertex's last count arcs.
func (c *cache) quantile(start, count uint32, share float64) uint32 {
	if c.tails == nil {
		return start + uint32(share*float64(count))
	}
	return c.atTail(start, count, (1-share)*c.tails[start])
}

// atTail returns the last of some arcs from which on the weights add up to tail.
func (c *cache) atTail(start, count uint32, tail float64) uint32 {
	tails := c.tails[start+1 : start+count]
	return start + uint32(sort.Search(len(tails), func(i int) bool { return tails[i] < tail }))
}

// tied draws again among those of a vertex's last count arcs that are as late as the one at slot, since their order
// means nothing.
func (c *cache) tied(start, count, slot uint32, w *walker) uint32 {
	times, at := c.times[start:start+count], int(slot-start)
	if (at == 0 || times[at-1] != times[at]) && (at == len(times)-1 || times[at+1] != times[at]) {
		return slot
	}
	first := uint32(sort.SearchFloat64s(times[:at], times[at]))
	end := uint32(sort.Search(len(times), func(i int) bool { return times[i] > times[at] }))
	if c.tails == nil {
		offset, _ := w.random.Below(end - first)
		return start + first + offset
	}
	most, least := c.tails[start+first], 0.0
	if end < count {
		least = c.tails[start+end]
	}
	return c.atTail(start+first, end-first, most-w.random.Float64()*(most-least))
}
