package kv

import (
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A ScratchFile holds what a job cannot keep in memory. It lies in the database's folder, since the system's temporary
// one may itself be memory. ReadAt and WriteAt are safe for concurrent use.
type ScratchFile struct {
	file   vfs.File
	remove func() error
}

// Scratch returns an empty file that is gone once it is closed. After a crash, it is gone by the next opening.
func (s *Snapshot) Scratch() (*ScratchFile, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	disk := s.db.disk
	folder := disk.PathJoin(s.db.path, scratchFolder)
	if err := disk.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	path := disk.PathJoin(folder, fmt.Sprintf("%06d.tmp", s.db.lastTable.Add(1)))
	file, err := disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	if disk.Remove(path) == nil { // Windows cannot remove a file that is open.
		return &ScratchFile{file, func() error { return nil }}, nil
	}
	return &ScratchFile{file, func() error { return disk.Remove(path) }}, nil
}

// ReadAt implements [io.ReaderAt].
func (f *ScratchFile) ReadAt(into []byte, offset int64) (int, error) {
	return f.file.ReadAt(into, offset)
}

// WriteAt implements [io.WriterAt].
func (f *ScratchFile) WriteAt(from []byte, offset int64) (int, error) {
	return f.file.WriteAt(from, offset)
}

// Close frees the file's space.
func (f *ScratchFile) Close() error { return errors.Join(f.file.Close(), f.remove()) }

// FreeDisk returns how many bytes the database's disk has left, or [math.MaxInt64] if the system does not tell.
func (s *Snapshot) FreeDisk() int64 {
	usage, err := s.db.disk.GetDiskUsage(s.db.path)
	if err != nil {
		return math.MaxInt64
	}
	return int64(min(usage.AvailBytes, math.MaxInt64))
}
