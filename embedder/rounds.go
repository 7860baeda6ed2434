package embedder

import (
	"context"
	"math"
	"math/bits"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// A trainer runs stochastic gradient descent on many cores, with a result that does not depend on how many.
//
// Lock-free threads, the usual way, race. Here the tasks go in rounds of a fixed size, and each task first says which
// rows it will touch. A row that only one task of the round touches is trained in place; in a large graph that is
// nearly every row. Of any other, each task gets a copy, and the copies' changes are added in task order.
type trainer struct {
	table     vec.Table // the parameters, and after them the copies
	rows      uint32    // of parameters
	roundSize int
	threads   int

	rounds   []round
	planners []planner
}

// An objective is what a trainer descends. Both methods are called from many goroutines at once.
type objective interface {
	// draw sets t.rows, and anything else of t that train needs, for the index-th task of a batch.
	draw(index int, t *task)
	// train updates the rows of t, which by now may name copies.
	train(t *task, table vec.Table)
}

// A task is a few microseconds of training, such as one walk.
type task struct {
	rows   []uint32
	marks  []uint64 // whatever else draw has to tell train
	random random.Stream
	rate   float32
	copies []rowCopy
	pairs  vec.Pairs // room for each step in turn
}

type rowCopy struct{ from, to uint32 }

type round struct {
	tasks  []task
	shared []sharedRow
}

// A sharedRow has count consecutive copies.
type sharedRow struct {
	row, firstCopy, count uint32
	scale                 float32
}

// newTrainer makes a trainer for tasks that list at most taskRows rows.
func newTrainer(rows, dim, taskRows, threads int) *trainer {
	size := roundSize(rows)
	return &trainer{
		table:     vec.NewTable(rows+size*min(taskRows, rows), dim),
		rows:      uint32(rows),
		roundSize: size,
		threads:   threads,
		planners:  make([]planner, threads),
	}
}

// roundSize keeps a round to a small share of the rows, or its tasks would too often miss each other's updates.
func roundSize(rows int) int {
	size := min(max(int(math.Sqrt(float64(rows)))/16, 1), maxRoundSize)
	return 1 << (bits.Len(uint(size)) - 1)
}

// trainerBytes is about what a trainer takes beside its parameters: the copies, and the plans of a batch.
func trainerBytes(rows int64, dim int) int64 {
	const taskRows = 512
	return int64(roundSize(int(rows)))*min(taskRows, rows)*4*int64(vec.Stride(dim)) + batchTasks*taskRows*12
}

const (
	maxRoundSize = 64
	// batchTasks is how many tasks are planned at once, in parallel. Their plans should stay in cache.
	batchTasks = 512
	// mergeRows is how many shared rows one goroutine merges at a time.
	mergeRows = 32
	// calmUses is how often a round can use a row before its changes are scaled down.
	calmUses = 8
)

// run trains count tasks. Calls give the same result as one larger call if count is a multiple of maxRoundSize.
func (tr *trainer) run(ctx context.Context, goal objective, count int) error {
	for first := 0; first < count; first += batchTasks {
		rounds, err := tr.plan(ctx, goal, first, min(batchTasks, count-first))
		if err != nil {
			return err
		}
		sizes := make([]int, 0, 2*len(rounds))
		for _, r := range rounds {
			sizes = append(sizes, len(r.tasks), (len(r.shared)+mergeRows-1)/mergeRows)
		}
		parallel.Phases(min(tr.threads, tr.roundSize), sizes, func(phase, index int) {
			if r := &rounds[phase/2]; phase%2 == 0 {
				tr.train(goal, &r.tasks[index])
			} else {
				tr.merge(r.shared[index*mergeRows : min((index+1)*mergeRows, len(r.shared))])
			}
		})
	}
	return nil
}

func (tr *trainer) plan(ctx context.Context, goal objective, first, count int) ([]round, error) {
	for len(tr.rounds)*tr.roundSize < count {
		tr.rounds = append(tr.rounds, round{tasks: make([]task, tr.roundSize)})
	}
	err := parallel.Ranges(ctx, tr.threads, count, tr.roundSize, func(worker, from, to int) error {
		r := &tr.rounds[from/tr.roundSize]
		r.tasks = r.tasks[:to-from]
		for i := range r.tasks {
			goal.draw(first+from+i, &r.tasks[i])
		}
		tr.planners[worker].assignCopies(r, tr.rows)
		return nil
	})
	return tr.rounds[:(count+tr.roundSize-1)/tr.roundSize], err
}

func (tr *trainer) train(goal objective, t *task) {
	for _, c := range t.copies {
		copy(tr.table.Row(c.to), tr.table.Row(c.from))
	}
	goal.train(t, tr.table)
}

// merge adds the copies' changes to their rows.
func (tr *trainer) merge(shared []sharedRow) {
	for _, s := range shared {
		row := tr.table.Row(s.row)
		f32.Scale(row, row, 1-s.scale*float32(s.count))
		for i := range s.count {
			f32.AddScaled(row, s.scale, tr.table.Row(s.firstCopy+i))
		}
	}
}

// A planner finds the rows that the tasks of a round share, through a hash table of all that they list.
type planner struct {
	slots     []rowUse
	slotOf    []uint32 // for each listed row, in order
	contested []uint32 // the slots of the shared rows
}

type rowUse struct {
	row      uint32
	uses     uint32 // 0 in an empty slot
	tasks    uint16
	lastTask uint16
	copy     uint32 // the one that lastTask has
}

func (p *planner) assignCopies(r *round, firstCopy uint32) {
	p.count(r)
	r.shared = r.shared[:0]
	for _, slot := range p.contested {
		use := &p.slots[slot]
		// Each task moves a row part of the way to where it should be. Added up, very many would overshoot.
		scale := max(1/float32(use.tasks), min(1, calmUses/float32(use.uses)))
		r.shared = append(r.shared, sharedRow{use.row, firstCopy, uint32(use.tasks), scale})
		use.copy, use.lastTask = firstCopy-1, maxRoundSize
		firstCopy += uint32(use.tasks)
	}
	slotOf := p.slotOf
	for number := range r.tasks {
		t := &r.tasks[number]
		t.copies = t.copies[:0]
		for i, slot := range slotOf[:len(t.rows)] {
			if use := &p.slots[slot]; use.tasks > 1 {
				if use.lastTask != uint16(number) {
					use.copy, use.lastTask = use.copy+1, uint16(number)
					t.copies = append(t.copies, rowCopy{use.row, use.copy})
				}
				t.rows[i] = use.copy
			}
		}
		slotOf = slotOf[len(t.rows):]
	}
}

func (p *planner) count(r *round) {
	listed := 0
	for i := range r.tasks {
		listed += len(r.tasks[i].rows)
	}
	width := bits.Len(uint(2 * listed))
	p.slots = append(p.slots[:0], make([]rowUse, 1<<width)...)
	p.slotOf, p.contested = p.slotOf[:0], p.contested[:0]
	for number := range r.tasks {
		for _, row := range r.tasks[number].rows {
			slot := row * 0x9E3779B1 >> (32 - width)
			for p.slots[slot].uses > 0 && p.slots[slot].row != row {
				slot = (slot + 1) % (1 << width)
			}
			use := &p.slots[slot]
			if use.uses == 0 || use.lastTask != uint16(number) {
				if use.tasks++; use.tasks == 2 {
					p.contested = append(p.contested, slot)
				}
			}
			use.row, use.uses, use.lastTask = row, use.uses+1, uint16(number)
			p.slotOf = append(p.slotOf, slot)
		}
	}
}
