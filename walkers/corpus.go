package walkers

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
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
	graph  *Graph
	plan   Plan
	starts []uint32 // shuffled, since training suffers when neighbours come in a row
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

// Corpus returns the walks of a plan over the graph.
func (g *Graph) Corpus(plan Plan) (*Corpus, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	plan.Walks, plan.Length = cmp.Or(plan.Walks, DefaultWalks), cmp.Or(plan.Length, DefaultLength)
	if plan.Rule == nil {
		plan.Rule = ByWeight{}
	}
	c := &Corpus{graph: g, plan: plan, starts: make([]uint32, 0, g.Len())}
	for vertex, degree := range g.degrees {
		if degree > 0 {
			c.starts = append(c.starts, uint32(vertex))
		}
	}
	rand.New(new(random.New(plan.Seed, shuffleStream))).Shuffle(len(c.starts), func(i, j int) {
		c.starts[i], c.starts[j] = c.starts[j], c.starts[i]
	})
	return c, nil
}

// Len returns the number of walks.
func (c *Corpus) Len() int64 { return int64(len(c.starts)) * int64(c.plan.Walks) }

// A Wave is consecutive walks of a corpus.
type Wave struct {
	// First is the position of the wave's first walk in the corpus. It is a multiple of [WaveUnit].
	First int64

	stride  int
	paths   []uint32
	lengths []uint32
}

// WaveUnit divides the size of every wave but the last.
const WaveUnit = 256

// Len returns the number of walks.
func (w *Wave) Len() int { return len(w.lengths) }

// Walk returns the vertices of the i-th walk.
func (w *Wave) Walk(i int) []uint32 { return w.paths[i*w.stride:][:w.lengths[i]] }

// Stream passes the walks to visit, wave by wave and in order. The next wave overwrites the last.
func (c *Corpus) Stream(ctx context.Context, visit func(*Wave) error) error {
	e := newEngine(c)
	for first := int64(0); first < c.Len(); first += int64(e.waveSize) {
		if err := e.walk(ctx, first, int(min(int64(e.waveSize), c.Len()-first))); err != nil {
			return err
		}
		if err := visit(&e.wave); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// streamAsStage is Stream with progress, for when walking is the whole job.
func (c *Corpus) streamAsStage(ctx context.Context, visit func(*Wave) error) error {
	meter := progress.Start(c.graph.resources.Progress, "walking", c.Len())
	return c.Stream(ctx, func(wave *Wave) error {
		defer meter.Add(wave.Len())
		return visit(wave)
	})
}

// All ranges over the walks as node ids. Each slice is the caller's to keep. It stops after the first error.
func (c *Corpus) All(ctx context.Context) iter.Seq2[[]string, error] {
	errStopped := errors.New("stopped")
	return func(yield func([]string, error) bool) {
		err := c.streamAsStage(ctx, func(wave *Wave) (err error) {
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

// A Summary describes the walks of a corpus.
type Summary struct {
	Walks    int64   `json:"walks"`
	Steps    int64   `json:"steps"`     // edges followed
	DeadEnds int64   `json:"dead_ends"` // walks that ended early
	Reached  float64 `json:"reached"`   // the share of the vertices that are on a walk
}

// Summarize makes all the walks, and counts them.
func (c *Corpus) Summarize(ctx context.Context) (Summary, error) {
	summary, reached := Summary{Walks: c.Len()}, len(c.starts)
	sinks := map[uint32]bool{} // Only the end of a walk can be a vertex at which none starts.
	err := c.streamAsStage(ctx, func(wave *Wave) error {
		for i := range wave.Len() {
			walk := wave.Walk(i)
			if summary.Steps += int64(len(walk) - 1); len(walk) < c.plan.Length {
				summary.DeadEnds++
			}
			if c.graph.selection.Direction != kv.Both && c.graph.degrees[walk[len(walk)-1]] == 0 {
				sinks[walk[len(walk)-1]] = true
			}
		}
		return nil
	})
	summary.Reached = float64(reached+len(sinks)) / float64(max(1, c.graph.Len()))
	return summary, err
}
