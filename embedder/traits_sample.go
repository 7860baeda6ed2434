package embedder

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// An edgeSample tallies all edges of a small graph, or those of evenly spread runs of nodes in a large one.
type edgeSample struct {
	partial bool
	labels  []string          // the commonest
	holders []*roaring.Bitmap // of each of labels

	count, acrossLabels, negative, timed int
	earliest, latest                     int64
	oneEnded                             labelMask // the labels that every edge has at exactly one end
	sources, targets                     roaring.Bitmap
	kinds                                map[edgeKind]bool
}

// A labelMask has a bit for each of a sample's labels.
type labelMask uint8

type edgeKind struct {
	ends [2]labelMask // the lesser first
	typ  string
}

const (
	sampleRuns = 64
	runArcs    = 1024
)

var errRunEnded = errors.New("the run is long enough")

func sampleEdges(ctx context.Context, s *kv.Snapshot, stats kv.Stats, selection walkers.Selection) (*edgeSample, error) {
	e := &edgeSample{earliest: math.MaxInt64, latest: math.MinInt64, oneEnded: math.MaxUint8, kinds: map[edgeKind]bool{}}
	for _, label := range commonestFirst(stats.Labels) {
		if len(e.labels) < 8 && (len(selection.Labels) == 0 || slices.Contains(selection.Labels, label)) {
			e.labels, e.holders = append(e.labels, label), append(e.holders, s.NodeSet(label))
		}
	}
	nodes := s.NodeSet(selection.Labels...)
	if stats.Edges == 0 || nodes.IsEmpty() {
		return e, nil
	}
	read := func(first, last uint32, direction kv.Direction, most int) error {
		err := s.Arcs(first, last, direction, nil, func(owner uint32, arcs []kv.Arc) error {
			typ := s.EdgeType(arcs[0])
			if nodes.Contains(owner) && (len(selection.Types) == 0 || slices.Contains(selection.Types, typ)) {
				e.add(owner, arcs, typ, nodes)
			}
			if most -= len(arcs); most <= 0 {
				return errRunEnded
			}
			return ctx.Err()
		})
		if errors.Is(err, errRunEnded) {
			return nil
		}
		return err
	}
	if e.partial = stats.Edges+stats.Hyperedges > 2*sampleRuns*runArcs; !e.partial {
		return e, read(nodes.Minimum(), nodes.Maximum(), kv.Out, math.MaxInt)
	}
	count := nodes.GetCardinality()
	for run := range min(count, sampleRuns) {
		first, _ := nodes.Select(uint32(run * count / min(count, sampleRuns))) // These ranks are below the count.
		last, _ := nodes.Select(uint32((run+1)*count/min(count, sampleRuns) - 1))
		// Both ways, or a sample would seldom show that a source is also a target.
		if err := errors.Join(read(first, last, kv.Out, runArcs), read(first, last, kv.In, runArcs)); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *edgeSample) add(owner uint32, arcs []kv.Arc, typ string, selected *roaring.Bitmap) {
	own := e.labelsOf(owner)
	var last edgeKind
	for _, arc := range arcs {
		if !selected.Contains(arc.Node) {
			continue
		}
		from, to := arc.Ends(owner)
		e.sources.Add(from)
		e.targets.Add(to)
		other := e.labelsOf(arc.Node)
		if kind := (edgeKind{[2]labelMask{min(own, other), max(own, other)}, typ}); kind != last {
			e.kinds[kind], last = true, kind
		}
		e.oneEnded &= own ^ other
		if e.count++; own&other == 0 && own != other {
			e.acrossLabels++
		}
		if arc.Weight < 0 {
			e.negative++
		}
		if arc.HasTime() {
			e.timed, e.earliest, e.latest = e.timed+1, min(e.earliest, arc.Time), max(e.latest, arc.Time)
		}
	}
}

func (e *edgeSample) labelsOf(node uint32) (mask labelMask) {
	for i, holders := range e.holders {
		if holders.Contains(node) {
			mask |= 1 << i
		}
	}
	return mask
}
