package embedder

import (
	"math"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// A contrast raises log σ(c·u) for a center u and its contexts c, and log σ(−c′·u) for negatives c′ drawn by
// frequency^0.75. Unless it is plain, it departs from word2vec in two ways.
//
// word2vec spends five sixths of its time on negatives. Here fewer are drawn, and each weighs more, which leaves the
// expected gradient the same. They come from a pool for each task, so that few rows have to be fetched from memory.
//
// Every score starts from −log k, the best guess for an unrelated pair. Otherwise all vectors must grow a common part
// to say the same, and steps along that part diverge at twice the usual learning rate.
type contrast struct {
	negatives int
	noise     []random.Alias
	offset    float32
	pool      int
	samples   []int // by the number of contexts in a step, how many negatives it takes
}

const (
	// negativeWeight is about how many of word2vec's negatives one of ours stands for.
	negativeWeight = 5
	// stepContexts bounds the contexts of one step, since a larger one would overshoot.
	stepContexts = 20
	// lookahead is how many steps before their use rows are fetched.
	lookahead = 2
	// noisePower flattens the frequencies by which negatives are drawn.
	noisePower = 0.75
)

// newContrast returns a contrast for centers that have about the given number of contexts each.
func newContrast(frequencies []float64, negatives, contextsEach int, plain bool) contrast {
	c := contrast{negatives: negatives, noise: aliasOf(frequencies, noisePower)}
	weight, contexts := 1, 1
	if !plain {
		weight, contexts = min(negativeWeight, negatives), stepContexts
		c.offset = -float32(math.Log(float64(negatives)))
	}
	for count := range contexts + 1 {
		if samples := (count*negatives + weight - 1) / weight; count+samples <= vec.MaxPairs {
			c.samples = append(c.samples, samples)
		}
	}
	c.pool = max(32, min(4*contextsEach*negatives/weight, 1024))
	return c
}

// aliasOf returns the table that draws an index in proportion to a power of its weight.
func aliasOf(weights []float64, power float64) []random.Alias {
	raised, cells := make([]float32, len(weights)), make([]random.Alias, len(weights))
	for i, weight := range weights {
		raised[i] = float32(math.Pow(weight, power))
	}
	new(random.AliasBuilder).Build(cells, raised)
	return cells
}

// listPool appends the pool of negatives to a task's rows. row is centerRow or contextRow.
func (c *contrast) listPool(t *task, row func(vertex uint32) uint32) {
	for range c.pool {
		t.rows = append(t.rows, row(t.random.Draw(c.noise)))
	}
}

// A stepper takes the steps of one task.
type stepper struct {
	*contrast
	table vec.Table
	rate  float32
	rows  []uint32 // the pool
	drawn int
	pairs *vec.Pairs
}

// start returns the stepper of a task whose rows begin with the pool, and the other rows.
func (c *contrast) start(t *task, table vec.Table) (*stepper, []uint32) {
	table.Prefetch(t.rows[:c.pool])
	return &stepper{contrast: c, table: table, rate: t.rate, rows: t.rows[:c.pool], pairs: &t.pairs}, t.rows[c.pool:]
}

// step trains a center against its contexts, which come in two parts.
func (s *stepper) step(center uint32, before, after []uint32) {
	pairs, pool, drawn := s.pairs, s.rows, s.drawn
	for len(before)+len(after) > 0 {
		room := pairs.Rows[:len(s.samples)-1]
		early := copy(room, before)
		late := copy(room[early:], after)
		before, after = before[early:], after[late:]
		count := early + late
		for k := range pairs.Weights[:count] {
			pairs.Weights[k] = s.rate
		}
		samples := s.samples[count]
		weight := -s.rate * float32(count*s.negatives) / float32(samples)
		for range samples {
			if pool[drawn] != center { // With one table, a center can be drawn against itself.
				pairs.Rows[count], pairs.Weights[count] = pool[drawn], weight
				count++
			}
			if drawn++; drawn == len(pool) {
				drawn = 0
			}
		}
		pairs.Len, pairs.Offset = count, s.offset
		s.table.Train(center, pairs)
	}
	s.drawn = drawn
}

// prefetch fetches those of count rows, from the given one on, that exist.
func prefetch(table vec.Table, rows []uint32, from, count int) {
	table.Prefetch(rows[min(from, len(rows)):min(from+count, len(rows))])
}
