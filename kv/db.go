package kv

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/parallel"
)

// Options are the settings of [Open]. The zero value suits most programs.
type Options struct {
	// ReadOnly refuses writes, and does not create a missing database.
	ReadOnly bool
	// MustExist does not create a missing database.
	MustExist bool
	// Threads is how many cores bulk work uses. Zero means all but one.
	Threads int
	// CacheBytes is the size of the cache of stored blocks. Zero means 64 MiB.
	CacheBytes int64
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	path     string
	threads  int
	disk     vfs.FS
	settings *pebble.Options
	store    *pebble.DB
	gate     gate
	failure  atomic.Pointer[error] // why no more writes are taken
	ids      idCache
	current  atomic.Pointer[version] // the latest that is on disk

	writer chan struct{} // holds a token while someone writes, and guards head and drafts
	head   *version      // the latest applied, which may still await its sync
	drafts map[*Draft]bool

	lastSpace atomic.Uint32
	lastTable atomic.Uint64

	mu       sync.Mutex
	versions map[*version]bool
}

// Open opens the database in the folder at path, and creates it if the folder is missing or empty. A folder that
// holds anything else is left untouched. options may be nil.
func Open(path string, options *Options) (*DB, error) {
	db, err := open(vfs.Default, path, *cmp.Or(options, &Options{}))
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func open(disk vfs.FS, path string, options Options) (*DB, error) {
	if err := prepareFolder(disk, path, !options.ReadOnly && !options.MustExist); err != nil {
		return nil, err
	}
	if disk == vfs.Default {
		// Within one process, Pebble tells that a folder is in use only by its name.
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if path, err = filepath.EvalSymlinks(absolute); err != nil {
			return nil, err
		}
	}
	lock, err := pebble.LockDirectory(path, disk)
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: one program opens it at a time, so wait for the other to finish or stop it", ErrInUse)
	}
	db := &DB{
		path:     path,
		disk:     disk,
		threads:  parallel.Threads(options.Threads),
		writer:   make(chan struct{}, 1),
		drafts:   map[*Draft]bool{},
		versions: map[*version]bool{},
	}
	db.settings = db.pebbleOptions(disk, lock, options)
	if db.store, err = pebble.Open(path, db.settings); err != nil {
		return nil, errors.Join(cmp.Or(db.failed(), classify(err)), lock.Close())
	}
	if err := cmp.Or(db.failed(), db.recover(), db.failed()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) pebbleOptions(disk vfs.FS, lock *pebble.Lock, options Options) *pebble.Options {
	settings := &pebble.Options{
		FS:                 guardedFS{disk, db},
		Lock:               lock,
		ReadOnly:           options.ReadOnly,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize:          cmp.Or(options.CacheBytes, 64<<20),
		MemTableSize:       16 << 20,
		Logger:             quietLogger{db},
		// Without this listener a damaged block ends the process. With it, the read returns an error.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
	// Later levels inherit from the first.
	settings.Levels[0] = pebble.LevelOptions{
		BlockSize:    16 << 10,
		FilterPolicy: bloom.FilterPolicy(10),
		Compression:  func() *sstable.CompressionProfile { return sstable.SnappyCompression },
	}
	settings.EnsureDefaults()
	return settings
}

// recover reads the latest state, and clears away what an interrupted Load or Draft left.
func (db *DB) recover() error {
	boot := &Snapshot{db: db, records: db.store}
	latest, err := readState(boot)
	if err != nil {
		return err
	}
	db.head = db.capture(latest)
	db.head.pin()
	db.current.Store(db.head)
	if db.settings.ReadOnly {
		return nil
	}
	if err := db.dropUnusedSpaces(boot); err != nil {
		return err
	}
	disk := db.disk
	scratch := disk.PathJoin(db.path, scratchFolder)
	if err := disk.RemoveAll(scratch); err != nil {
		return err
	}
	return disk.MkdirAll(scratch, 0o755)
}

// Close closes the database. Transactions and snapshots that are still open fail from then on with [ErrClosed].
// Closing twice does nothing.
func (db *DB) Close() error {
	if !db.gate.close() {
		return nil
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	var err error
	for v := range db.versions {
		err = errors.Join(err, v.records.Close())
	}
	clear(db.versions)
	return errors.Join(err, db.store.Close(), db.settings.Lock.Close())
}

// fail stops all further writes, because what is on disk is no longer known.
func (db *DB) fail(cause error) error {
	err := fmt.Errorf("storage failed; reopen the database: %w", cause)
	db.failure.CompareAndSwap(nil, &err)
	return db.failed()
}

func (db *DB) failed() error {
	if err := db.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// quietLogger keeps Pebble from logging, and from ending the host program. Pebble carries on after Fatalf as if all
// were well, so that too stops further writes.
type quietLogger struct{ db *DB }

func (quietLogger) Infof(string, ...any)  {}
func (quietLogger) Errorf(string, ...any) {}
func (l quietLogger) Fatalf(format string, args ...any) {
	_ = l.db.fail(fmt.Errorf(format, args...))
}

// classify makes Pebble's reports of damage match ErrCorrupt.
func classify(err error) error {
	if err != nil && pebble.IsCorruptionError(err) {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return err
}
