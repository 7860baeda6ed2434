package index

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
)

const (
	ownTrials     = 1024
	foreignTrials = 384
	trialK        = 10
	// trialRecall is above the 0.99 that is promised, because the trials are only a sample. They are also
	// harder than real queries, since a hidden point leaves a hole in the graph.
	trialRecall = 0.992
	// trialGroup is how many trials make a task.
	trialGroup = 64
)

// A trial is a query with a known answer.
type trial struct {
	vector []float32
	slot   uint32  // the point that it is, which is then hidden from it, or noSlot
	worst  float32 // the closeness of its true k-th neighbour
	// nearest and tenth are the gaps to its true neighbours.
	nearest, tenth float32
}

// calibrate measures how far walks must look, for the index's own points and for queries unlike them.
func (b *base) calibrate(ctx context.Context, threads int, vectorAt func(slot uint32) ([]float32, error)) error {
	v := &Vectors{
		info: kv.VectorInfo{Dim: b.Dim, Metric: b.Metric}, base: b, unstored: vectorAt,
		delta: &delta[vectorRows]{changed: noNodes}, direct: noNodes,
	}
	b.vectors = newVectorCache(b.Count, b.Dim, false)
	own, foreign, err := v.drawTrials()
	if err != nil {
		return err
	}
	if err := v.solveAll(ctx, threads, own); err != nil {
		return err
	}
	if b.Effort, err = v.leastEffort(ctx, threads, own, 2, maxEffort); err != nil || b.Effort == 0 {
		return err
	}
	nearest, tenth := func(t trial) float32 { return t.nearest }, func(t trial) float32 { return t.tenth }
	// A foreign query can cost a hundred times as much, so hardly any ordinary one may be taken for it outright.
	b.Horizon = min(1.3*percentile(own, tenth, 99), farthest)
	if err := v.solveAll(ctx, threads, foreign); err != nil {
		return err
	}
	if b.ForeignEffort, err = v.leastEffort(ctx, threads, foreign, b.Effort, maxEffort); err != nil {
		return err
	}
	b.Inside = percentile(own, nearest, 85)
	b.Outside = max(percentile(foreign, nearest, 20), 1.1*b.Inside, 1e-30)
	// Now that outlying points get a second walk, the first may do with less.
	less, err := v.leastEffort(ctx, threads, own, b.Effort/2, b.Effort-1)
	b.Effort = cmp.Or(less, b.Effort)
	return err
}

func percentile(trials []trial, gap func(trial) float32, percent int) float32 {
	sorted := slices.SortedFunc(slices.Values(trials), func(a, b trial) int { return cmp.Compare(gap(a), gap(b)) })
	return min(gap(sorted[len(sorted)*percent/100]), farthest)
}

// drawTrials returns points of the index, and foreign queries: means of a few points, and vectors that take each entry
// from another point.
func (v *Vectors) drawTrials() (own, foreign []trial, err error) {
	b, r := v.base, random.New(1)
	pointAt := func(slot uint32) []float32 {
		vector, failure := v.unstored(slot)
		if err = cmp.Or(err, failure); err != nil {
			return make([]float32, b.Dim)
		}
		return vector
	}
	for i := range ownTrials {
		offset, _ := r.Below(uint32(b.Count / ownTrials))
		slot := uint32(i*b.Count/ownTrials) + offset
		own = append(own, trial{vector: pointAt(slot), slot: slot})
	}
	anyPoint := func() []float32 {
		i, _ := r.Below(ownTrials)
		return own[i].vector
	}
	for i := range foreignTrials {
		vector, parts := make([]float32, b.Dim), []int{0, 2, 5}[i%3]
		for range parts {
			f32.AddScaled(vector, 1/float32(parts), anyPoint())
		}
		for k := 0; k < b.Dim && parts == 0; k++ {
			vector[k] = anyPoint()[k]
		}
		foreign = append(foreign, trial{vector: vector, slot: noSlot})
	}
	return own, foreign, err
}

// leastEffort returns the effort, from the given one to most, at which walks find the trials' true neighbours. It returns 0
// if by then a walk costs as much as a scan.
func (v *Vectors) leastEffort(ctx context.Context, threads int, trials []trial, effort, most int) (int, error) {
	var err error
	allowed := int64((1 - trialRecall) * trialK * float64(len(trials)))
	for ; err == nil && effort <= most && (trialK+effort)*(scansPerStep+effort/2) < v.base.Count; effort += (effort + 2) / 3 {
		var missed, measured atomic.Int64
		err = parallel.Ranges(ctx, threads, len(trials), trialGroup, func(_, from, to int) error {
			s := v.newSearch()
			defer s.release()
			for i := from; i < to && missed.Load() <= allowed; i++ {
				found, err := s.attempt(trials[i], effort)
				if err != nil {
					return err
				}
				missed.Add(int64(trialK - found))
				measured.Add(int64(s.measured))
			}
			return nil
		})
		if missed.Load() <= allowed {
			// A walk pays several times what a scan does for each code, and the more the longer its sorted list is.
			if measured.Load()/int64(len(trials))*int64(4+effort/32) > int64(v.base.Count) {
				break
			}
			return effort, err
		}
	}
	return 0, err
}

func (v *Vectors) solveAll(ctx context.Context, threads int, trials []trial) error {
	return parallel.Ranges(ctx, threads, len(trials), trialGroup, func(_, from, to int) error { return v.solve(ctx, trials[from:to]) })
}

// solve finds the true neighbours of trials.
func (v *Vectors) solve(ctx context.Context, trials []trial) error {
	queries := make([]Query, len(trials))
	for i, t := range trials {
		if queries[i] = (Query{Vector: t.vector, K: trialK}); t.slot != noSlot {
			queries[i].Except = []uint32{v.base.nodes[t.slot]}
		}
	}
	found, err := v.sweepAll(ctx, queries)
	for i, matches := range found {
		t, query := &trials[i], newScorer(v.info.Metric, trials[i].vector)
		t.worst = Closeness(v.info.Metric, matches[trialK-1].Score)
		t.nearest, t.tenth = v.base.gapOf(Closeness(v.info.Metric, matches[0].Score), query), v.base.gapOf(t.worst, query)
	}
	return err
}

// attempt returns how many true neighbours a walk finds.
func (s *search) attempt(t trial, effort int) (found int, err error) {
	s.begin(Query{Vector: t.vector, K: trialK})
	if _, err = s.walkGraph(float64(effort), 1, t.slot); err == nil && s.base.Outside > 0 {
		s.query.Effort = float64(effort) / float64(s.base.Effort)
		if wider, again := s.reconsider(1); again {
			s.reset()
			_, err = s.walkGraph(min(cmp.Or(wider, maxEffort), maxEffort), 1, t.slot)
		}
	}
	for _, match := range s.best.kept {
		if match.Score >= t.worst {
			found++
		}
	}
	return found, err
}
