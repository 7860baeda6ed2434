package embedder

import (
	"cmp"
	"context"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// jointHidden is the width of the network that reads the members' own vectors.
const jointHidden = 128

// appendCenters adds a row for each member: no guess, and its center.
func appendCenters(rows []float32, members []member) []float32 {
	for _, m := range members {
		rows = append(append(rows, 0), m.center...)
	}
	return rows
}

// descendJointly minimises L₁ + η·L₂ by turns of a batch of each. Both move the centers.
func (g *hyperedges) descendJointly(ctx context.Context, j *job, network *nn.SetNetwork, tr *trainer, centers *model, pairs *edgeTasks, eta float64) error {
	const epochs, batch, leastSteps, networkRate = 10, 64, 500, 0.003
	steps, rate := int64(max(leastSteps, epochs*g.Rows()/batch)), pairs.rate
	pairs.rate *= eta
	meter, r, tape := progress.Start(j.progress, "training", steps), random.New(j.seed, batchStream), &nn.Tape{Team: j.team()}
	var rows []float32
	for step := range steps {
		pairs.first = step * pairs.total / steps
		if err := tr.run(ctx, pairs, int((step+1)*pairs.total/steps-pairs.first)); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		examples, listed := &nn.Sets{Width: 1 + centers.dim}, []uint32{}
		add := func(members []uint32, truth bool) {
			rows = rows[:0]
			for _, row := range members {
				rows = appendCenters(rows, []member{{center: centers.row(row)}})
			}
			examples.Add(rows, truth)
			listed = append(listed, members...)
		}
		for range batch {
			edge, _ := r.Below(uint32(g.Rows()))
			members, _ := g.Row(int(edge))
			add(members, true)
			g.falsify(members, &r, func(swapped []uint32) { add(swapped, false) })
		}
		left := 1 - float64(step)/float64(steps)
		gradient := network.Descend(tape, examples, networkRate*left)
		for i, row := range listed {
			f32.AddScaled(centers.row(row), -float32(rate*left)*float32(examples.Len()), gradient.At(i)[1:1+centers.dim])
		}
		meter.Add(1)
	}
	return nil
}
