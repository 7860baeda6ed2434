package walkers

import (
	"context"
	"math/bits"
)

// A Summary describes the walks of a corpus.
type Summary struct {
	Walks    int64   `json:"walks"`
	Steps    int64   `json:"steps"`     // edges followed
	DeadEnds int64   `json:"dead_ends"` // walks that ended early
	Reached  float64 `json:"reached"`   // the share of the vertices that are on a walk
}

// Summarize makes all the walks, and counts them.
func (c *Corpus) Summarize(ctx context.Context) (Summary, error) {
	summary, reached := Summary{Walks: c.Len()}, make([]uint64, c.graph.Len()/64+1)
	_, fewStarts := c.plan.Rule.(Metapaths)
	err := c.streamAsStage(ctx, 0, func(wave *Wave) error {
		var ends [2]uint32
		for i := range wave.Len() {
			walk := wave.Walk(i)
			if summary.Steps += int64(len(walk) - 1); len(walk) < c.plan.Length {
				summary.DeadEnds++
			}
			if !fewStarts { // Then any vertex in between starts a walk of its own.
				ends = [2]uint32{walk[0], walk[len(walk)-1]}
				walk = ends[:]
			}
			for _, vertex := range walk {
				reached[vertex/64] |= 1 << (vertex % 64)
			}
		}
		return nil
	})
	for _, word := range reached {
		summary.Reached += float64(bits.OnesCount64(word))
	}
	summary.Reached /= float64(max(1, c.graph.Len()))
	return summary, err
}
