package embedder

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// A course is a [contrast] to be trained from disk, as GraphVite and PyTorch-BigGraph do. The centers and contexts are
// files, each cut into partitions. A pass writes its records to a spool. Then, for each pair of partitions, it brings
// the two into memory and trains the pairs of the spool that lie in them, with negatives from the contexts at hand.
//
// Fetching rows as the walks need them would be simpler, but would move each row hundreds of times.
type course struct {
	stage             string
	dim               int
	rate              float64
	negatives, passes int
	plain             bool // see [contrast]
	// window makes each record a walk. Without one it is a star: a center, and then its contexts.
	window int
	// oneTable takes the contexts from the centers' file.
	oneTable bool
	// evenNoise draws as negatives all the contexts that occur alike.
	evenNoise bool
	// groupOf, if set, draws each context's negatives from the vertices of its own number. Each group is a further
	// reading of the spool.
	groupOf []uint16
	// write makes the records of a pass.
	write func(ctx context.Context, pass int, add func(record []uint32) error) error
}

const (
	// maxPartitions bounds the readings of the spool, which are their square.
	maxPartitions = 48
	// vertexBytes is what a training from disk holds for every vertex.
	vertexBytes = 10
	// diskTaskRows is about how many rows a task has besides its negatives.
	diskTaskRows = 256
)

// partitionBytes is the memory for training on one pair of partitions.
func partitionBytes(g extent, dim, partitions int) int64 {
	const noiseBytes, stepBytes = 40, 16 << 20
	rows := int64(shelfRows(g.vertices, partitions))
	return rows*(2*4*int64(vec.Stride(dim))+noiseBytes) + trainerBytes(2*rows, dim) + stepBytes
}

type diskTraining struct {
	course
	*job
	model  *model
	counts []uint32 // of each vertex as a context, in the first pass
	spool  spool

	trainer           *trainer
	centers, contexts *shelf
	steps             stepTasks
	frequencies       []float64
}

// trainFromDisk returns the centers as a model on disk, with the contexts as its spare.
func (j *job) trainFromDisk(ctx context.Context, c course) (_ *model, err error) {
	d := &diskTraining{course: c, job: j, counts: make([]uint32, j.graph.Len())}
	if d.model, err = j.newDiskModel(c.dim); err != nil {
		return nil, err
	}
	if err := d.model.randomize(ctx, j, startSize(c.dim)); err != nil {
		return nil, err
	}
	if c.window > 0 {
		if err := j.warmStart(ctx, d.model, d.model.spare()); err != nil {
			return nil, err
		}
	}
	if d.spool.file, err = j.scratch(); err != nil {
		return nil, err
	}
	total := int64(c.passes * j.partitions)
	stage, err := j.newStage(ctx, total, d.model.file.store(), d.model.spareFile.store())
	for pass := 0; pass < c.passes && err == nil; pass++ {
		if err = d.fillSpool(ctx, pass); err == nil {
			err = d.trainPass(ctx, pass, stage)
		}
	}
	return d.model, err
}

// fillSpool and trainPass take turns with the memory.
func (d *diskTraining) fillSpool(ctx context.Context, pass int) error {
	d.trainer, d.centers, d.contexts, d.steps, d.frequencies = nil, nil, nil, stepTasks{}, nil
	d.reclaim()
	defer d.reclaim()
	defer d.graph.Release()
	d.spool.reset()
	err := d.write(ctx, pass, func(record []uint32) error {
		markLearned(d.model.learned, record)
		for i := 1 - min(d.window, 1); i < len(record) && pass == 0; i++ {
			d.counts[record[i]]++
		}
		return d.spool.add(record)
	})
	if err != nil {
		return err
	}
	return d.spool.flush()
}

func (d *diskTraining) trainPass(ctx context.Context, pass int, stage *stage) error {
	meter := progress.Start(d.progress, fmt.Sprintf("%s, pass %d of %d", d.stage, pass+1, d.passes), d.partitions*d.partitions)
	rows := shelfRows(int64(d.graph.Len()), d.partitions)
	d.trainer = newTrainer(2*rows, d.dim, d.contrast([]float64{1}).pool+diskTaskRows+1+maxStepContexts, d.threads)
	for i, s := range []**shelf{&d.centers, &d.contexts} {
		floats := rows * d.trainer.table.Stride
		*s = &shelf{job: d.job, rows: d.trainer.table.Data[i*floats:][:floats], firstRow: uint32(i * rows), starts: make([]uint32, stripesOf(int64(d.graph.Len())))}
	}
	order := rand.New(new(random.New(d.seed, taskStream, uint64(pass)))).Perm(d.partitions)
	for turn, centers := range order {
		done := int64(pass*d.partitions + turn + 1)
		for i := range order {
			if done <= stage.resumeAt {
				meter.Add(1)
				continue
			}
			// Each turn starts on the contexts that the last ended on.
			contexts := order[(i+turn*(d.partitions-1))%d.partitions]
			if err := d.trainPair(ctx, pass, centers, contexts); err != nil {
				return err
			}
			meter.Add(1)
		}
		if turn+1 < d.partitions && !stage.isDue() {
			continue
		}
		if err := d.putAway(ctx); err != nil {
			return err
		}
		if err := stage.reached(ctx, done); err != nil {
			return err
		}
	}
	return nil
}

func (d *diskTraining) putAway(ctx context.Context) error {
	if err := d.centers.hold(ctx, nil, 0); err != nil {
		return err
	}
	return d.contexts.hold(ctx, nil, 0)
}

func (d *diskTraining) contrast(frequencies []float64) contrast {
	return newContrast(frequencies, d.negatives, max(d.window+1, starEdges), d.plain)
}

// bring puts a pair of partitions on the shelves, and returns the shelf that has the contexts.
func (d *diskTraining) bring(ctx context.Context, centers, contexts int) (*shelf, error) {
	file := d.model.spareFile
	if d.oneTable { // No row may be on both shelves.
		if err := d.contexts.hold(ctx, nil, 0); err != nil {
			return nil, err
		}
		file = d.model.file
	}
	if err := d.centers.hold(ctx, d.model.file, centers); err != nil || d.oneTable && centers == contexts {
		return d.centers, err
	}
	return d.contexts, d.contexts.hold(ctx, file, contexts)
}

func (d *diskTraining) trainPair(ctx context.Context, pass, centers, contexts int) error {
	contextShelf, err := d.bring(ctx, centers, contexts)
	if err != nil {
		return err
	}
	groups := 1
	if d.groupOf != nil {
		groups += int(slices.Max(d.groupOf))
	}
	for group := 0; group < groups && err == nil; group++ {
		d.steps.groupOf, d.steps.group = d.groupOf, uint16((group+pass)%groups)
		err = d.trainGroup(ctx, pass, centers, contexts, contextShelf)
	}
	return err
}

// frequency is how much a vertex counts among the negatives of the group that is being trained.
func (d *diskTraining) frequency(vertex uint32) float64 {
	switch {
	case !d.steps.inGroup(vertex):
		return 0
	case d.evenNoise:
		return float64(min(d.counts[vertex], 1))
	}
	return float64(d.counts[vertex])
}

func (d *diskTraining) trainGroup(ctx context.Context, pass, centers, contexts int, contextShelf *shelf) error {
	if d.frequencies = contextShelf.gather(d.frequency, d.frequencies); !slices.ContainsFunc(d.frequencies, func(f float64) bool { return f > 0 }) {
		return nil
	}
	s := &d.steps
	s.contrast, s.window, s.centers, s.contexts = d.contrast(d.frequencies), d.window, d.centers, contextShelf
	s.rate = float32(d.rate * (1 - (float64(pass)+0.5)/float64(d.passes))) // The same for all partitions.
	s.pieces, s.pickers = resized(s.pieces, 2*d.partitions), resized(s.pickers, d.threads)
	pair := random.New(d.seed, taskStream, uint64(pass), uint64(centers), uint64(contexts))
	for some := range slices.Chunk(rand.New(new(pair)).Perm(len(d.spool.ends)), 2*d.partitions) {
		err := parallel.For(ctx, d.threads, len(some), func(worker, i int) (err error) {
			p := s.pickers[worker] // Beside another's, it would share a cache line.
			if p.piece, err = d.spool.read(some[i], p.piece); err == nil {
				s.pieces[i] = s.pick(s.pieces[i][:0], &p, pair.Branch(uint64(some[i])))
			}
			s.pickers[worker] = p
			return err
		})
		if err != nil {
			return err
		}
		s.cut(s.pieces[:len(some)], pair.Branch(^uint64(some[0])))
		if err := d.trainer.run(ctx, s, len(s.tasks)); err != nil {
			return err
		}
	}
	return nil
}
