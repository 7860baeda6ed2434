package index

import (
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
	// trialRecall is above the 0.99 that is promised, because the trials are only a sample.
	trialRecall = 0.993
	// trialGroup is how many trials make a task.
	trialGroup = 64
)

// A trial is a query with a known answer.
type trial struct {
	vector []float32
	slot   uint32  // the point that it is, which is then hidden from it, or noSlot
	worst  float32 // the closeness of its true k-th neighbour
	gap    float32 // the same as a gap
}

// calibrate measures how far walks must look, for the index's own points and for queries unlike them.
func (b *base) calibrate(ctx context.Context, threads int, vectorAt func(slot uint32) []float32) (err error) {
	v := &Vectors{
		info: kv.VectorInfo{Dim: b.Dim, Metric: b.Metric}, base: b, unstored: vectorAt,
		delta: &delta[vectorRows]{changed: noNodes}, direct: noNodes,
	}
	b.vectors = newVectorCache(b.Count, b.Dim, 0)
	own, foreign := v.drawTrials()
	if b.Effort, err = v.leastEffort(ctx, threads, own, 2); err != nil || b.Effort == 0 {
		return err
	}
	gaps := make([]float32, len(own))
	for i, t := range own {
		gaps[i] = t.gap
	}
	slices.Sort(gaps)
	// A foreign query costs a hundred times as much, so hardly any ordinary one may be taken for it.
	b.Horizon = min(1.3*gaps[len(gaps)*99/100], farthest)
	b.ForeignEffort, err = v.leastEffort(ctx, threads, foreign, 4*b.Effort)
	return err
}

// drawTrials returns points of the index, and foreign queries: means of a few points, and vectors that take each entry
// from another point.
func (v *Vectors) drawTrials() (own, foreign []trial) {
	b, r := v.base, random.New(1)
	for i := range ownTrials {
		offset, _ := r.Below(uint32(b.Count / ownTrials))
		slot := uint32(i*b.Count/ownTrials) + offset
		own = append(own, trial{vector: v.unstored(slot), slot: slot})
	}
	anyPoint := func() []float32 {
		slot, _ := r.Below(uint32(b.Count))
		return v.unstored(slot)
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
	return own, foreign
}

// leastEffort returns the effort, from the given one up, at which walks find the trials' true neighbours. It returns 0
// if by then a walk costs as much as a scan.
func (v *Vectors) leastEffort(ctx context.Context, threads int, trials []trial, effort int) (int, error) {
	err := parallel.Ranges(ctx, threads, len(trials), trialGroup, func(_, from, to int) error { return v.solve(trials[from:to]) })
	allowed := int64((1 - trialRecall) * trialK * float64(len(trials)))
	for ; err == nil && effort <= maxBeam/4 && (trialK+effort)*scansPerStep < v.base.Count; effort += (effort + 2) / 3 {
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
			if measured.Load()/int64(len(trials)) > int64(v.base.Count/4) {
				break
			}
			return effort, err
		}
	}
	return 0, err
}

// solve finds the true neighbours of trials. Each block of codes serves all of them while it is in cache.
func (v *Vectors) solve(trials []trial) error {
	searches := make([]*search, len(trials))
	for i, t := range trials {
		q := Query{Vector: t.vector, K: trialK}
		if t.slot != noSlot {
			q.Except = []uint32{v.base.nodes[t.slot]}
		}
		searches[i] = v.newSearch()
		defer searches[i].release()
		searches[i].begin(q)
	}
	count := uint32(v.base.Count)
	blocks := (count + scanBlock - 1) / scanBlock
	var slots []uint32
	for i := range blocks {
		first := (i + trials[0].slot/scanBlock) % blocks * scanBlock // Starting nearby tightens the limits early.
		slots = appendRange(slots[:0], first, min(first+scanBlock, count))
		for _, s := range searches {
			if _, err := s.scanSlots(slots); err != nil {
				return err
			}
		}
	}
	for i, s := range searches {
		trials[i].worst, trials[i].gap = s.best.kept[0].Score, s.limit
	}
	return nil
}

// attempt returns how many true neighbours a walk finds.
func (s *search) attempt(t trial, effort int) (found int, err error) {
	s.begin(Query{Vector: t.vector, K: trialK})
	_, err = s.walkGraph(float64(effort), 1, t.slot)
	for _, match := range s.best.kept {
		if match.Score >= t.worst {
			found++
		}
	}
	return found, err
}
