package kv

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// writeInEveryWay returns how many of its steps were acknowledged. Each adds one to the version.
func writeInEveryWay(disk vfs.FS) (acknowledged uint64) {
	edge := Edge{From: "a", To: "b"}
	update := func(db *DB) error { return db.Update(func(tx *Tx) error { _, err := tx.AddEdge(edge); return err }) }
	load := func(db *DB) error {
		_, err := db.Load(background, LoadOptions{Append: true}, func(l *Loader) error { return l.AddEdge(edge) })
		return err
	}
	draft := func(db *DB) error {
		return db.Draft(background, "v", func(d *Draft) error { return errors.Join(constantVectors(d, 1), d.SetIndex(oneRecord)) })
	}
	for _, session := range [][]func(*DB) error{{update, load, draft}, {draft, update}} {
		db, err := open(disk, "db", Options{})
		if err != nil {
			return acknowledged
		}
		for _, step := range session {
			if err = step(db); err != nil {
				break
			}
			acknowledged++
		}
		if errors.Join(err, db.Close()) != nil {
			break
		}
	}
	return acknowledged
}

func TestAFailedWriteLosesNoCommitAndSparesTheHost(t *testing.T) {
	for point := int64(1); ; point++ {
		var writes atomic.Int64
		disk := vfs.NewCrashableMem()
		acknowledged := writeInEveryWay(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && writes.Add(1) == point {
				return errorfs.ErrInjected
			}
			return nil
		})))
		if writes.Load() < point {
			wantEqual(t, "steps without a fault", acknowledged, 5)
			return
		}
		for name, left := range map[string]vfs.FS{"power cut": disk.CrashClone(vfs.CrashCloneCfg{}), "restart": disk} {
			t.Run(fmt.Sprint("write ", point, ", then ", name), func(t *testing.T) {
				if version := stats(t, openOn(t, left)).Version; version != acknowledged && version != acknowledged+1 {
					t.Errorf("%d steps were acknowledged, but the version is %d", acknowledged, version)
				}
			})
		}
	}
}
