package embedder

import (
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Unplaced returns the nodes that the embedding in property covers, and that have no vector in it.
func Unplaced(s *kv.Snapshot, property string) (*roaring.Bitmap, error) {
	_, record, err := trainedRecord(s, property)
	if err != nil {
		return nil, err
	}
	return roaring.AndNot(s.NodeSet(record.Selection.Labels...), s.VectorSet(property)), nil
}

// An updater places the nodes that an embedding lacks, a batch and a commit at a time, so that other writes go on.
type updater struct {
	*request
	db       *kv.DB
	property string
	placer   Placer
	report   Report
	left     *roaring.Bitmap
}

func (r *request) update(ctx context.Context, db *kv.DB, property string, method Method) (Report, error) {
	if method != nil || r.retrains {
		return Report{}, refusal.Errorf("an update keeps the method, settings and selection that %q was trained with, and takes none", property)
	}
	u := &updater{request: r, db: db, property: property}
	err := db.View(u.begin)
	if err != nil {
		return Report{}, err
	}
	if r.dryRun {
		u.report.Embedded = int(u.left.GetCardinality())
		return u.report, nil
	}
	meter := progress.Start(r.resources.Progress, "placing nodes", u.left.GetCardinality())
	// A node may lean on one of a later batch, so sweeps go on while they help.
	for again := true; again; {
		before, batches := u.report.Embedded, 0
		for todo := u.left.Clone(); !todo.IsEmpty(); batches++ {
			earlier := u.report.Embedded
			if err := db.Draft(ctx, property, func(d *kv.Draft) error { return u.placeSome(ctx, d, todo) }); err != nil {
				return Report{}, err
			}
			meter.Add(u.report.Embedded - earlier)
		}
		again = batches > 1 && u.report.Embedded > before
	}
	return u.report, db.View(func(s *kv.Snapshot) (err error) {
		u.report.Skipped, err = s.IDs(roaring.And(roaring.AndNot(u.left, s.VectorSet(property)), s.NodeSet()))
		return err
	})
}

func (u *updater) begin(s *kv.Snapshot) error {
	_, record, err := trainedRecord(s, u.property)
	if err != nil {
		return err
	}
	u.report.Provenance, u.report.Updated = *record, true
	if u.left, err = Unplaced(s, u.property); err == nil && u.refresh {
		u.left.Or(roaring.And(s.Rewired(u.property), s.NodeSet(record.Selection.Labels...)))
	}
	return err
}

// placeSome takes a batch off todo.
func (u *updater) placeSome(ctx context.Context, d *kv.Draft, todo *roaring.Bitmap) error {
	b, err := u.placer.newBatch(d.Snapshot, u.property)
	if err != nil {
		return err
	}
	if !u.refresh {
		todo.AndNot(d.VectorSet(u.property))
	}
	todo.And(b.selected())
	nodes := make([]uint32, min(u.batchSize(d.Snapshot), int(todo.GetCardinality())))
	todo.ManyIterator().NextMany(nodes)
	todo.AndNot(roaring.BitmapOf(nodes...))
	if err := b.run(ctx, parallel.Threads(u.resources.Threads), nodes); err != nil || len(b.placed) == 0 {
		return err
	}
	d.AtCommit(func(tx *kv.Tx, meanwhile kv.Meanwhile) error {
		if now, _ := tx.VectorInfo(u.property); string(now.Provenance) != b.training {
			return fmt.Errorf("the embedding %q was %w", u.property, kv.ErrConflict)
		}
		placed := roaring.And(b.placedNodes(), tx.NodeSet())
		u.left.AndNot(placed)
		placed.AndNot(meanwhile.Written)
		u.report.Embedded += int(placed.GetCardinality())
		if err := b.write(tx, placed); err != nil {
			return err
		}
		return tx.MarkRewired(u.property, roaring.And(placed, meanwhile.Rewired))
	})
	return nil
}

// batchSize keeps a commit short, and the vectors of a batch's neighbours to a part of the memory even if all are hubs.
func (u *updater) batchSize(s *kv.Snapshot) int {
	const most, least = 4096, 64
	info, _ := s.VectorInfo(u.property) // The batch has read it.
	return max(least, min(most, int(u.memory()/2/int64(maxTies*4*info.Dim))))
}

// placeAgain is for the nodes that were placed during a training, by the model that it replaces.
func placeAgain(ctx context.Context, tx *kv.Tx, property string, nodes *roaring.Bitmap) error {
	nodes = roaring.And(roaring.AndNot(nodes, tx.VectorSet(property)), tx.NodeSet())
	if nodes.IsEmpty() {
		return nil
	}
	b, err := new(Placer).newBatch(tx.Snapshot, property)
	if err != nil {
		return err
	}
	if err := b.run(ctx, 1, roaring.And(nodes, b.selected()).ToArray()); errors.Is(err, kv.ErrInvalid) {
		return nil // One bad edge must not cost a finished training. The next update reports it.
	} else if err != nil {
		return err
	}
	return b.write(tx, b.placedNodes())
}
