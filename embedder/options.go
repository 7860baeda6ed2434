package embedder

import (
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

	companion string // the property that is written beside the vectors, if any
}

// Seed sets the seed, which is otherwise 0. One seed gives the same vectors on any number of threads.
func Seed(seed uint64) Option { return func(r *request) { r.seed = seed } }

// Labels embeds only the nodes that have any of these labels.
func Labels(labels ...string) Option { return func(r *request) { r.selection.Labels = labels } }

// Types uses only the edges of these types.
func Types(types ...string) Option { return func(r *request) { r.selection.Types = types } }

// Direction follows edges one way only.
func Direction(d kv.Direction) Option { return func(r *request) { r.selection.Direction = d } }

// Weight takes weights from an edge property, or with [walkers.Unweighted] ignores them.
func Weight(property string) Option { return func(r *request) { r.selection.Weight = property } }

// Replace disregards how the property's present vectors were made. Another method needs it.
func Replace() Option { return func(r *request) { r.replace = true } }

// NoIndex stores the vectors for exact search only.
func NoIndex() Option { return func(r *request) { r.noIndex = true } }

// Progress has report told how far each stage has come. Calls never overlap.
func Progress(report func(stage string, done, total int64)) Option {
	return func(r *request) { r.resources.Progress = report }
}
