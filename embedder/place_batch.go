package embedder

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/kv"
)

// A batch places several newcomers, which may lean on each other, and holds their vectors until they are written.
type batch struct {
	*site
	companion string
	columns   columns
	// vectors has, by side and node, those that are placed and those that have been read ahead.
	vectors   map[string]map[uint32][]float32
	placed    map[uint32]placement
	order     []uint32 // in which they were first placed
	newcomers map[uint32]*newcomer
}

func (p *Placer) newBatch(s *kv.Snapshot, property string) (*batch, error) {
	info, record, err := trainedRecord(s, property)
	if err != nil {
		return nil, err
	}
	method, err := record.resolved()
	if err != nil {
		return nil, err
	}
	b := &batch{
		companion: info.Companion,
		columns:   columns{},
		vectors:   map[string]map[uint32][]float32{},
		placed:    map[uint32]placement{},
		newcomers: map[uint32]*newcomer{},
	}
	e := &embedding{snapshot: s, property: property, side: b.columns.side, stored: func() ([]byte, error) { return s.Model(property) }}
	b.site = &site{e, &surroundings{s, record.Selection}, method, sideNames(s, property), string(info.Provenance), p}
	for _, side := range b.sides {
		if err := b.openColumn(side); err != nil {
			return nil, err
		}
	}
	e.main = b.columns[""]
	return b, nil
}

func (b *batch) openColumn(side string) error {
	property, known := sideProperty(b.property, side), map[uint32][]float32{}
	if side == "" {
		property = b.property
	}
	info, err := b.VectorInfo(property)
	b.vectors[side] = known
	has := func(node uint32) bool { return known[node] != nil || b.HasVector(node, property) }
	b.columns[side] = &column{property: property, metric: info.Metric, has: has, vector: func(node uint32) ([]float32, error) {
		if vector := known[node]; vector != nil {
			return vector, nil
		}
		return b.Vector(property, node)
	}}
	return err
}

// run places the nodes, in waves that spread from those with a vector. In a last wave, each that is tied to another
// of them is placed again, now that all have a place.
func (b *batch) run(ctx context.Context, threads int, nodes []uint32) error {
	wave := make([]*newcomer, len(nodes))
	err := parallel.Ranges(ctx, threads, len(nodes), 64, func(_, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			wave[i], err = b.newcomer(nodes[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	waitingFor, tied := map[uint32][]*newcomer{}, []*newcomer{}
	for _, n := range wave {
		b.newcomers[n.node] = n
	}
	for _, n := range wave {
		for other := range n.others {
			if b.newcomers[other] == nil {
				continue
			}
			if waitingFor[other] = append(waitingFor[other], n); len(tied) == 0 || tied[len(tied)-1] != n {
				tied = append(tied, n)
			}
		}
	}
	for err = b.readAhead(wave); len(wave) > 0 && err == nil; {
		err = b.placeWave(ctx, threads, wave)
		wave = b.nextWave(wave, waitingFor)
	}
	if err != nil {
		return err
	}
	return b.placeWave(ctx, threads, tied)
}

func (b *batch) nextWave(last []*newcomer, waitingFor map[uint32][]*newcomer) (next []*newcomer) {
	listed := map[*newcomer]bool{}
	for _, n := range last {
		if b.placed[n.node] == nil {
			continue
		}
		for _, waiting := range waitingFor[n.node] {
			if b.placed[waiting.node] == nil && !listed[waiting] {
				next, listed[waiting] = append(next, waiting), true
			}
		}
	}
	return next
}

// readAhead reads the neighbours' vectors in one sweep, which is several times faster than one by one.
func (b *batch) readAhead(newcomers []*newcomer) error {
	var others []uint32
	for _, n := range newcomers {
		others = slices.AppendSeq(others, n.others)
	}
	slices.Sort(others)
	return b.ScanVectors(b.property, roaring.BitmapOf(others...), func(node uint32, vector []float32) error {
		b.vectors[""][node] = slices.Clone(vector)
		return nil
	})
}

func (b *batch) placeWave(ctx context.Context, threads int, wave []*newcomer) error {
	placements := make([]placement, len(wave))
	err := parallel.For(ctx, threads, len(wave), func(_, i int) (err error) {
		if placements[i], err = b.place(ctx, wave[i]); err != nil {
			id, _ := b.ID(wave[i].node) // The first error matters more.
			return fmt.Errorf("node %q: %w", id, err)
		}
		return nil
	})
	for i, placed := range placements {
		if placed[""] == nil || err != nil {
			continue
		}
		if b.placed[wave[i].node] == nil {
			b.order = append(b.order, wave[i].node)
		}
		b.placed[wave[i].node] = placed
		for _, side := range b.sides {
			if placed[side] != nil {
				b.vectors[side][wave[i].node] = placed[side]
			}
		}
	}
	return err
}

func (b *batch) placedNodes() *roaring.Bitmap {
	return roaring.BitmapOf(b.order...)
}

// write stores the vectors of some of the placed nodes. The transaction may be later than the batch's snapshot.
func (b *batch) write(tx *kv.Tx, nodes *roaring.Bitmap) error {
	for _, node := range b.order { // Each finds a neighbour that has its companion.
		if !nodes.Contains(node) {
			continue
		}
		id, err := tx.ID(node)
		if err != nil {
			return err
		}
		props := kv.Props{}
		for side, c := range b.columns {
			if props[c.property] = nil; b.placed[node][side] != nil {
				props[c.property] = b.placed[node][side]
			}
		}
		if b.companion != "" {
			if props[b.companion], err = companionOf(tx.Snapshot, b.newcomers[node], b.companion); err != nil {
				return err
			}
		}
		if err := tx.SetProps(id, props); err != nil {
			return err
		}
	}
	return tx.MarkPlaced(b.property, nodes)
}

// companionOf returns the companion value that most of a newcomer's neighbours have, or nil.
func companionOf(s *kv.Snapshot, n *newcomer, companion string) (commonest any, _ error) {
	votes := map[any]int{}
	err := s.PropertyValues(companion, roaring.BitmapOf(slices.Collect(n.others)...), func(_ uint32, value any) error {
		if _, isNumber := value.(int64); isNumber {
			if votes[value]++; votes[value] > votes[commonest] {
				commonest = value
			}
		}
		return nil
	})
	return commonest, err
}
