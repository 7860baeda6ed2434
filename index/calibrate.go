package index

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
)

const (
	trials = 1024
	trialK = 10
	// trialRecall is above the 0.99 that is promised, because the trials are only a sample.
	trialRecall = 0.994
)

// A trial is a point of the index, asked for as if it were not in it.
type trial struct {
	slot  uint32
	worst float32 // the closeness of its true k-th neighbour
}

// calibrate sets the least effort at which walks find the true neighbours of a sample, or none if by then a walk
// costs as much as a scan.
func (b *base) calibrate(ctx context.Context, threads int, vectorAt func(slot uint32) []float32) error {
	v := &Vectors{
		info: kv.VectorInfo{Dim: b.Dim, Metric: b.Metric}, base: b, unstored: vectorAt,
		delta: &delta[vectorRows]{changed: noNodes}, direct: noNodes,
	}
	b.vectors = newVectorCache(b.Count, b.Dim, 0)
	sample, r := make([]trial, trials), random.New(1)
	for i := range sample {
		offset, _ := r.Below(uint32(b.Count / trials))
		sample[i].slot = uint32(i*b.Count/trials) + offset
	}
	const group = 64
	err := parallel.Ranges(ctx, threads, trials, group, func(_, from, to int) error { return v.solve(sample[from:to]) })
	for effort := 2; err == nil && (trialK+effort)*scansPerStep < b.Count; effort += (effort + 2) / 3 {
		var found, measured atomic.Int64
		err = parallel.Ranges(ctx, threads, trials, group, func(_, from, to int) error {
			s := v.newSearch()
			defer s.release()
			for _, t := range sample[from:to] {
				count, err := s.attempt(t, effort)
				if err != nil {
					return err
				}
				found.Add(int64(count))
				measured.Add(int64(s.measured))
			}
			return nil
		})
		if measured.Load()/trials > int64(b.Count/4) {
			break
		}
		if float64(found.Load()) >= trialRecall*trials*trialK {
			b.Effort = effort
			break
		}
	}
	return err
}

func (s *search) beginTrial(t trial) {
	s.begin(Query{Vector: s.unstored(t.slot), K: trialK, Except: []uint32{s.base.nodes[t.slot]}})
}

// solve finds the true neighbours of trials that are near each other. Each block of codes serves all of them while it
// is in cache.
func (v *Vectors) solve(sample []trial) error {
	searches := make([]*search, len(sample))
	for i, t := range sample {
		searches[i] = v.newSearch()
		defer searches[i].release()
		searches[i].beginTrial(t)
	}
	count := uint32(v.base.Count)
	blocks := (count + scanBlock - 1) / scanBlock
	for i := range blocks {
		first := (i + sample[0].slot/scanBlock) % blocks * scanBlock // Starting nearby tightens the limits early.
		searches[0].slots = appendRange(searches[0].slots[:0], first, min(first+scanBlock, count))
		for _, s := range searches {
			if _, err := s.scanSlots(searches[0].slots); err != nil {
				return err
			}
		}
	}
	for i, s := range searches {
		sample[i].worst = s.best.kept[0].Score
	}
	return nil
}

// attempt returns how many true neighbours a walk finds.
func (s *search) attempt(t trial, effort int) (found int, err error) {
	s.beginTrial(t)
	s.query.Except = nil
	_, err = s.walkGraph(float64(effort), 1, t.slot)
	for _, match := range s.best.kept {
		if match.Score >= t.worst {
			found++
		}
	}
	return found, err
}
