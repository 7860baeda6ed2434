package embedder

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/walkers"
)

// skipGram raises log σ(c·u) for each center u and context c within a window of a walk, and log σ(−c′·u) for
// negatives c′ drawn by frequency^0.75. Unless it is plain, it departs from word2vec in three ways.
//
// word2vec spends five sixths of its time on negatives. Here fewer are drawn, and each weighs more, which leaves the
// expected gradient the same. They come from a pool for each walk, so that few rows have to be fetched from memory.
//
// Every score starts from −log k, the best guess for an unrelated pair. Otherwise all vectors must grow a common part
// to say the same, and steps along that part diverge at twice the usual learning rate.
//
// A vertex's vector is the sum of its center and its context, which are two noisy estimates of its place.
type skipGram struct {
	window, negatives int
	rate              float32
	plain             bool

	seed    uint64
	noise   []random.Alias
	wave    *walkers.Wave
	total   int64
	offset  float32
	pool    int
	samples []int // by the number of contexts in a step, how many negatives it takes
}

const (
	// negativeWeight is about how many of word2vec's negatives one of ours stands for.
	negativeWeight = 5
	// stepContexts bounds the contexts of one step, since a larger one would overshoot.
	stepContexts = 20
	// startLength/√3 is the length of the random vectors that training starts from.
	startLength = 0.7
	// lookahead is how many steps before their use rows are fetched.
	lookahead = 2
)

func (sg *skipGram) prepare() {
	weight, contexts := 1, 1
	if !sg.plain {
		weight, contexts = min(negativeWeight, sg.negatives), stepContexts
		sg.offset = -float32(math.Log(float64(sg.negatives)))
	}
	for count := range contexts + 1 {
		if samples := (count*sg.negatives + weight - 1) / weight; count+samples <= vec.MaxPairs {
			sg.samples = append(sg.samples, samples)
		}
	}
	sg.pool = max(32, min(4*(sg.window+1)*sg.negatives/weight, 1024))
}

// A vertex's two rows lie side by side, since a walk touches both.
func centerRow(vertex uint32) uint32  { return 2 * vertex }
func contextRow(vertex uint32) uint32 { return 2*vertex + 1 }

// learn trains on the walks of a plan.
func (sg *skipGram) learn(ctx context.Context, j *job, plan walkers.Plan, dim int) (*model, error) {
	plan.Seed, sg.seed = j.seed, j.seed
	corpus, err := j.graph.Corpus(plan)
	if err != nil {
		return nil, err
	}
	if sg.noise, err = noise(ctx, j.graph, plan); err != nil {
		return nil, err
	}
	sg.prepare()
	tr := newTrainer(2*j.graph.Len(), dim, sg.pool+2*plan.Length, j.threads)
	m := &model{dim: dim, data: tr.table.Data, stride: 2 * tr.table.Stride, learned: make([]bool, j.graph.Len())}
	if err := m.randomize(ctx, j, startLength/float32(math.Sqrt(float64(dim)))); err != nil {
		return nil, err
	}
	sg.total = corpus.Len()
	meter := progress.Start(j.progress, "training", sg.total)
	err = corpus.Stream(ctx, func(wave *walkers.Wave) error {
		defer meter.Add(wave.Len())
		for i := range wave.Len() {
			walk := wave.Walk(i) // Any vertex in between starts a walk of its own.
			m.learned[walk[0]], m.learned[walk[len(walk)-1]] = true, true
		}
		sg.wave = wave
		return tr.run(ctx, sg, wave.Len())
	})
	if err != nil || sg.plain {
		return m, err
	}
	return m, j.eachVertex(ctx, func(vertex uint32) {
		f32.Add(m.row(vertex), m.row(vertex), tr.table.Row(contextRow(vertex))[:dim])
	})
}

// noise returns the distribution of negatives, from the frequencies in one walk from each vertex.
func noise(ctx context.Context, graph *walkers.Graph, plan walkers.Plan) ([]random.Alias, error) {
	plan.Walks = 1
	corpus, err := graph.Corpus(plan)
	if err != nil {
		return nil, err
	}
	counts := make([]int64, graph.Len())
	err = corpus.Stream(ctx, func(wave *walkers.Wave) error {
		for i := range wave.Len() {
			for _, vertex := range wave.Walk(i) {
				counts[vertex]++
			}
		}
		return nil
	})
	weights, cells := make([]float32, len(counts)), make([]random.Alias, len(counts))
	for vertex, count := range counts {
		root := math.Sqrt(float64(count))
		weights[vertex] = float32(root * math.Sqrt(root))
	}
	new(random.AliasBuilder).Build(cells, weights)
	return cells, err
}

// draw lists the pool of negatives, then the walk's centers, then its contexts.
func (sg *skipGram) draw(index int, t *task) {
	position, walk := sg.wave.First+int64(index), sg.wave.Walk(index)
	t.random = random.New(sg.seed, taskStream, uint64(position))
	t.rate = sg.rate * float32(1-float64(position)/float64(sg.total))
	t.rows = t.rows[:0]
	for range sg.pool {
		t.rows = append(t.rows, contextRow(t.random.Draw(sg.noise)))
	}
	for _, vertex := range walk {
		t.rows = append(t.rows, centerRow(vertex))
	}
	for _, vertex := range walk {
		t.rows = append(t.rows, contextRow(vertex))
	}
}

func (sg *skipGram) train(t *task, table vec.Table) {
	pool, rest := t.rows[:sg.pool], t.rows[sg.pool:]
	centers, contexts := rest[:len(rest)/2], rest[len(rest)/2:]
	fetch := func(rows []uint32, from, count int) {
		table.Prefetch(rows[min(from, len(rows)):min(from+count, len(rows))])
	}
	fetch(centers, 0, lookahead)
	fetch(contexts, 0, lookahead+sg.window)
	fetch(pool, 0, len(pool))

	pairs, drawn := vec.Pairs{Offset: sg.offset}, 0
	for i, center := range centers {
		fetch(centers, i+lookahead, 1)
		fetch(contexts, i+lookahead+sg.window, 1)
		reach, _ := t.random.Below(uint32(sg.window)) // A random reach makes near contexts count more.
		before, after := contexts[max(0, i-int(reach)-1):i], contexts[i+1:min(len(contexts), i+int(reach)+2)]
		for len(before)+len(after) > 0 {
			room := pairs.Rows[:len(sg.samples)-1]
			early := copy(room, before)
			late := copy(room[early:], after)
			before, after = before[early:], after[late:]
			count := early + late
			pairs.Len = count + sg.samples[count]
			for k := range pairs.Weights[:count] {
				pairs.Weights[k] = t.rate
			}
			weight := -t.rate * float32(count*sg.negatives) / float32(sg.samples[count])
			for k := count; k < pairs.Len; k++ {
				pairs.Rows[k], pairs.Weights[k] = pool[drawn], weight
				if drawn++; drawn == len(pool) {
					drawn = 0
				}
			}
			table.Train(center, &pairs)
		}
	}
}
