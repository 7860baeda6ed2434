package kv

import (
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble cannot survive a failed write to its log or its manifest: it exits or panics, in goroutines of its own. And it
// repeats a failed flush for ever, while writers and Open wait. So a guardedFS does not tell it. It records the first
// failure in the DB, which every commit consults before it reports success, and from then on lets no change reach the
// disk, which stays as a crash at that moment would have left it. What Pebble then flushes is kept in memory, so that
// reads go on.
//
// Other tables are written unguarded. Pebble copes with failures there, and ignores a table that no manifest names.
type guardedFS struct {
	vfs.FS
	db *DB
}

const flushCategory vfs.DiskWriteCategory = "pebble-memtable-flush"

// guard runs a change to the disk, unless one has failed.
func (db *DB) guard(change func() error) {
	if db.failed() == nil {
		if err := change(); err != nil {
			_ = db.fail(err)
		}
	}
}

func (g guardedFS) open(open func() (vfs.File, error)) (file vfs.File, err error) {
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
	if strings.HasSuffix(name, ".sst") && category != flushCategory {
		if err := g.db.failed(); err != nil {
			return nil, err
		}
		return createTable(g.FS, name)
	}
	g.orderMarker(name)
	file, err := g.open(func() (vfs.File, error) { return g.FS.Create(name, category) })
	if category == flushCategory {
		file = &flushedTable{File: file, db: g.db, name: name}
	}
	return file, err
}

func (g guardedFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if table, kept := g.db.unwritten.Load(name); kept {
		return vfs.NewMemFile(table.([]byte)), nil
	}
	return withInfo(g.FS.Open(name, options...))
}

// List must not fail either: Pebble's Open lists its folder once more after it has started compactions, and they crash
// if it then gives up.
func (g guardedFS) List(name string) ([]string, error) {
	names, err := g.FS.List(name)
	if err != nil {
		_ = g.db.fail(err)
	}
	return names, nil
}

// GetDiskUsage is only advice, so a file system that cannot give it is no reason to stop.
func (g guardedFS) GetDiskUsage(path string) (vfs.DiskUsage, error) {
	usage, err := g.FS.GetDiskUsage(path)
	if err != nil {
		return usage, vfs.ErrUnsupported
	}
	return usage, nil
}

func (g guardedFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.open(func() (vfs.File, error) { return withInfo(g.FS.ReuseForWrite(old, name, category)) })
}

func (g guardedFS) OpenDir(name string) (vfs.File, error) {
	return g.open(func() (vfs.File, error) { return g.FS.OpenDir(name) })
}

func (g guardedFS) Rename(old, name string) error {
	g.db.guard(func() error { return g.FS.Rename(old, name) })
	return nil
}

// Remove keeps what Pebble takes for obsolete after a change that never reached the disk.
func (g guardedFS) Remove(name string) error {
	if g.orderMarker(name); g.db.failed() != nil {
		return fs.ErrNotExist
	}
	return g.FS.Remove(name)
}

// orderMarker syncs the folder before a marker comes or goes. Pebble makes a manifest, makes the marker that names it
// and removes the old marker with no sync between them, and a power cut may keep any of the three without the others.
func (g guardedFS) orderMarker(name string) {
	if strings.HasPrefix(g.PathBase(name), "marker.") {
		g.db.guard(func() error { return syncFolder(g.FS, g.PathDir(name)) })
	}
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

// A flushedTable holds on to its bytes until they are known to be on disk.
type flushedTable struct {
	vfs.File
	db      *DB
	name    string
	written []byte
}

func (f *flushedTable) Write(p []byte) (int, error) {
	f.written = append(f.written, p...)
	return f.File.Write(p)
}

func (f *flushedTable) Close() error {
	err := f.File.Close()
	if f.db.failed() != nil {
		f.db.unwritten.Store(f.name, f.written)
	}
	return err
}
