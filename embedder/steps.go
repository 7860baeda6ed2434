package embedder

import (
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// stepTasks is the objective of one pair of partitions. A step is a count, a center's row, and that many contexts' rows.
type stepTasks struct {
	contrast
	window            int
	rate              float32
	centers, contexts *shelf
	groupOf           []uint16 // if set, only the contexts in group are trained
	group             uint16

	rooms, pieces [][]uint32 // of the spool, by worker; and the steps picked from each
	tasks         [][]uint32
	random        random.Stream
}

// maxStepContexts is both sides of the widest window.
const maxStepContexts = 200

// pick appends the steps of a piece of the spool whose rows are on the shelves.
func (s *stepTasks) pick(steps, piece []uint32, r random.Stream) []uint32 {
	centers, reach := s.centers.starts, task{random: r}
	for len(piece) > 0 {
		record := piece[1 : 1+piece[0]]
		piece = piece[1+len(record):]
		if s.window == 0 {
			if start := centers[record[0]>>stripeBits]; start != absent {
				steps = s.appendStep(steps, start+record[0]%stripeVertices, record[1:], nil)
			}
			continue
		}
		for i, vertex := range record {
			if start := centers[vertex>>stripeBits]; start != absent {
				before, after := reach.around(record, i, s.window)
				steps = s.appendStep(steps, start+vertex%stripeVertices, before, after)
			}
		}
	}
	return steps
}

func (s *stepTasks) appendStep(steps []uint32, center uint32, before, after []uint32) []uint32 {
	var rows [maxStepContexts + 1]uint32
	count, starts := 0, s.contexts.starts
	for _, vertices := range [...][]uint32{before, after} {
		for _, vertex := range vertices {
			start := starts[vertex>>stripeBits]
			rows[count] = start + vertex%stripeVertices
			if start != absent && rows[count] != center && count < maxStepContexts && s.inGroup(vertex) {
				count++
			}
		}
	}
	if count == 0 {
		return steps
	}
	return append(append(steps, uint32(count), center), rows[:count]...)
}

func (s *stepTasks) inGroup(vertex uint32) bool {
	return s.groupOf == nil || s.groupOf[vertex] == s.group
}

// cut divides the steps into tasks.
func (s *stepTasks) cut(pieces [][]uint32, r random.Stream) {
	s.tasks, s.random = s.tasks[:0], r
	for _, steps := range pieces {
		for len(steps) > 0 {
			end := 0
			for end < min(len(steps), diskTaskRows) {
				end += 2 + int(steps[end])
			}
			s.tasks, steps = append(s.tasks, steps[:end]), steps[end:]
		}
	}
}

func (s *stepTasks) draw(index int, t *task) {
	t.random, t.rate, t.rows, t.marks = s.random.Branch(uint64(index)), s.rate, t.rows[:0], t.marks[:0]
	s.listPool(t, func(place uint32) uint32 { return s.contexts.firstRow + place })
	for steps := s.tasks[index]; len(steps) > 0; steps = steps[2+steps[0]:] {
		t.rows, t.marks = append(t.rows, steps[1:2+steps[0]]...), append(t.marks, uint64(steps[0]))
	}
}

func (s *stepTasks) train(t *task, table vec.Table) { s.trainStars(t, table) }

// trainStars trains a task whose rows are the pool, and then for each mark a center and that many contexts.
func (c *contrast) trainStars(t *task, table vec.Table) {
	const ahead = 18 // rows
	steps, stars := c.start(t, table)
	prefetch(table, stars, 0, ahead)
	for _, contexts := range t.marks {
		prefetch(table, stars, ahead, 1+int(contexts))
		steps.step(stars[0], stars[1:1+contexts], nil)
		stars = stars[1+contexts:]
	}
}
