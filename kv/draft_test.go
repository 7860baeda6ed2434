package kv

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// constantVectors gives every node of the draft's snapshot the vector {value}.
func constantVectors(d *Draft, value float32) error {
	vectors := Vectors{Nodes: d.NodeSet().ToArray(), Dim: 1}
	for range vectors.Nodes {
		vectors.Data = append(vectors.Data, value)
	}
	return d.SetVectors(background, VectorInfo{Dim: 1}, vectors, nil)
}

func oneRecord(put func(key, value []byte) error) ([]byte, error) {
	return []byte("header"), put([]byte("key"), []byte("value"))
}

func vectorsByID(s *Snapshot) (map[string]float32, error) {
	found := map[string]float32{}
	return found, s.ScanVectors("v", s.VectorSet("v"), func(node uint32, vector []float32) error {
		id, err := s.ID(node)
		found[id] = vector[0]
		return err
	})
}

func journal(s *Snapshot) ([]uint32, error) {
	index, _ := s.Index("v")
	return index.Journal, nil
}

func countSpaceKeys(t *testing.T, db *DB) (count int) {
	t.Helper()
	must(t, (&Snapshot{db: db, records: db.store}).scan(kindSpan(spacePrefix), func(_, _ []byte) error { count++; return nil }))
	return count
}

func TestDraftRespectsWritesThatCameMeanwhile(t *testing.T) {
	disk := vfs.NewMem()
	db := openOn(t, disk)
	addEdges(t, db, Edge{From: "kept", To: "deleted"}, Edge{From: "set", To: "unset"})
	must(t, db.Draft(background, "v", func(d *Draft) error { return constantVectors(d, 1) }))
	must(t, db.View(func(old *Snapshot) error {
		must(t, db.Draft(background, "v", func(d *Draft) error {
			must(t, errors.Join(constantVectors(d, 2), d.SetIndex(oneRecord)))
			return db.Update(func(tx *Tx) error {
				return errors.Join(tx.DeleteNode("deleted"), tx.SetProps("set", Props{"v": []float32{9}}), tx.SetProps("unset", Props{"v": nil}))
			})
		}))
		got, err := vectorsByID(old)
		wantEqual(t, "old vectors", got, map[string]float32{"kept": 1, "deleted": 1, "set": 1, "unset": 1})
		return err
	}))
	wantEqual(t, "new vectors", read(t, db, vectorsByID), map[string]float32{"kept": 2, "set": 9})
	wantEqual(t, "records in spaces", countSpaceKeys(t, db), 3)

	must(t, db.Update(func(tx *Tx) error { return tx.SetProps("set", Props{"v": []float32{8}, "other": 1}) }))
	must(t, db.Update(func(tx *Tx) error { return tx.SetProps("kept", Props{"other": 1}) }))
	wantEqual(t, "journal", read(t, db, journal), []uint32{1, 2, 3, 2})
	must(t, db.Close())
	wantEqual(t, "journal after reopening", read(t, openOn(t, disk), journal), []uint32{1, 2, 3})
}

func TestDraftOfADroppedIndexConflicts(t *testing.T) {
	db := openTest(t)
	must(t, db.Draft(background, "v", func(d *Draft) error { return d.SetIndex(oneRecord) }))
	wantError(t, db.Draft(background, "v", func(d *Draft) error {
		return errors.Join(d.SetIndex(oneRecord), db.Update(func(tx *Tx) error { return tx.DropIndex("v") }))
	}), ErrConflict)
	wantEqual(t, "indexes", stats(t, db).Indexes, []string{})
}

func TestSpacesWithoutAnOwnerGoOnOpening(t *testing.T) {
	disk := vfs.NewMem()
	db := openOn(t, disk)
	addEdges(t, db, Edge{From: "a", To: "b"})
	errCrash := errors.New("crash between the ingest and the commit")
	wantError(t, db.Draft(background, "v", func(d *Draft) error {
		return errors.Join(constantVectors(d, 1), d.stage.ingest(background), errCrash)
	}), errCrash)
	wantEqual(t, "records in spaces", countSpaceKeys(t, db), 2)
	must(t, db.Close())
	wantEqual(t, "records in spaces after reopening", countSpaceKeys(t, openOn(t, disk)), 0)
}

func TestNewIndexesAreNotWritesToADraft(t *testing.T) {
	db := openTest(t)
	addEdges(t, db, Edge{From: "a", To: "b"})
	must(t, db.Update(func(tx *Tx) error { return tx.SetProps("a", Props{"v": []float32{1}}) }))
	must(t, db.Draft(background, "v", func(d *Draft) error {
		return errors.Join(constantVectors(d, 2), db.Update(func(tx *Tx) error { return tx.DefineVectors("v", 1, Dot) }))
	}))
	wantEqual(t, "vectors", read(t, db, vectorsByID), map[string]float32{"a": 2, "b": 2})

	// The write falls in the time of the first draft, and before the second.
	started, published, done := make(chan bool), make(chan bool), make(chan error)
	must(t, db.Draft(background, "v", func(first *Draft) error {
		must(t, db.Update(func(tx *Tx) error { return tx.SetProps("a", Props{"v": []float32{9}}) }))
		go func() {
			done <- db.Draft(background, "v", func(second *Draft) error {
				started <- true
				<-published
				return constantVectors(second, 4)
			})
		}()
		<-started
		return errors.Join(constantVectors(first, 3), first.SetIndex(oneRecord))
	}))
	published <- true
	must(t, <-done)
	wantEqual(t, "vectors", read(t, db, vectorsByID), map[string]float32{"a": 4, "b": 4})
}

func TestMarksAreCommittedByThemselvesAndNeverAfterTheEnd(t *testing.T) {
	db := openTest(t)
	addEdges(t, db, Edge{From: "ana", To: "dune"})
	must(t, db.Draft(background, "v", func(d *Draft) error {
		vectors := Vectors{Nodes: []uint32{0, 1}, Dim: 1, Data: []float32{1, 2}}
		return d.SetVectors(background, VectorInfo{Dim: 1, Provenance: []byte("{}")}, vectors, nil)
	}))
	var ended *Tx
	must(t, db.Update(func(tx *Tx) error {
		ended = tx
		return tx.MarkRewired("v", tx.NodeSet())
	}))
	wantError(t, ended.MarkPlaced("v", ended.NodeSet()), ErrClosed)
	wantError(t, ended.MarkRewired("v", ended.NodeSet()), ErrClosed)
	wantEqual(t, "stale vectors", stats(t, db).Vectors["v"].Stale, 2)
}

func TestALoaderChangesNothingAfterItsLoad(t *testing.T) {
	db := openTest(t)
	var ended *Loader
	_, err := db.Load(background, LoadOptions{}, func(l *Loader) error {
		ended = l
		return l.PutNode(Node{ID: "ana", Props: Props{"v": []float32{1}}})
	})
	must(t, err)
	ended.DropIndex("v")
	wantEqual(t, "indexes", stats(t, db).Indexes, []string{"v"})
}

func TestADraftThatFailsAtItsCommitLeavesNoRecords(t *testing.T) {
	db := openTest(t)
	addEdges(t, db, Edge{From: "ana", To: "dune"})
	wantError(t, db.Draft(background, "v", func(d *Draft) error {
		d.AtCommit(func(*Tx, Meanwhile) error { return ErrConflict })
		return errors.Join(constantVectors(d, 1), d.SetIndex(oneRecord), constantVectors(d.Side("v_side"), 2))
	}), ErrConflict)
	wantEqual(t, "records", countSpaceKeys(t, db), 0)
}

func TestPreviewIsUnseenAndOutlastsAnErase(t *testing.T) {
	db := openOn(t, vfs.NewMem())
	addEdges(t, db, Edge{From: "a", To: "b"})
	train := func(ctx context.Context, value float32) error {
		return db.Draft(ctx, "v", func(d *Draft) error { return errors.Join(constantVectors(d, value), d.SetIndex(oneRecord)) })
	}
	must(t, train(background, 1))
	rewritten, finished := make(chan error, 1), false
	db.SetPreviewer(func(_ context.Context, coming *Snapshot) func() {
		got, err := vectorsByID(coming)
		must(t, err)
		wantEqual(t, "coming vectors", got, map[string]float32{"a": 2, "b": 2})
		wantEqual(t, "published vectors", read(t, db, vectorsByID), map[string]float32{"a": 1, "b": 1})
		began := make(chan struct{})
		report := sync.OnceFunc(func() { close(began) })
		go func() { rewritten <- db.rewrite(background, func(string, int64, int64) { report() }) }()
		<-began
		return func() { finished = true }
	})
	must(t, errors.Join(train(background, 2), <-rewritten))
	wantEqual(t, "new vectors", read(t, db, vectorsByID), map[string]float32{"a": 2, "b": 2})
	wantEqual(t, "finished", finished, true)

	ctx, cancel := context.WithCancel(background)
	db.SetPreviewer(func(context.Context, *Snapshot) func() {
		cancel()
		return func() {}
	})
	wantEqual(t, "canceled", errors.Is(train(ctx, 3), context.Canceled), true)
	wantEqual(t, "records in spaces", countSpaceKeys(t, db), 3)
}
