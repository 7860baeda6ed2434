package walkers

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/refusal"
)

// A Plan says which walks to make.
type Plan struct {
	// Rule chooses each step. Nil means [ByWeight].
	Rule Rule
	// Walks is how many start at each vertex that has an edge to follow. Zero means [DefaultWalks].
	Walks int
	// Length is how many vertices a walk has, unless it meets a dead end. Zero means [DefaultLength].
	Length int
	Seed   uint64
}

// The defaults and limits of a [Plan].
const (
	DefaultWalks  = 10
	DefaultLength = 80
	MaxWalks      = 1_000_000
	MaxLength     = 10_000
)

// A Corpus is the walks of a plan. They are made afresh, and the same, each time that it is read.
type Corpus struct {
	graph, walked *Graph // The second is derived from the first if the rule needs that.
	plan          Plan
	size          int64
	starts        []uint32       // shuffled, since training suffers when neighbours come in a row
	sources       []random.Alias // if set, draws the starts after the first round
}

// The purposes for which random streams are drawn from a plan's seed.
const (
	shuffleStream = iota
	walkStream
)

// Check reports why a plan is invalid.
func (p Plan) Check() error {
	switch {
	case p.Walks < 0 || p.Walks > MaxWalks:
		return refusal.Errorf("walks must be from 1 to %d, not %d", MaxWalks, p.Walks)
	case p.Length < 0 || p.Length == 1 || p.Length > MaxLength:
		return refusal.Errorf("length must be from 2 to %d, not %d", MaxLength, p.Length)
	case p.Rule != nil:
		return p.Rule.check()
	}
	return nil
}

// Walks returns the walks of a plan over the graph. The rules [Metapaths], [PerType] and [Temporal] read the snapshot
// again, and their corpus is valid until the graph is walked by another of those.
func (g *Graph) Walks(ctx context.Context, plan Plan) (c *Corpus, err error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	plan.Walks, plan.Length = cmp.Or(plan.Walks, DefaultWalks), cmp.Or(plan.Length, DefaultLength)
	if plan.Rule == nil {
		plan.Rule = ByWeight{}
	}
	c = &Corpus{graph: g, walked: g, plan: plan}
	if rule, is := plan.Rule.(shapedRule); is {
		if c.walked, err = rule.derive(ctx, g); err != nil {
			return nil, err
		}
	}
	if _, err := c.walked.share(0); err != nil {
		return nil, err
	}
	c.listStarts()
	c.size = int64(len(c.starts)) * int64(plan.Walks)
	if c.walked.clock != "" {
		err = c.startOnEdges(ctx)
	}
	return c, err
}

// Len returns the number of walks.
func (c *Corpus) Len() int64 { return c.size }

// Close closes the graph of the corpus, for a caller that was given only this.
func (c *Corpus) Close() error { return c.graph.Close() }

// A Wave is consecutive walks of a corpus.
type Wave struct {
	// First is the position of the wave's first walk in the corpus. It is a multiple of 256.
	First int64

	stride  int
	paths   []uint32
	lengths []uint32
}

// waveUnit divides the size of every wave but the last.
const waveUnit = 256

// Len returns the number of walks.
func (w *Wave) Len() int { return len(w.lengths) }

// Walk returns the vertices of the i-th walk.
func (w *Wave) Walk(i int) []uint32 { return w.paths[i*w.stride:][:w.lengths[i]] }

// endAt ends a walk at a place of the paths.
func (w *Wave) endAt(at uint32) { w.lengths[at/uint32(w.stride)] = at%uint32(w.stride) + 1 }

// Stream passes the walks to visit, wave by wave and in order. The next wave overwrites the last.
func (c *Corpus) Stream(ctx context.Context, visit func(*Wave) error) error {
	return c.stream(ctx, 0, 0, visit)
}

// stream makes the walks from a position on, and leaves visit the reserved bytes of the budget.
func (c *Corpus) stream(ctx context.Context, first, reserved int64, visit func(*Wave) error) error {
	e, err := newEngine(ctx, c, reserved)
	if err != nil {
		return err
	}
	for ; first < c.size && err == nil; first += int64(e.flightSize) {
		err = e.fly(ctx, first, int(min(int64(e.flightSize), c.size-first)), visit)
	}
	return cmp.Or(err, ctx.Err(), e.close())
}

// streamAsStage is Stream with progress, for when walking is the whole job.
func (c *Corpus) streamAsStage(ctx context.Context, reserved int64, visit func(*Wave) error) error {
	meter := progress.Start(c.graph.resources.Progress, "walking", c.Len())
	return c.stream(ctx, 0, reserved, func(wave *Wave) error {
		defer meter.Add(wave.Len())
		return visit(wave)
	})
}

// All ranges over the walks as node ids. Each slice is the caller's to keep. It stops after the first error.
func (c *Corpus) All(ctx context.Context) iter.Seq2[[]string, error] {
	errStopped := errors.New("stopped")
	return func(yield func([]string, error) bool) {
		err := c.streamAsStage(ctx, 0, func(wave *Wave) (err error) {
			for i := range wave.Len() {
				ids := make([]string, len(wave.Walk(i)))
				for at, vertex := range wave.Walk(i) {
					if ids[at], err = c.graph.snapshot.ID(c.graph.Node(vertex)); err != nil {
						return err
					}
				}
				if !yield(ids, nil) {
					return errStopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}
