package embedder

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/vec"
)

// offsets trains a goal on sums: each row that the goal lists is an offset from the same row of another vertex, its
// whole. A task adds the two up in a table of its own, trains that, and passes each change on to both.
type offsets struct {
	walkGoal
	whole func(vertex uint32) uint32
	sums  sync.Pool // of *sums
}

// sums holds one goroutine's buffers.
type sums struct {
	table vec.Table
	task  task
	slots []uint32 // a hash table of rows, with each one's row in table plus 1
	first []int    // by row of table, where the task first lists it
}

// begin starts the offsets at zero.
func (o *offsets) begin(m *model) {
	for vertex := range uint32(len(m.learned)) {
		if o.whole(vertex) != vertex {
			clear(m.row(vertex))
		}
	}
}

func (o *offsets) maxRows(length int) int { return 2 * o.walkGoal.maxRows(length) }

// list appends the goal's rows, and then for each the row of its whole.
func (o *offsets) list(walk []uint32, t *task) {
	o.walkGoal.list(walk, t)
	for _, row := range t.rows {
		t.rows = append(t.rows, centerRow(o.whole(row/2))+row%2)
	}
}

func (o *offsets) train(t *task, table vec.Table) {
	s, _ := o.sums.Get().(*sums)
	if s == nil {
		s = &sums{}
	}
	defer o.sums.Put(s)
	own, wholes := t.rows[:len(t.rows)/2], t.rows[len(t.rows)/2:]
	s.task = task{rows: s.task.rows[:0], marks: t.marks, random: t.random, rate: t.rate}
	s.number(own)
	if len(s.table.Data) < len(own)*table.Stride {
		s.table = vec.NewTable(len(own), table.Stride)
	}
	const ahead = 4
	for row, i := range s.first {
		if row+ahead < len(s.first) {
			table.Prefetch([]uint32{own[s.first[row+ahead]], wholes[s.first[row+ahead]]})
		}
		f32.Add(s.table.Row(uint32(row)), table.Row(own[i]), table.Row(wholes[i]))
	}
	o.walkGoal.train(&s.task, s.table)
	for row, i := range s.first {
		change, offset, whole := s.table.Row(uint32(row)), table.Row(own[i]), table.Row(wholes[i])
		f32.Sub(change, change, offset)
		f32.Sub(change, change, whole)
		f32.Add(offset, offset, change)
		f32.Add(whole, whole, change)
	}
}

// number gives each distinct row a row of s.table, and lists those as the rows of s.task.
func (s *sums) number(rows []uint32) {
	width := bits.Len(uint(2 * len(rows)))
	s.slots, s.first = slices.Grow(s.slots[:0], 1<<width)[:1<<width], s.first[:0]
	clear(s.slots)
	for i, row := range rows {
		slot := row * 0x9E3779B1 >> (32 - width)
		for s.slots[slot] != 0 && rows[s.first[s.slots[slot]-1]] != row {
			slot = (slot + 1) % (1 << width)
		}
		if s.slots[slot] == 0 {
			s.first = append(s.first, i)
			s.slots[slot] = uint32(len(s.first))
		}
		s.task.rows = append(s.task.rows, s.slots[slot]-1)
	}
}
