package embedder

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/progress"
)

// randomStart returns the model that is the first of each vertex's rows in a trainer, filled evenly from −size to size.
// All other rows stay zero.
func (j *job) randomStart(ctx context.Context, tr *trainer, vertices, rowsEach, dim int, size float32) (*model, error) {
	m := &model{dim: dim, data: tr.table.Data, stride: rowsEach * tr.table.Stride, learned: make([]bool, vertices)}
	return m, m.randomize(ctx, j, size)
}

// startSize gives a random center a length of about 0.4.
func startSize(dim int) float32 { return 0.7 / float32(math.Sqrt(float64(dim))) }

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
