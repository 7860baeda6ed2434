package embedder

import (
	"context"
	"errors"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A method that trains on walks has one of these. Both are called on the resolved method.
type (
	planning      interface{ plan() walkers.Plan }
	graphPlanning interface {
		planFor(context.Context, *job) (walkers.Plan, error)
	}
)

// MakesWalks reports whether [Walks] works for a method.
func MakesWalks(method Method) bool {
	_, plans := method.(planning)
	_, plansForGraph := method.(graphPlanning)
	return plans || plansForGraph
}

// Walks returns the walks that a method trains on. A nil method means [DeepWalk]. The caller must close them.
func Walks(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, method Method, selection walkers.Selection, seed uint64) (*walkers.Corpus, error) {
	if method == nil {
		method = methods[0]
	}
	method, _, err := resolve(method, nil)
	if err != nil {
		return nil, err
	}
	if !MakesWalks(method) {
		return nil, refusal.Errorf("%s makes no walks", method.Name())
	}
	j := &job{seed: seed, threads: parallel.Threads(resources.Threads), progress: resources.Progress, snapshot: s, selection: selection, memory: resources.MemoryBytes}
	if own, is := method.(selector); is {
		selection = own.selects(selection)
	}
	if j.graph, err = walkers.Open(ctx, s, selection, resources); err != nil {
		return nil, err
	}
	corpus, err := j.walksOf(ctx, method)
	if err != nil {
		return nil, errors.Join(err, j.graph.Close())
	}
	return corpus, nil
}

func (j *job) walksOf(ctx context.Context, method Method) (_ *walkers.Corpus, err error) {
	var plan walkers.Plan
	if simple, is := method.(planning); is {
		plan = simple.plan()
	} else if j.graph.Arcs() == 0 {
		return nil, refusal.Errorf("there are no edges among the selected nodes")
	} else if plan, err = method.(graphPlanning).planFor(ctx, j); err != nil {
		return nil, err
	}
	plan.Seed = j.seed
	return j.graph.Walks(ctx, plan)
}
