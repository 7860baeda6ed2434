package kv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/progress"
)

// A source passes records to put, in key order. put keeps neither slice.
type source func(put func(key, value []byte) error) error

// Backup writes a copy of the latest commit to a missing or empty folder, while reads and writes go on. The copy is a
// database of its own, and shares no file with this one. When Backup returns nil it is on disk; until then, the folder
// does not open as a copy. report may be nil.
//
// It copies records and not files, so it verifies what it reads, and leaves out what was deleted.
func (db *DB) Backup(ctx context.Context, path string, report func(stage string, done, total int64)) error {
	mode := fs.FileMode(0o700)
	if info, err := db.disk.Stat(db.path); err == nil {
		mode |= info.Mode().Perm() // The copy of a private database is private.
	}
	err := db.View(func(s *Snapshot) error {
		return create(ctx, db.disk.FS, path, mode, s.source(ctx, s.state.catalog.spans(), report))
	})
	if err != nil {
		return fmt.Errorf("back up to %s: %w", path, err)
	}
	return nil
}

// spans covers all keys, in order, but for those of the spaces that are not in use.
func (c *catalog) spans() (spans []span) {
	start := []byte{0}
	for _, prefix := range []byte{inPrefix, numberPrefix, outPrefix, recordPrefix, spacePrefix} { // Steps to report.
		spans, start = append(spans, span{start, []byte{prefix}}), []byte{prefix}
	}
	for _, space := range slices.Sorted(slices.Values(c.spaces())) {
		spans = append(spans, spaceSpan(space))
	}
	return append(spans, span{start: kindSpan(spacePrefix).end})
}

// source reads a piece at a time, and calls put in between, so that a slow put does not hold up Close.
func (s *Snapshot) source(ctx context.Context, spans []span, report progress.Func) source {
	const pieceBytes = 1 << 20
	return func(put func(key, value []byte) error) error {
		meter := progress.Start(report, "copying", len(spans))
		var piece []byte
		for _, rest := range spans {
			for more := true; more; {
				piece = piece[:0]
				err := s.iterate(rest, func(records *pebble.Iterator) error {
					for more = records.First(); more && len(piece) < pieceBytes; more = records.Next() {
						piece = appendSized(appendSized(piece, records.Key()), records.Value())
					}
					if more {
						rest.start = bytes.Clone(records.Key())
					}
					return ctx.Err()
				})
				for d := (decoder{rest: piece}); err == nil && d.more(); {
					err = put(d.sized(), d.sized())
				}
				if err != nil {
					return err
				}
			}
			meter.Add(1)
		}
		return nil
	}
}

// create makes a closed database of records at path. If that fails, it removes what it made.
func create(ctx context.Context, disk vfs.FS, path string, mode fs.FileMode, records source) error {
	_, err := disk.Stat(path)
	made := errors.Is(err, fs.ErrNotExist)
	if made {
		if err := makeFolder(markedFS{disk}, path, mode); err != nil {
			return err
		}
	}
	db, isNew, err := claimFolder(disk, path, Options{CacheBytes: 1 << 20})
	if err != nil {
		return err
	}
	if !isNew {
		return errors.Join(fmt.Errorf("a database %w there; name a new or empty folder", ErrExists), db.Close())
	}
	if err = db.openStore(true); err == nil {
		err = db.fill(ctx, records)
	}
	if err = cmp.Or(db.failed(), err); err == nil {
		return errors.Join(finishFolder(db.disk, db.path), db.Close())
	}
	// The mark goes last, so that a crash on the way leaves a folder that is still known to be ours.
	err = errors.Join(err, db.Close())
	removeErr := removeEntries(db.disk, path, func(name string) bool { return isMade(name) || name == lockFile })
	if removeErr == nil {
		removeErr = db.disk.Remove(disk.PathJoin(path, newFormatFile))
	}
	if removeErr == nil && made {
		removeErr = db.disk.Remove(path)
	}
	return errors.Join(err, removeErr)
}

// fill gives an empty store its records.
func (db *DB) fill(ctx context.Context, records source) (err error) {
	tables := stage{db: db}
	defer closeInto(&err, &tables)
	to := tables.newTable()
	var group []byte
	err = records(func(key, value []byte) error {
		if len(group) == 0 || !bytes.HasPrefix(key, group) { // Each kind, and each space, has files of its own.
			if group = append(group[:0], key[0]); key[0] == spacePrefix {
				group = append(group, key[1:min(5, len(key))]...)
			}
			if err := to.Close(); err != nil {
				return err
			}
		}
		return to.Set(key, value)
	})
	if err != nil {
		return err
	}
	return tables.ingest(ctx)
}
