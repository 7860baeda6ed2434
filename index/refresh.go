package index

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Build makes or replaces the index over a property of either kind, while reads and writes go on.
func Build(ctx context.Context, db *kv.DB, work Work, property string) error {
	if property == "id" {
		return refusal.Errorf("ids always have an index")
	}
	return db.Draft(ctx, property, func(draft *kv.Draft) error { return rebuild(ctx, draft, work, property) })
}

func rebuild(ctx context.Context, draft *kv.Draft, work Work, property string) error {
	info, err := draft.VectorInfo(property)
	if errors.Is(err, kv.ErrNoVector) {
		values, err := sortValues(ctx, draft.Snapshot, property)
		if err != nil {
			return err
		}
		return draft.SetIndex(values.write)
	}
	nodes := draft.VectorSet(property).ToArray()
	needs, vectorBytes := VectorNeeds(len(nodes), info.Dim), int64(len(nodes))*costsOf(info.Dim).vector
	if !work.fits(needs.Wanted) {
		needs.Disk += needs.Scratch
	}
	if free := draft.FreeDisk(); free < needs.Disk {
		return refusal.Errorf("the index over %q needs %.0f MiB of disk, and %.0f MiB are free", property, mebibytes(needs.Disk), mebibytes(free))
	}
	var vectors kv.VectorSource = storedVectors{draft.Snapshot, property, nodes, info.Dim}
	if work.fits(needs.Wanted + vectorBytes) { // Calibration reads many vectors one by one.
		release, err := work.reserve(ctx, needs.Wanted+vectorBytes)
		if err != nil {
			return err
		}
		defer release()
		work.Reserve = nil
		if vectors, err = draft.Vectors(ctx, property); err != nil {
			return err
		}
	}
	work.Scratch = draft.Scratch
	return draft.SetIndex(VectorBuilder(ctx, work, info.Metric, vectors))
}

// storedVectors is a [kv.VectorSource] that reads a property.
type storedVectors struct {
	snapshot *kv.Snapshot
	property string
	nodes    []uint32
	dim      int
}

func (s storedVectors) Shape() (nodes []uint32, dim int) { return s.nodes, s.dim }

func (s storedVectors) Rows(from, to int, room *[]float32) ([]float32, error) {
	if to == from+1 {
		return s.snapshot.Vector(s.property, s.nodes[from])
	}
	*room = slices.Grow((*room)[:0], (to-from)*s.dim)
	err := s.snapshot.ScanVectors(s.property, roaring.BitmapOf(s.nodes[from:to]...), func(_ uint32, vector []float32) error {
		*room = append(*room, vector...)
		return nil
	})
	if err == nil && len(*room) != (to-from)*s.dim {
		err = fmt.Errorf("%w: property %q lacks some of its vectors", kv.ErrCorrupt, s.property)
	}
	return *room, err
}

// leastChanges is a delta that is small whatever the index and the budget.
const leastChanges = 1024

// Outgrown reports whether the index over a property, after the given number of further changes, has so large a delta
// that it is better built anew.
func Outgrown(s *kv.Snapshot, property string, changes int) bool {
	// Every search scans the delta, and a build costs about as much for each node as scanning 5,000 codes.
	const share = 50
	stored, indexed := s.Index(property)
	if changes += len(stored.Journal); !indexed || changes <= leastChanges {
		return false
	}
	var size struct {
		Count int `json:"count"`
	}
	return readHeader(stored, &size) != nil || changes > size.Count/share
}

// Refresh rebuilds the indexes that are [Outgrown]. That changes the speed of searches, and is never needed for them
// to be right.
func Refresh(ctx context.Context, db *kv.DB, work Work) error {
	var outgrown []string
	err := db.View(func(s *kv.Snapshot) error {
		for _, property := range s.IndexedProperties() {
			if Outgrown(s, property, 0) {
				outgrown = append(outgrown, property)
			}
		}
		return nil
	})
	for _, property := range outgrown {
		failure := db.Draft(ctx, property, func(draft *kv.Draft) error {
			if !Outgrown(draft.Snapshot, property, 0) {
				return nil // Someone else has dropped or replaced it.
			}
			return rebuild(ctx, draft, work, property)
		})
		if !errors.Is(failure, kv.ErrConflict) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
