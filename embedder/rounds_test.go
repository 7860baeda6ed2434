package embedder

import (
	"math"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/internal/vec"
)

// stirring is an objective whose result depends on the order of everything.
type stirring struct{ rows uint32 }

func (s stirring) draw(index int, t *task) {
	t.random, t.rows = random.New(uint64(index)), t.rows[:0]
	for range 20 {
		limit, _ := t.random.Below(s.rows)
		row, _ := t.random.Below(limit/8*limit/s.rows + 1)
		t.rows = append(t.rows, row)
	}
}

func (stirring) train(t *task, table vec.Table) {
	for i, row := range t.rows[1:] {
		table.Row(row)[0] += (table.Row(t.rows[i])[0]-table.Row(row)[0])/8 + t.random.Float32() - 0.5
	}
}

func TestRoundsMatchTrainingOnWholeCopies(t *testing.T) {
	const rows, tasks = 9000, 1001
	goal, tr := stirring{rows}, newTrainer(rows, 1, 20, 3)
	testgraph.Must(t, tr.run(t.Context(), goal, tasks))

	want := vec.NewTable(rows, 1)
	for first := 0; first < tasks; first += tr.roundSize {
		changes, uses, users := map[uint32]float32{}, map[uint32]float32{}, map[uint32]float32{}
		for index := first; index < min(tasks, first+tr.roundSize); index++ {
			var one task
			goal.draw(index, &one)
			private := vec.Table{Data: slices.Clone(want.Data), Stride: want.Stride}
			goal.train(&one, private)
			for i, row := range one.rows {
				if uses[row]++; !slices.Contains(one.rows[:i], row) {
					users[row]++
					changes[row] += private.Row(row)[0] - want.Row(row)[0]
				}
			}
		}
		for row, change := range changes {
			want.Row(row)[0] += change * max(1/users[row], min(1, calmUses/uses[row]))
		}
	}
	for row := range uint32(rows) {
		if got, want := tr.table.Row(row)[0], want.Row(row)[0]; math.Abs(float64(got-want)) > 1e-3 {
			t.Fatalf("row %d is %v, want %v", row, got, want)
		}
	}
}
