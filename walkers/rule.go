package walkers

import "context"

// A Rule chooses the steps of walks.
type Rule interface {
	check() error
	// move steps the crew's walkers until each has finished or is waiting.
	move(*crew) error
}

// A shapedRule walks a graph that it derives from the one that it is given.
type shapedRule interface {
	derive(context.Context, *Graph) (*Graph, error)
}

// ByWeight follows each edge of a vertex in proportion to its weight, and so evenly in a graph without weights.
type ByWeight struct{}

func (ByWeight) check() error { return nil }

func (ByWeight) move(c *crew) error {
	for len(c.walkers) > 0 {
		c.propose()
		c.advance()
	}
	return nil
}
