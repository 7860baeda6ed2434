package embedder

import (
	"cmp"
	"context"
	"time"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// An Option is a choice that every method has. One that is not given stays as the property's record has it.
type Option func(*request)

type request struct {
	selection walkers.Selection
	seed      uint64
	metric    kv.Metric // that the property has been given
	replace   bool
	noIndex   bool
	resources walkers.Resources

	updates, refresh, fresh, dryRun bool
	retrains                        bool // an option was given that only a training can heed

	reserve func(ctx context.Context, bytes int64) (release func(), err error)
	// Tests set these.
	partitions         int
	checkpointInterval time.Duration

	job       *job   // once the graph is open
	former    string // see job
	companion string // the property that is written beside the vectors, if any
}

func (r *request) apply(options []Option) {
	for _, option := range options {
		option(r)
	}
}

func (r *request) memory() int64 {
	return max(cmp.Or(r.resources.MemoryBytes, memory.Default()), leastBudget)
}

func retraining(option Option) Option {
	return func(r *request) {
		option(r)
		r.retrains = true
	}
}

// Seed sets the seed, which is otherwise 0. One seed gives the same vectors on any number of threads.
func Seed(seed uint64) Option { return retraining(func(r *request) { r.seed = seed }) }

// Labels embeds only the nodes that have any of these labels.
func Labels(labels ...string) Option {
	return retraining(func(r *request) { r.selection.Labels = labels })
}

// Types uses only the edges of these types.
func Types(types ...string) Option { return retraining(func(r *request) { r.selection.Types = types }) }

// Direction follows edges one way only.
func Direction(d kv.Direction) Option {
	return retraining(func(r *request) { r.selection.Direction = d })
}

// Weight takes weights from an edge property, or with [walkers.Unweighted] ignores them.
func Weight(property string) Option {
	return retraining(func(r *request) { r.selection.Weight = property })
}

// Replace disregards how the property's present vectors were made. Another method needs it.
func Replace() Option { return retraining(func(r *request) { r.replace = true }) }

// Fresh keeps the recorded settings, but lets the vectors lie in a space of their own. Otherwise a retraining lands in
// the space of the vectors that it replaces, so that copies of those and models trained on them stay usable.
func Fresh() Option { return retraining(func(r *request) { r.fresh = true }) }

// Update trains nothing. It gives a vector to each node that lacks one, from the stored model and the node's edges and
// attributes, and leaves the others as they are. It commits as it goes, and takes no method or settings.
func Update() Option { return func(r *request) { r.updates = true } }

// Refresh is [Update], and also gives a new vector to each node whose edges have changed.
func Refresh() Option { return func(r *request) { r.updates, r.refresh = true, true } }

// DryRun changes nothing. The report has the method's settings and [Report.Needs].
func DryRun() Option { return func(r *request) { r.dryRun = true } }

// NoIndex stores the vectors for exact search only.
func NoIndex() Option { return func(r *request) { r.noIndex = true } }

// Reserve has reserve told how much of the memory budget a training is about to take. It may wait until that is free.
func Reserve(reserve func(ctx context.Context, bytes int64) (release func(), err error)) Option {
	return func(r *request) { r.reserve = reserve }
}

// Progress has report told how far each stage has come. Calls never overlap.
func Progress(report func(stage string, done, total int64)) Option {
	return func(r *request) { r.resources.Progress = report }
}
