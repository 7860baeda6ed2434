package walkers

// A Rule chooses the steps of walks.
type Rule interface {
	check() error
	// move steps the crew's walkers until each has finished or is waiting.
	move(*crew) error
}

// ByWeight follows each edge of a vertex in proportion to its weight, and so evenly in a graph without weights.
type ByWeight struct{}

func (ByWeight) check() error { return nil }

func (ByWeight) move(c *crew) error {
	paths := c.wave.paths
	for len(c.walkers) > 0 {
		c.propose()
		walkers := c.walkers
		for i := len(walkers) - 1; i >= 0; i-- {
			w := &walkers[i]
			w.here, w.at = w.next, w.at+1
			if paths[w.at] = w.here; w.at == w.last {
				c.dismiss(i)
			}
		}
	}
	return nil
}
