package walkers

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Node2Vec is the second-order walk of Grover and Leskovec (2016). Having come from t, it multiplies the weight of the
// edge to x by 1/P if x is t, by 1 if t has an edge to x, and by 1/Q otherwise. Zero means 1.
type Node2Vec struct{ P, Q float64 }

func (n Node2Vec) check() error {
	const limit = 1e6
	for _, value := range []float64{n.P, n.Q} {
		if !(value == 0 || value >= 1/limit && value <= limit) {
			return refusal.Errorf("p and q must be from %g to %g, not %g", 1/limit, limit, value)
		}
	}
	return nil
}

// A biasedCrew samples by rejection, which needs no table for each pair of edges (as in KnightKing, Yang et al. 2019).
// It proposes an edge by weight and throws a dart of height up to the ceiling, which hits if it is below the edge's
// bias. Darts below the floor hit without a search of the last vertex's neighbours. What the return edge's bias has
// above the ceiling is an area of its own, so that a small P does not make all the other darts miss.
type biasedCrew struct {
	*crew
	returning, outward float64
	floor, ceiling     float64

	hits   [crewSize]uint32 // 1 or 0
	unsure [crewSize]uint32
	probes [crewSize]probe
}

// A probe is a binary search for a walker's next vertex among the neighbours of its last.
type probe struct{ start, count, sought, walker uint32 }

func (n Node2Vec) move(c *crew) error {
	b := biasedCrew{crew: c, returning: 1 / cmp.Or(n.P, 1), outward: 1 / cmp.Or(n.Q, 1)}
	if b.returning == 1 && b.outward == 1 {
		return ByWeight{}.move(c)
	}
	b.floor, b.ceiling = min(1, b.outward), max(1, b.outward)

	// Those that were waiting for a search take it up first.
	unsure := b.unsure[:0]
	for i := range c.walkers {
		if c.walkers[i].next != noVertex {
			unsure = append(unsure, uint32(i))
		}
	}
	throw := b.throw
	if c.graph.evenWeight != 0 && c.graph.selection.Direction == kv.Both {
		throw = b.throwEvenly
	}
	for {
		b.search(unsure)
		if err := b.step(); err != nil || len(c.walkers) == 0 {
			return err
		}
		unsure = throw()
	}
}

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

// throw proposes each walker's next vertex, sets the hits that the darts decide alone, and lists the other walkers.
// The outcomes are random, so it computes them instead of branching on them.
func (b *biasedCrew) throw() (unsure []uint32) {
	b.propose()
	count, excess := uint32(0), b.returning-b.ceiling
	for i := range b.walkers {
		w := &b.walkers[i]
		if w.back == noVertex {
			b.hits[i] = 1
			continue
		}
		area := b.ceiling
		if excess > 0 {
			area += excess * b.returnShare(w)
		}
		height := w.random.Float64() * area
		w.next ^= (w.next ^ w.back) & -oneIf(height >= b.ceiling)
		returns, low := oneIf(w.next == w.back), oneIf(height < b.floor)
		b.hits[i] = returns&oneIf(height < b.returning) | low&^returns
		b.unsure[count%crewSize] = uint32(i)
		count += (returns | low) ^ 1
	}
	return b.unsure[:count]
}

// throwEvenly is throw for undirected graphs without weights. There the return edge can be left out of the proposals
// and be an area wholly of its own, which spares most misses at vertices of low degree.
func (b *biasedCrew) throwEvenly() (unsure []uint32) {
	b.locate()
	targets, walkers, count := b.graph.cache.targets, b.walkers, uint32(0)
	for i := range walkers {
		w := &walkers[i]
		start, degree := spanOf(w.span)
		offset, _ := w.random.Below(degree - oneIf(w.back != noVertex))
		w.slot, w.coin = start+offset, start+degree-1
	}
	// The last edge is not drawn. It stands in for the return edge.
	for i := range walkers {
		w := &walkers[i]
		w.next, w.coin = targets[w.slot], targets[w.coin]
	}
	for i := range walkers {
		w := &walkers[i]
		_, degree := spanOf(w.span)
		others, moved := float64(degree-1), oneIf(w.back != noVertex)
		height := w.random.Float64() * (b.ceiling*others + b.returning)
		returns := oneIf(height >= b.ceiling*others) & moved
		w.next ^= (w.next ^ w.coin) & -oneIf(w.next == w.back)
		w.next ^= (w.next ^ w.back) & -returns
		hit := returns | oneIf(height < b.floor*others) | (moved ^ 1)
		b.hits[i%crewSize], b.unsure[count%crewSize] = hit, uint32(i)
		count += hit ^ 1
	}
	return b.unsure[:count]
}

// returnShare is the share of the walker's edge weights that leads back.
func (b *biasedCrew) returnShare(w *walker) float64 {
	neighbors := b.graph.cached(w.here)
	at, found := slices.BinarySearch(neighbors.Vertices, w.back)
	switch {
	case !found:
		return 0
	case neighbors.weights == nil:
		return 1 / float64(len(neighbors.Vertices))
	}
	return float64(neighbors.weights[at]) / float64(b.graph.cache.strengths[w.here-b.graph.cache.first])
}

// waits marks, in place of a hit, a walker whose last vertex is outside the window.
const waits = 2

// search decides the unsure walkers. Their binary searches advance together, a level at a time.
func (b *biasedCrew) search(unsure []uint32) {
	cache, targets := &b.graph.cache, b.graph.cache.targets
	probes := b.probes[:0]
	for _, i := range unsure {
		w := &b.walkers[i]
		if start, count := spanOf(cache.span(w.back)); count > 0 {
			probes = append(probes, probe{start, count, w.next, i})
		} else {
			b.hits[i] = waits
		}
	}
	// A dart between floor and ceiling hits either the near vertices or the far ones, whichever have the higher bias.
	far := oneIf(b.outward > 1)
	var middles [crewSize]uint32
	for len(probes) > 0 {
		for i := range probes {
			middles[i%crewSize] = targets[probes[i].start+probes[i].count/2]
		}
		kept := uint32(0)
		for i, p := range probes {
			half, middle := p.count/2, middles[i%crewSize]
			b.hits[p.walker%crewSize] = oneIf(middle == p.sought) ^ far
			above := -oneIf(middle < p.sought)
			p.start += (half + 1) & above
			p.count = half - (^p.count&1)&above
			b.probes[kept%crewSize] = p
			kept += oneIf(p.count != 0) & oneIf(middle != p.sought)
		}
		probes = probes[:kept]
	}
}

// patience is how many darts, beyond one for each neighbour, may miss before the odds are worked out in full. By then
// that costs no more than the darts did, and it keeps an extreme P or Q from stalling a walk.
const patience = 64

// step moves the walkers whose darts hit.
func (b *biasedCrew) step() error {
	paths, walkers := b.paths, b.walkers
	for i := len(walkers) - 1; i >= 0; i-- {
		w, hit := &walkers[i], b.hits[i%crewSize]
		if hit == waits {
			b.halt(i)
			continue
		}
		if w.tries >= patience && hit == 0 && w.next != noVertex && w.tries >= patience+b.graph.degrees[w.here] {
			if err := b.drawExactly(w); err != nil {
				return err
			}
			hit = 1
		}
		w.tries = (w.tries + oneIf(w.next != noVertex)) &^ -hit
		w.back ^= (w.back ^ w.here) & -hit
		w.here ^= (w.here ^ w.next) & -hit
		w.at, w.next = w.at+hit, noVertex
		if paths != nil { // After a miss this writes the same again, which is cheaper than a branch.
			paths[w.at] = w.here
		} else if hit == 1 {
			b.record(w)
		}
		if w.at == w.last {
			b.dismiss(i)
		}
	}
	return nil
}

func (b *biasedCrew) drawExactly(w *walker) error {
	choices, err := b.graph.neighbors(w.here)
	if err != nil {
		return err
	}
	near, err := b.graph.neighbors(w.back)
	if err != nil {
		return err
	}
	total := 0.0
	for i, choice := range choices.Vertices {
		odds := float64(choices.Weight(i))
		if choice == w.back {
			odds *= b.returning
		} else if _, isNear := slices.BinarySearch(near.Vertices, choice); !isNear {
			odds *= b.outward
		}
		if total += odds; w.random.Float64()*total <= odds {
			w.next = choice
		}
	}
	return nil
}
