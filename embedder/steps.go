package embedder

import (
	"slices"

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

	pickers []picker   // by worker
	pieces  [][]uint32 // the steps picked from each of some pieces of the spool
	tasks   [][]uint32
	random  random.Stream
}

// maxStepContexts is both sides of the widest window.
const maxStepContexts = 200

// A picker holds one goroutine's buffers.
type picker struct {
	piece []uint32
	// Of one record: the places of the centers that are on the shelf, the rows of such contexts, and for each place
	// how many of those come before it.
	centers, contexts, before []uint32
}

// pick appends the steps of a picker's piece whose rows are on the shelves.
func (s *stepTasks) pick(steps []uint32, p *picker, r random.Stream) []uint32 {
	centers := s.centers.starts
	for piece := p.piece; len(piece) > 0; {
		record := piece[1 : 1+piece[0]]
		piece = piece[1+len(record):]
		if s.window > 0 {
			steps = s.pickFromWalk(steps, p, record, &r)
		} else if start := centers[record[0]>>stripeBits]; start != absent {
			center := start + record[0]%stripeVertices
			s.sift(p, record[1:])
			steps = appendStep(steps, center, slices.DeleteFunc(p.contexts, func(row uint32) bool { return row == center }), nil)
		}
	}
	return steps
}

func (s *stepTasks) pickFromWalk(steps []uint32, p *picker, walk []uint32, r *random.Stream) []uint32 {
	s.sift(p, walk)
	for _, place := range p.centers {
		reach, _ := r.Below(uint32(s.window)) // As in [task.around].
		i, vertex := int(place), walk[place]
		from, to := p.before[max(0, i-int(reach)-1)], p.before[min(len(walk), i+int(reach)+2)]
		steps = appendStep(steps, s.centers.starts[vertex>>stripeBits]+vertex%stripeVertices, p.contexts[from:p.before[i]], p.contexts[p.before[i+1]:to])
	}
	return steps
}

// sift fills in what a picker knows of a record. It runs partitions² times for each vertex, and so has no branch that
// could be mispredicted: the top bit of a start says that it is absent.
func (s *stepTasks) sift(p *picker, record []uint32) {
	centers, contexts, before := resized(p.centers, len(record)), resized(p.contexts, len(record)), resized(p.before, len(record)+1)
	centerStarts, contextStarts := s.centers.starts, s.contexts.starts
	var centerCount, contextCount uint32
	for i, vertex := range record {
		start := contextStarts[vertex>>stripeBits]
		if s.groupOf != nil && !s.inGroup(vertex) {
			start = absent
		}
		centers[centerCount], contexts[contextCount], before[i] = uint32(i), start+vertex%stripeVertices, contextCount
		centerCount += ^centerStarts[vertex>>stripeBits] >> 31
		contextCount += ^start >> 31
	}
	before[len(record)] = contextCount
	p.centers, p.contexts, p.before = centers[:centerCount], contexts[:contextCount], before
}

func appendStep(steps []uint32, center uint32, before, after []uint32) []uint32 {
	if len(before)+len(after) == 0 {
		return steps
	}
	return append(append(append(steps, uint32(len(before)+len(after)), center), before...), after...)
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
