package kv

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestABackupIsTheMomentAtWhichItBegan(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db, m := randomDatabase(t, disk, 40, 300)
	must(t, db.Update(func(tx *Tx) error { // These take several pieces to copy.
		for _, id := range []string{"x", "y", "z"} {
			node := Node{ID: id, Props: Props{"text": strings.Repeat(id, 600_000)}}
			m.putNode(node)
			must(t, tx.PutNode(node))
		}
		return nil
	}))
	var stream bytes.Buffer
	must(t, db.WriteBackup(background, &stream, nil))
	must(t, Restore(background, "restored", &stream, &Options{FS: disk}))
	must(t, db.Backup(background, "nested/copy", func(string, int64, int64) { addEdges(t, db, Edge{From: "n1", To: "late"}) }))
	afterPowerCut := disk.CrashClone(vfs.CrashCloneCfg{})
	wantModel(t, afterPowerCut, "restored", m)
	wantModel(t, afterPowerCut, "nested/copy", m)
	wantError(t, db.Backup(background, "restored", nil), ErrExists)
	wantError(t, db.Backup(background, "nested", nil), ErrNotDatabase)
	wantError(t, db.Backup(background, "db", nil), ErrInUse)
}

func TestAFailedCopyLeavesNothing(t *testing.T) {
	disk, r := vfs.NewMem(), rand.New(rand.NewPCG(1, 1))
	db, _ := randomDatabase(t, disk, 10, 30)
	var stream bytes.Buffer
	must(t, db.WriteBackup(background, &stream, nil))
	wantNothing := func(err error, kinds ...error) {
		t.Helper()
		if !errors.Is(err, kinds[0]) && !errors.Is(err, kinds[len(kinds)-1]) {
			t.Fatalf("got error %v, want one of %v", err, kinds)
		}
		_, err = disk.Stat("copy")
		wantError(t, err, fs.ErrNotExist)
	}
	restore := func(data []byte) error { return Restore(background, "copy", bytes.NewReader(data), &Options{FS: disk}) }
	first := bytes.IndexByte(stream.Bytes(), '\n') + 1
	for range 40 {
		wantNothing(restore(stream.Bytes()[:r.IntN(stream.Len())]), ErrCorrupt, ErrInvalid)
		changed := bytes.Clone(stream.Bytes())
		changed[first+r.IntN(len(changed)-first)] ^= 1 << r.IntN(8)
		wantNothing(restore(changed), ErrCorrupt)
	}
	wantNothing(restore([]byte("cairn backup, format 2\n")), ErrNewerFormat)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	wantNothing(db.Backup(ctx, "copy", func(_ string, done, _ int64) {
		if done == 2 {
			cancel()
		}
	}), context.Canceled)
}

func TestAStalledBackupHoldsUpNoOne(t *testing.T) {
	db := openTest(t)
	must(t, db.Update(func(tx *Tx) error { return tx.AddNode(Node{ID: "a", Props: Props{"text": strings.Repeat("a", 3<<20)}}) }))
	r, w := io.Pipe()
	done := make(chan error)
	go func() { done <- db.WriteBackup(background, w, nil) }()
	_, err := io.CopyN(io.Discard, r, 100)
	must(t, err)
	addEdges(t, db, Edge{From: "a", To: "b"})
	must(t, db.Close())
	go io.Copy(io.Discard, r) //nolint:errcheck // It ends with the pipe.
	wantError(t, <-done, ErrClosed)
	must(t, w.Close())
}
