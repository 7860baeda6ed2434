package kv

import (
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// These files report their failures at the moments at which Pebble copes with them.

// withInfo makes Stat fail at opening or never. Pebble panics if it fails on a reused log, and leaks a table.
func withInfo(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return knownFile{file, info}, nil
}

type knownFile struct {
	vfs.File
	info vfs.FileInfo
}

func (f knownFile) Stat() (vfs.FileInfo, error) { return f.info, nil }

// createTable returns a file whose failure to sync shows only at Close. Pebble never closes one that has not synced.
func createTable(disk vfs.FS, name string) (vfs.File, error) {
	file, err := disk.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	return &tableFile{File: file}, nil
}

type tableFile struct {
	vfs.File
	unsynced error
}

func (f *tableFile) note(err error) error {
	f.unsynced = cmp.Or(f.unsynced, err)
	return nil
}

func (f *tableFile) Sync() error     { return f.note(f.File.Sync()) }
func (f *tableFile) SyncData() error { return f.note(f.File.SyncData()) }
func (f *tableFile) Close() error    { return errors.Join(f.unsynced, f.File.Close()) }

func (f *tableFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, f.note(err)
}
