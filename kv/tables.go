package kv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A stage is a set of sorted tables that are written beside the database, and enter it together or not at all. The
// key ranges of its tables must not overlap.
type stage struct {
	db *DB

	mu     sync.Mutex
	tables []*table
}

// tableBytes bounds a table, since a later write anywhere in its range makes Pebble rewrite all of it.
const tableBytes = 32 << 20

// A table is a sink that takes records in key order, and spreads them over as many files as it needs.
type table struct {
	db      *DB
	paths   []string
	writer  *sstable.Writer
	written int
}

func (s *stage) newTable() *table {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &table{db: s.db}
	s.tables = append(s.tables, t)
	return t
}

// write fills a new table.
func (s *stage) write(fill func(sink) error) error {
	t := s.newTable()
	if err := fill(t); err != nil {
		return err
	}
	return t.Close()
}

func (t *table) Set(key, value []byte) error {
	if err := t.reserve(key, len(value)); err != nil {
		return err
	}
	return t.writer.Set(key, value)
}

func (t *table) Delete(key []byte) error {
	if err := t.reserve(key, 0); err != nil {
		return err
	}
	return t.writer.Delete(key)
}

func (t *table) reserve(key []byte, valueBytes int) error {
	if t.written += len(key) + valueBytes; t.writer != nil && t.written < tableBytes {
		return nil
	}
	if err := t.Close(); err != nil {
		return err
	}
	settings := t.db.settings
	path := t.db.disk.PathJoin(t.db.path, scratchFolder, fmt.Sprintf("%06d.sst", t.db.lastTable.Add(1)))
	file, err := createTable(t.db.disk, path)
	if err != nil {
		return err
	}
	options := settings.MakeWriterOptions(0, settings.FormatMajorVersion.MaxTableFormat())
	if key[0] != numberPrefix { // Only ids are often looked for in vain.
		options.FilterPolicy = nil
	}
	if key[0] == spacePrefix { // Floats and codes do not compress.
		options.Compression = sstable.NoCompression
	}
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 1 << 20})
	t.paths, t.written = append(t.paths, path), 0
	t.writer = sstable.NewWriter(objstorageprovider.NewFileWritable(file), options)
	return nil
}

// Close finishes the current file, if there is one.
func (t *table) Close() error {
	writer := t.writer
	if t.writer = nil; writer == nil {
		return nil
	}
	return writer.Close()
}

// ingest is for the holder of the writer's token.
func (s *stage) ingest(ctx context.Context) error {
	var paths []string
	for _, t := range s.tables {
		if err := t.Close(); err != nil {
			return err
		}
		paths = append(paths, t.paths...)
	}
	if err := ctx.Err(); err != nil || len(paths) == 0 {
		return err
	}
	if err := s.db.gate.enter(); err != nil {
		return err
	}
	defer s.db.gate.leave()
	if err := s.db.store.Ingest(context.WithoutCancel(ctx), paths); err != nil {
		return s.db.fail(err)
	}
	s.tables = nil // Pebble has taken the files.
	return s.db.failed()
}

// Close removes the files that were not ingested.
func (s *stage) Close() (err error) {
	for _, t := range s.tables {
		_ = t.Close() // Its contents no longer matter.
		for _, path := range t.paths {
			if removeErr := s.db.disk.Remove(path); !errors.Is(removeErr, fs.ErrNotExist) {
				err = errors.Join(err, removeErr)
			}
		}
	}
	return err
}

func (s *stage) writeIndex(build IndexBuilder) (index indexRecord, err error) {
	index.Space = s.db.newSpace()
	prefix := numberedKey(spacePrefix, index.Space)
	err = s.write(func(to sink) (err error) {
		index.Header, err = build(func(key, value []byte) error { return to.Set(append(prefix, key...), value) })
		return err
	})
	return index, err
}

func (s *stage) empty() bool {
	return !slices.ContainsFunc(s.tables, func(t *table) bool { return len(t.paths) > 0 })
}

// syncLog waits until the commits before an ingest are on disk, so that a crash cannot keep it and lose them.
func (db *DB) syncLog() error {
	if db.current.Load() == db.head {
		return nil
	}
	if err := db.store.LogData(nil, pebble.Sync); err != nil {
		return db.fail(err)
	}
	return db.failed()
}
