package embedder

import (
	"context"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// randomStart returns a trainer with the given number of rows for each of count vertices, and the model that is the
// first row of each, filled evenly from −size to size.
func (j *job) randomStart(count, rowsEach, dim, taskRows int, size float32) (*trainer, *model) {
	tr := newTrainer(rowsEach*count, dim, taskRows, j.threads)
	m := &model{dim: dim, data: tr.table.Data, stride: rowsEach * tr.table.Stride, learned: make([]bool, count)}
	j.team().EachRow(count, func(row int) {
		linalg.Randomize(m.row(uint32(row)), size, random.New(j.seed, initStream, uint64(row)))
	})
	return tr, m
}

// runTasks trains what is left of total tasks, and keeps *first at the number of those before the batch being drawn.
func (s *stage) runTasks(ctx context.Context, tr *trainer, goal objective, name string, first *int64, total int64) (err error) {
	const reportTasks = 16 * batchTasks
	meter := progress.Start(s.progress, name, total)
	meter.Add(int(s.resumeAt))
	for *first = s.resumeAt; *first < total && err == nil; *first += reportTasks {
		count := int(min(reportTasks, total-*first))
		if err = tr.run(ctx, goal, count); err == nil {
			err = s.reached(ctx, *first+int64(count))
		}
		meter.Add(count)
	}
	return err
}
