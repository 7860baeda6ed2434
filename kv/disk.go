package kv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// classify makes an error from Pebble or the disk match ErrCorrupt, ErrDiskFull or ErrIO.
func classify(err error) error {
	kind := ErrIO
	switch {
	case err == nil, errors.Is(err, ErrIO), errors.Is(err, ErrCorrupt):
		return err
	case pebble.IsCorruptionError(err):
		kind = ErrCorrupt
	case isDiskFull(err):
		kind = ErrDiskFull
	}
	return fmt.Errorf("%w: %w", kind, err)
}

func isDiskFull(err error) bool {
	const handleDiskFull, diskFull = 39, 112 // as Windows numbers them
	number, _ := errors.AsType[syscall.Errno](err)
	if runtime.GOOS == "windows" {
		return number == handleDiskFull || number == diskFull
	}
	return number == syscall.ENOSPC || number == syscall.EDQUOT
}

// A markedFS is the disk as Cairn's own code uses it: its errors come classified.
type markedFS struct{ vfs.FS }

func marked(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, classify(err)
	}
	return markedFile{file}, nil
}

func (m markedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return marked(m.FS.Create(name, category))
}

func (m markedFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	return marked(m.FS.Open(name, options...))
}

func (m markedFS) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	return marked(m.FS.OpenReadWrite(name, category, options...))
}

func (m markedFS) OpenDir(name string) (vfs.File, error) { return marked(m.FS.OpenDir(name)) }
func (m markedFS) Remove(name string) error              { return classify(m.FS.Remove(name)) }
func (m markedFS) RemoveAll(name string) error           { return classify(m.FS.RemoveAll(name)) }
func (m markedFS) Rename(old, name string) error         { return classify(m.FS.Rename(old, name)) }

func (m markedFS) MkdirAll(name string, mode fs.FileMode) error {
	return classify(m.FS.MkdirAll(name, mode))
}

func (m markedFS) List(name string) ([]string, error) {
	names, err := m.FS.List(name)
	return names, classify(err)
}

func (m markedFS) Stat(name string) (vfs.FileInfo, error) {
	info, err := m.FS.Stat(name)
	return info, classify(err)
}

type markedFile struct{ vfs.File }

func moved(count int, err error) (int, error) {
	if errors.Is(err, io.EOF) {
		return count, io.EOF
	}
	return count, classify(err)
}

func (f markedFile) Read(p []byte) (int, error)              { return moved(f.File.Read(p)) }
func (f markedFile) ReadAt(p []byte, at int64) (int, error)  { return moved(f.File.ReadAt(p, at)) }
func (f markedFile) Write(p []byte) (int, error)             { return moved(f.File.Write(p)) }
func (f markedFile) WriteAt(p []byte, at int64) (int, error) { return moved(f.File.WriteAt(p, at)) }
func (f markedFile) Sync() error                             { return classify(f.File.Sync()) }
func (f markedFile) SyncData() error                         { return classify(f.File.SyncData()) }
func (f markedFile) Close() error                            { return classify(f.File.Close()) }

func (f markedFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, classify(err)
}

func (f markedFile) Stat() (vfs.FileInfo, error) {
	info, err := f.File.Stat()
	return info, classify(err)
}
