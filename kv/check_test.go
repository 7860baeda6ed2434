package kv

import (
	"bytes"
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Every record is backed by another, so the loss of any one must show.
func TestCheckMissesNoLostRecord(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db := openOn(t, disk)
	addEdges(t, db, Edge{From: "a", To: "b", Props: Props{"p": 1}}, Edge{From: "b", To: "b", Type: "T"})
	must(t, db.Update(func(tx *Tx) error {
		return tx.PutNode(Node{ID: "a", Labels: []string{"L"}, Props: Props{"p": 1, "v": []float32{1}}})
	}))
	var keys [][]byte
	must(t, db.View(func(s *Snapshot) error {
		return s.scan(span{}, func(key, _ []byte) error { keys = append(keys, bytes.Clone(key)); return nil })
	}))
	wantEqual(t, "records", len(keys), 16)
	indexSet := append(spaceSet(db.head.catalog.Indexes["v"].Space).prefix(), 0, 0, 0, 0)
	for _, key := range keys {
		if bytes.Equal(key, indexSet) {
			continue // Only the index's own package can tell what it has missed.
		}
		copied := disk.CrashClone(vfs.CrashCloneCfg{})
		damaged, err := open(copied, "db", Options{})
		must(t, err)
		must(t, errors.Join(damaged.store.Delete(key, nil), damaged.Close()))
		if damaged, err = open(copied, "db", Options{ReadOnly: true}); err == nil {
			err = errors.Join(check(t, damaged), damaged.Close())
		}
		if !errors.Is(err, ErrCorrupt) {
			t.Errorf("without the record %q, got %v", key, err)
		}
	}
}
