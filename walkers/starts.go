package walkers

import (
	"context"
	"math/rand/v2"

	"github.com/cairn/cairn/internal/random"
)

// listStarts lists the vertices that have an edge to follow, and where a pattern is followed, are at its start.
func (c *Corpus) listStarts() {
	g := c.walked
	_, patterned := c.plan.Rule.(Metapaths)
	c.starts = make([]uint32, 0, g.Len())
	for vertex, degree := range g.degrees {
		if degree > 0 && (!patterned || g.lanes.starts(g.lanes.of[vertex])) {
			c.starts = append(c.starts, uint32(vertex))
		}
	}
	rand.New(new(random.New(c.plan.Seed, shuffleStream))).Shuffle(len(c.starts), func(i, j int) {
		c.starts[i], c.starts[j] = c.starts[j], c.starts[i]
	})
}

// place puts walkers on their starts, given the position in the corpus of the first.
func (c *Corpus) place(walkers []walker, position int64) {
	next := int(position % int64(len(c.starts)))
	for i := range walkers {
		w := &walkers[i]
		if c.sources != nil && position+int64(i) >= int64(len(c.starts)) {
			w.here = w.random.Draw(c.sources)
			continue
		}
		if w.here, next = c.starts[next], next+1; next == len(c.starts) {
			next = 0
		}
	}
}

// startOnEdges has walks start at vertices in proportion to the weight of their edges, and adds as many as make up
// for the shortness that a trial finds.
func (c *Corpus) startOnEdges(ctx context.Context) error {
	g := c.walked
	strengths := make([]float32, g.Len())
	if g.evenWeight != 0 {
		for vertex, degree := range g.degrees {
			strengths[vertex] = float32(degree)
		}
	} else if err := g.Scan(ctx, func(_ int, vertex uint32, n Neighborhood) { strengths[vertex] = n.strength() }); err != nil {
		return err
	}
	c.sources = make([]random.Alias, g.Len())
	new(random.AliasBuilder).Build(c.sources, strengths)

	const trialWalks = 1024
	trial, round, steps := *c, int64(len(c.starts)), 0
	trial.size = round + trialWalks
	err := trial.stream(ctx, round, 0, func(wave *Wave) error {
		for i := range wave.Len() {
			steps += len(wave.Walk(i)) - 1
		}
		return nil
	})
	if err == nil {
		c.size *= int64(min(trialWalks*(c.plan.Length-1)/steps, MaxAttempts))
	}
	return err
}

func (n Neighborhood) strength() float32 {
	sum := 0.0
	for i := range n.Vertices {
		sum += float64(n.Weight(i))
	}
	return float32(sum)
}
