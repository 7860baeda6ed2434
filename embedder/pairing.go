package embedder

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/walkers"
)

// pairing is the objective of an encoder that tells the pairs on short walks from random pairs. With a window of 1
// those are sampled edges.
type pairing struct {
	window, negatives int
	// skipGram draws negatives by frequency^0.75 instead of evenly, and scores by the cosine instead of the product.
	skipGram    bool
	variational bool

	*network
	noise []random.Alias
	pairs []nn.Pair
}

func (p pairing) embed(ctx context.Context, j *job, s shape, properties []string) (*model, error) {
	a, err := j.attributes(ctx, properties)
	if err != nil {
		return nil, err
	}
	heads := 1
	if p.variational {
		heads++
	}
	p.network = newNetwork(j, s, a.graph, nn.SparseInput(a.rows), heads, 1)
	if err := p.train(ctx); err != nil {
		return nil, err
	}
	vectors, err := p.infer(ctx)
	if err != nil {
		return nil, err
	}
	stored := &storedEncoder{Unit: p.skipGram}
	stored.finish(j.team(), vectors, linalg.Dense{})
	return a.model(vectors, p.network, stored)
}

func (p *pairing) train(ctx context.Context) error {
	plan := walkers.Plan{Walks: walkers.MaxWalks, Length: max(p.window+1, 4), Seed: p.seed}
	corpus, err := p.job.graph.Walks(ctx, plan)
	if err == nil && p.skipGram {
		p.noise, err = noise(ctx, p.job.graph, plan)
	}
	if err != nil {
		return err
	}
	// A step takes a walk from every vertex, or as many as fill a batch.
	size := int(corpus.Len() / walkers.MaxWalks)
	if p.whole == nil {
		size = max(1, p.batch()/plan.Length)
	}
	d, walks, errDone := p.descend(), 0, errors.New("done")
	err = corpus.Stream(ctx, func(wave *walkers.Wave) error {
		for i := range wave.Len() {
			if p.addPairs(wave.Walk(i)); (walks+i+1)%size != 0 {
				continue
			}
			if more, err := d.step(ctx, p.loss); !more {
				return cmp.Or(err, errDone)
			}
		}
		walks += wave.Len()
		return nil
	})
	if errors.Is(err, errDone) {
		return nil
	}
	return err
}

func (p *pairing) addPairs(walk []uint32) {
	for i, from := range walk {
		for _, to := range walk[i+1 : min(len(walk), i+1+p.window)] {
			p.pairs = append(p.pairs, nn.Pair{A: from, B: to})
		}
		if p.skipGram { // The paper pairs a walk's start with the rest.
			return
		}
	}
}

// loss takes up the pairs that have been added.
func (p *pairing) loss(r *random.Stream) float64 {
	positives := len(p.pairs)
	pool := make([]uint32, min(positives, p.graph.Len())) // In a batch, every further vertex is dear.
	for i := range pool {
		if pool[i], _ = r.Below(uint32(p.graph.Len())); p.skipGram {
			pool[i] = r.Draw(p.noise)
		}
	}
	for i := range positives {
		p.pairs[i].Weight = 1 / float32(positives)
		for range p.negatives {
			at, _ := r.Below(uint32(len(pool)))
			p.pairs = append(p.pairs, nn.Pair{A: p.pairs[i].A, B: pool[at], Weight: -p.pairs[i].Weight})
		}
	}
	pairs, tape := p.pairs, &p.tape
	p.pairs = p.pairs[:0]
	var vertices []uint32
	if p.whole == nil {
		vertices = renumber(pairs)
	}
	heads := p.forward(vertices, r)
	switch z := heads[0]; {
	case p.skipGram:
		return tape.PairLoss(tape.UnitRows(z), pairs)
	case p.variational:
		// Deviations start small, since noise of 1 in every dimension would drown the means for hundreds of steps.
		deviation := tape.Activate(tape.Shift(heads[1], -float32(math.Log(float64(z.Cols)))/2), nn.Exp)
		sample := tape.Add(z, tape.Times(deviation, nn.Constant(normalNoise(tape, z.Rows, z.Cols, r.Uint64()))))
		// The divergence is a mean over vertices, divided by their number, as in the authors' code.
		return tape.PairLoss(sample, pairs) + tape.DivergenceLoss(z, deviation, 1/float64(z.Rows)/float64(p.graph.Len()))
	default:
		return tape.PairLoss(z, pairs)
	}
}

// renumber lists the vertices of pairs, and replaces each by its place in the list.
func renumber(pairs []nn.Pair) (vertices []uint32) {
	for _, pair := range pairs {
		vertices = append(vertices, pair.A, pair.B)
	}
	slices.Sort(vertices)
	vertices = slices.Compact(vertices)
	for i := range pairs {
		a, _ := slices.BinarySearch(vertices, pairs[i].A)
		b, _ := slices.BinarySearch(vertices, pairs[i].B)
		pairs[i].A, pairs[i].B = uint32(a), uint32(b)
	}
	return vertices
}

func normalNoise(tape *nn.Tape, rows, cols int, seed uint64) linalg.Dense {
	noise := linalg.NewDense(rows, cols)
	tape.EachRow(rows, func(row int) {
		r := rand.New(new(random.New(seed, uint64(row))))
		for k := range cols {
			noise.At(row)[k] = float32(r.NormFloat64())
		}
	})
	return noise
}
