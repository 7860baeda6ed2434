package walkers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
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
		return 0, false, refuseArc(g.snapshot, owner, arc, fmt.Sprintf("has %q = %.40v, which is neither a time nor a number", g.clock, value))
	}
}

// A temporal walker has no use for back and tries, and keeps there the time of its last edge.
func (w *waiter) time() float64 { return math.Float64frombits(uint64(w.back)<<32 | uint64(w.tries)) }

func (w *waiter) setTime(t float64) {
	w.back, w.tries = uint32(math.Float64bits(t)>>32), uint32(math.Float64bits(t))
}

func (t Temporal) move(c *crew) error {
	cache := &c.graph.cache
	for first := true; len(c.walkers) > 0; first = false {
		if first || cache.links == nil {
			c.locate()
			cache.keepLater(c.walkers, c.steps)
		}
		for i := range slices.Backward(c.walkers) {
			if _, later := spanOf(c.walkers[i].span); later == 0 {
				c.end(i)
			}
		}
		t.draw(c)
		if cache.links != nil {
			t.followLinks(c)
		} else {
			t.followArcs(c)
		}
		c.advance()
	}
	return nil
}

// draw sets each walker's slot to an arc of its span. The earlier of two draws favours those that are near.
func (t Temporal) draw(c *crew) {
	cache, walkers := &c.graph.cache, c.walkers
	for i := range walkers {
		w := &walkers[i]
		share := w.random.Uint64() >> 1
		if t.Near && c.moved(w) {
			share = min(share, w.random.Uint64()>>1)
		}
		if start, count := spanOf(w.span); cache.tails == nil {
			offset, _ := bits.Mul64(share<<1, uint64(count))
			w.slot = start + uint32(offset)
		} else {
			w.slot = cache.atTail(start, count, (1-float64(share>>10)*0x1p-53)*cache.tails[start])
		}
	}
}

func (t Temporal) followArcs(c *crew) {
	cache := &c.graph.cache
	for i := range c.walkers {
		w := &c.walkers[i]
		if t.Near && c.moved(w) && cache.tied(w.span, w.slot) {
			cache.drawAmongTied(w)
		}
		w.next = cache.targets[w.slot]
		w.setTime(cache.times[w.slot])
	}
}

func (t Temporal) followLinks(c *crew) {
	links, walkers := c.graph.cache.links, c.walkers
	var drawn [crewSize]link
	for i := range walkers {
		drawn[i%crewSize] = links[walkers[i].slot]
	}
	for i := range walkers {
		w, l := &walkers[i], &drawn[i%crewSize]
		if t.Near && l.tied && c.moved(w) {
			c.graph.cache.drawAmongTied(w)
			l = &links[w.slot]
		}
		w.next, w.span = l.target, l.later
	}
}
