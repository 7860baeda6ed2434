package kv

import (
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble cannot survive a failed write to its log or its manifest: it exits or panics, in goroutines of its own. So a
// guardedFS does not tell it. It records the first failure in the DB, which every commit consults before it reports
// success, and from then on lets no change reach the disk, which stays as a crash at that moment would have left it.
//
// Tables are written unguarded. Pebble copes with failures there, and a table that no manifest names is ignored.
type guardedFS struct {
	vfs.FS
	db *DB
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

// guard runs a change to the disk, unless one has failed.
func (db *DB) guard(change func() error) {
	if db.failed() == nil {
		if err := change(); err != nil {
			_ = db.fail(err)
		}
	}
}

func (g guardedFS) open(name string, open func() (vfs.File, error)) (file vfs.File, err error) {
	if isTable(name) {
		return open()
	}
	g.db.guard(func() error {
		file, err = open()
		return err
	})
	if file == nil || err != nil { // Pebble gets a file that leads nowhere.
		file, err = vfs.NewMem().Create("lost", vfs.WriteCategoryUnspecified)
	}
	return guardedFile{file, g.db}, err
}

func (g guardedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.open(name, func() (vfs.File, error) { return g.FS.Create(name, category) })
}

func (g guardedFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.open(name, func() (vfs.File, error) { return g.FS.ReuseForWrite(old, name, category) })
}

func (g guardedFS) OpenDir(name string) (vfs.File, error) {
	return g.open("", func() (vfs.File, error) { return g.FS.OpenDir(name) })
}

func (g guardedFS) Rename(old, name string) error {
	g.db.guard(func() error { return g.FS.Rename(old, name) })
	return nil
}

// Remove keeps what Pebble takes for obsolete after a change that never reached the disk.
func (g guardedFS) Remove(name string) error {
	if g.db.failed() != nil {
		return fs.ErrNotExist
	}
	return g.FS.Remove(name)
}

type guardedFile struct {
	vfs.File
	db *DB
}

func (f guardedFile) Write(p []byte) (int, error) {
	f.db.guard(func() error { _, err := f.File.Write(p); return err })
	return len(p), nil
}

func (f guardedFile) WriteAt(p []byte, offset int64) (int, error) {
	f.db.guard(func() error { _, err := f.File.WriteAt(p, offset); return err })
	return len(p), nil
}

func (f guardedFile) Sync() error {
	f.db.guard(f.File.Sync)
	return nil
}

func (f guardedFile) SyncData() error {
	f.db.guard(f.File.SyncData)
	return nil
}

func (f guardedFile) SyncTo(length int64) (full bool, _ error) {
	f.db.guard(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, nil
}

func (f guardedFile) Close() error {
	if err := f.File.Close(); err != nil {
		_ = f.db.fail(err)
	}
	return nil
}
