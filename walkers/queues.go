package walkers

import "sync"

// A squad is about a crew of waiters for one window. Queues are lists of them, and so make no garbage.
type squad struct {
	waiters [squadSize]waiter
	count   int
}

const (
	squadBytes = 4096 // a size that the allocator does not round up
	squadSize  = crewSize - 1
)

// spareSquads outlive a stream, so that the next does not need room for as many again until the collector has run.
type spareSquads []*squad

// queues holds the walkers that wait for each window, but for those in the squads that crews are still filling.
type queues struct {
	mu    sync.Mutex
	full  [][]*squad // by window
	spare *spareSquads
}

// wait puts a walker in the queue of a window.
func (c *crew) wait(w *waiter, window uint32) {
	s := c.open[window]
	if s == nil || s.count == squadSize {
		s = c.queues.exchange(s, window)
		c.open[window] = s
	}
	s.waiters[s.count] = *w
	s.count++
}

// exchange queues a full squad, if given one, and returns an empty one.
func (q *queues) exchange(full *squad, window uint32) (empty *squad) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if full != nil {
		q.full[window] = append(q.full[window], full)
	}
	if last := len(*q.spare) - 1; last >= 0 {
		empty, *q.spare = (*q.spare)[last], (*q.spare)[:last]
		return empty
	}
	return new(squad)
}

// recruit makes a squad the crew, and hands it back empty.
func (c *crew) recruit(s *squad) {
	c.walkers = c.room[:s.count]
	for i := range c.walkers {
		c.walkers[i].waiter = s.waiters[i]
	}
	s.count = 0
	c.queues.mu.Lock()
	defer c.queues.mu.Unlock()
	*c.queues.spare = append(*c.queues.spare, s)
}

// takeFullest empties the longest queue, and returns its window, its squads and their number of walkers.
func (q *queues) takeFullest(crews []crew) (window int, squads []*squad, walkers int) {
	for number, full := range q.full {
		count := len(full) * squadSize
		for i := range crews {
			if s := crews[i].open[number]; s != nil {
				count += s.count
			}
		}
		if count > walkers {
			window, walkers = number, count
		}
	}
	squads, q.full[window] = q.full[window], nil
	for i := range crews {
		if s := crews[i].open[window]; s != nil {
			squads, crews[i].open[window] = append(squads, s), nil
		}
	}
	return window, squads, walkers
}
