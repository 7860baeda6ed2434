package server

import (
	"context"
	"hash/maphash"
	"math"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder/plot"
	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A mapFrame is one line of a map's stream. Only the first has the nodes.
type mapFrame struct {
	Nodes []landmark `json:"nodes,omitempty"`
	Total int        `json:"total"`
	XY    []int16    `json:"xy"`
	Done  float64    `json:"done"`
}

// An atlas lays out maps, and keeps the finished one of each vector property. A layout belongs to the request that
// watches it, so nothing is computed for a page that has been closed.
type atlas struct {
	resources walkers.Resources
	turn      chan struct{} // held during t-SNE, of which one runs at a time
	finished  sync.Map      // property to finishedMap
}

type finishedMap struct {
	plot.Frame
	fingerprint uint64
}

func newAtlas(resources walkers.Resources) *atlas {
	return &atlas{resources: resources, turn: make(chan struct{}, 1)}
}

// stream sends a map's frames: the last alone if the map is known, and otherwise all, from the PCA plane on.
func (a *atlas) stream(ctx context.Context, s *cairn.Snapshot, property string, send func(mapFrame) error) error {
	named := false
	show := func(f plot.Frame) (err error) {
		frame := mapFrame{Total: f.Total, XY: quantize(f.XY), Done: f.Done}
		if !named {
			if frame.Nodes, err = newNamer(s).landmarks(ctx, f.Nodes); err != nil {
				return err
			}
		}
		named = true
		return send(frame)
	}
	if f, known := a.recall(ctx, s, property); known {
		return show(f)
	}
	if err := (plot.Map{Property: property, Layout: plot.PCA}).Animate(ctx, s.Snapshot, a.resources, func(f plot.Frame) error {
		f.Done = 0
		return show(f)
	}); err != nil {
		return err
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if f, known := a.recall(ctx, s, property); known {
		return show(f)
	}
	return plot.Map{Property: property}.Animate(ctx, s.Snapshot, a.resources, func(f plot.Frame) error {
		switch f.Done {
		case 0:
			return nil
		case 1:
			if err := a.keep(ctx, s, property, f); err != nil {
				return err
			}
		}
		return show(f)
	})
}

func (a *atlas) keep(ctx context.Context, s *cairn.Snapshot, property string, f plot.Frame) error {
	for other := range a.finished.Range {
		if !s.IsVectorProperty(other.(string)) {
			a.finished.Delete(other)
		}
	}
	fingerprint, err := fingerprintOf(ctx, s, property, f.Nodes)
	if err == nil {
		a.finished.Store(property, finishedMap{f, fingerprint})
	}
	return err
}

// recall takes a failed read for a changed map, whose new layout then reports the failure.
func (a *atlas) recall(ctx context.Context, s *cairn.Snapshot, property string) (plot.Frame, bool) {
	kept, known := a.finished.Load(property)
	if !known {
		return plot.Frame{}, false
	}
	m := kept.(finishedMap)
	fingerprint, err := fingerprintOf(ctx, s, property, m.Nodes)
	return m.Frame, err == nil && fingerprint == m.fingerprint
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprintOf sums up all that a map depends on: the metric, which nodes have a vector, and the vectors of its sample.
func fingerprintOf(ctx context.Context, s *cairn.Snapshot, property string, sample []uint32) (uint64, error) {
	info, err := s.VectorInfo(property)
	if err != nil {
		return 0, err
	}
	var sum maphash.Hash
	sum.SetSeed(fingerprintSeed)
	maphash.WriteComparable(&sum, info.Metric)
	for node := range roaring.Values(s.VectorSet(property)) {
		maphash.WriteComparable(&sum, node)
	}
	err = s.ScanVectors(property, roaring.BitmapOf(sample...), func(_ uint32, vector []float32) error {
		for _, x := range vector {
			maphash.WriteComparable(&sum, x)
		}
		return ctx.Err()
	})
	return sum.Sum64(), err
}

// quantize shortens a frame to a third, and is still finer than the deepest zoom.
func quantize(xy []float32) []int16 {
	scale, steps := math.MaxInt16/max(float64(f32.MaxAbs(xy)), 1e-30), make([]int16, len(xy))
	for i, x := range xy {
		steps[i] = int16(float64(x) * scale)
	}
	return steps
}

// checkDrawn checks the nodes of a drawing, which the page sends back so that its questions need no state here.
func checkDrawn(nodes []uint32) error {
	if len(nodes) > plot.DefaultSample || !slices.IsSorted(nodes) {
		return refusal.Errorf("a drawing has at most %d nodes, in ascending order", plot.DefaultSample)
	}
	return nil
}

type colorChoice struct {
	Color string
	Nodes []uint32
}

func colorGroups(_ context.Context, s *cairn.Snapshot, in colorChoice) ([]plot.Group, error) {
	if err := checkDrawn(in.Nodes); err != nil {
		return nil, err
	}
	return plot.Map{Color: in.Color}.Groups(s.Snapshot, in.Nodes)
}

type standInSearch struct {
	Property string
	Nodes    []uint32 // on the map
	Absent   []uint32
}

// standIns finds, for nodes that a map's sample lacks, the position in it of the node that is most like each.
func standIns(ctx context.Context, s *cairn.Snapshot, in standInSearch) (map[uint32]int, error) {
	if err := checkDrawn(in.Nodes); err != nil {
		return nil, err
	}
	if len(in.Absent) > 2*neighborsPerPage {
		return nil, refusal.Errorf("at most %d nodes can be placed at once", 2*neighborsPerPage)
	}
	info, err := s.VectorInfo(in.Property)
	if err != nil {
		return nil, err
	}
	absent := map[uint32][]float32{}
	err = s.ScanVectors(in.Property, roaring.BitmapOf(in.Absent...), func(node uint32, vector []float32) error {
		absent[node] = slices.Clone(vector)
		return nil
	})
	if err != nil {
		return nil, err
	}
	metric := info.Metric
	if metric == kv.Dot {
		metric = kv.Cosine // A map shows directions only.
	}
	rows, best := map[uint32]int{}, map[uint32]float32{}
	return rows, s.ScanVectors(in.Property, roaring.BitmapOf(in.Nodes...), func(drawn uint32, vector []float32) error {
		for node, own := range absent {
			closeness := index.Closeness(metric, index.Score(metric, own, vector))
			if record, known := best[node]; !known || closeness > record {
				best[node] = closeness
				rows[node], _ = slices.BinarySearch(in.Nodes, drawn)
			}
		}
		return ctx.Err()
	})
}
