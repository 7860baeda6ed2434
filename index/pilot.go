package index

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/memory"
)

// Linking is nine tenths of a build, and slowest on vectors so like noise that calibration will throw the graph away. So
// a large build first tries a few stretches of slots. A stretch is easier than the whole: if a walk that measures a third
// of it still misses neighbours, walks over the whole would gain little on a scan.
const (
	pilots      = 3
	pilotSlots  = 1 << 15
	pilotTrials = 128
	pilotEffort = 256
	// clearContrast is the gap to the tenth neighbour, as a share of that to a typical point, up to which a graph is
	// built without trying. Noise has 0.35 in 16 dimensions and 0.75 in 128.
	clearContrast = 0.5
)

func (b *builder) worthLinking(ctx context.Context) (bool, error) {
	if b.Count < (pilots+1)*pilotSlots || b.capacity < pilotSlots {
		return b.Count >= leastLinked, nil
	}
	points := b.codeRoom.head(pilotSlots)
	if b.codePages.inPlace() { // The room is taken.
		points = newCodeTable(pilotSlots, b.Dim)
	}
	passed, failed := 0, 0
	for i := 0; max(passed, failed) <= pilots/2; i++ { // The majority decides.
		first := uint32((2*i+1)*b.Count/(2*pilots) - pilotSlots/2)
		if err := b.copyCodes(nil, appendRange(nil, first, first+pilotSlots), &points); err != nil {
			return false, err
		}
		switch can, err := navigable(ctx, b.threads, points, b.Dim); {
		case err != nil:
			return false, err
		case can:
			passed++
		default:
			failed++
		}
	}
	return passed > failed, nil
}

// navigable reports whether walks can find the neighbours of points, going by their codes alone.
func navigable(ctx context.Context, threads int, points codeTable, dim int) (bool, error) {
	var w beam
	trials, contrasts := newCodeTable(pilotTrials, dim), make([]float32, pilotTrials)
	worst := make([]float32, pilotTrials)
	for i := range uint32(pilotTrials) {
		trials.set(i, points.at(i*pilotSlots/pilotTrials))
		var nearest []ranked
		var sum float32
		for row, gap := range w.measure(trials.at(i), &points, w.consecutive(0, pilotSlots)) {
			nearest, _ = keepNearest(nearest, rank(gap, uint32(row)), trialK+1) // The first is the point itself.
			sum += min(gap, 4)                                                  // No outlier weighs more than an opposite.
		}
		worst[i] = gapOf(nearest[trialK])
		contrasts[i] = worst[i] / max(sum/pilotSlots, 1e-30)
	}
	if slices.Sort(contrasts); contrasts[pilotTrials/2] <= clearContrast {
		return true, nil
	}
	local := &base{baseHeader: baseHeader{Dim: dim}}
	rows, err := local.plant(ctx, threads, points)
	if err != nil {
		return false, err
	}
	if err := local.link(ctx, threads, memory.Aligned[uint32](pilotSlots*degree), func(int) {}); err != nil {
		return false, err
	}
	missed := 0
	for i := range uint32(pilotTrials) {
		const least = trialK + pilotEffort
		w.start(pilotSlots, breadth{k: trialK, least: least, most: least, cells: 4 + pilotEffort})
		w.seen[slices.Index(rows, i*pilotSlots/pilotTrials)] = w.walk
		_ = w.explore(local, trials.at(i), local.tree.homeOf(&w.ruler, trials.at(i)), nil) // All is in memory, so nothing can fail.
		for _, item := range w.nearest[:trialK] {
			if gapOf(item) > worst[i] {
				missed++
			}
		}
	}
	return missed <= pilotTrials*trialK/100, nil
}
