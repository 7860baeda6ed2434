package kv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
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
	// FS holds the database and its backups. Nil means the operating system's files.
	FS FS
}

// An FS is a file system. Pebble has one in memory, and one that fails on demand.
type FS = vfs.FS

// DB is an open database. It is safe for concurrent use.
type DB struct {
	path      string
	threads   int
	disk      markedFS
	lock      io.Closer
	settings  *pebble.Options
	gate      gate
	failure   atomic.Pointer[error] // why no more writes are taken
	unwritten sync.Map              // by path, the bytes of the tables that a failure kept from the disk
	ids       idCache
	previewer atomic.Pointer[Previewer]
	current   atomic.Pointer[version] // the latest that is on disk

	writer chan struct{} // holds a token while someone writes, and guards head and drafts
	head   *version      // the latest applied, which may still await its sync
	drafts map[*Draft]bool

	// The store is replaced by one who holds both the writer's token and storeMu, so either is enough to use it.
	storeMu sync.Mutex
	store   store
	retired []store // replaced, but perhaps still read by old snapshots

	lastSpace atomic.Uint32
	lastTable atomic.Uint64

	mu         sync.Mutex
	versions   map[*version]bool
	dropped    []uint32 // the spaces that still take room on disk
	reclaiming *time.Timer
}

// Open opens the database in the folder at path, and creates it if the folder is missing or empty. A folder that
// holds anything else is left untouched. options may be nil.
func Open(path string, options *Options) (*DB, error) {
	o := *cmp.Or(options, &Options{})
	db, err := open(o.disk(), path, o)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func (o Options) disk() vfs.FS { return cmp.Or(o.FS, vfs.Default) }

func open(disk vfs.FS, path string, options Options) (*DB, error) {
	db, isNew, err := claimFolder(disk, path, options)
	if err != nil {
		return nil, err
	}
	if err = db.openStore(isNew); err == nil && isNew {
		err = finishFolder(db.disk, db.path)
	}
	if err == nil {
		err = db.recover()
	}
	if err = cmp.Or(db.failed(), err); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// claimFolder locks the folder at path, and returns a database that has no store yet.
func claimFolder(disk vfs.FS, path string, options Options) (db *DB, isNew bool, err error) {
	db = &DB{
		disk:     markedFS{disk},
		threads:  parallel.Threads(options.Threads),
		writer:   make(chan struct{}, 1),
		drafts:   map[*Draft]bool{},
		versions: map[*version]bool{},
	}
	db.settings = db.pebbleOptions(options)
	db.lastTable.Store(rand.Uint64() >> 24) // Work that Close cut short may still be tidying up under its own names.
	create := !options.ReadOnly && !options.MustExist
	if isNew, err = inspectFolder(db.disk, path, create); err == nil && isNew {
		err = startFolder(db.disk, path)
	}
	if err == nil {
		db.path, db.lock, err = lockFolder(disk, path)
	}
	if err != nil {
		return nil, false, err
	}
	// Another program may have made the database while this one had no lock.
	if isNew, err = inspectFolder(db.disk, path, create); err != nil {
		return nil, false, errors.Join(err, db.Close())
	}
	return db, isNew, nil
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
	return db.dropUnusedSpaces(boot)
}

// Close closes the database. Transactions and snapshots that are still open fail from then on with [ErrClosed].
// Closing twice does nothing.
func (db *DB) Close() (err error) {
	if !db.gate.close() {
		return nil
	}
	db.mu.Lock()
	for v := range db.versions {
		err = errors.Join(err, v.records.Close())
	}
	clear(db.versions)
	if db.reclaiming != nil {
		db.reclaiming.Stop()
	}
	db.mu.Unlock()
	if db.store.DB != nil {
		db.reclaimDropped()
		err = errors.Join(err, db.closeStore(), db.removeRetired(db.retired))
	}
	return errors.Join(err, db.lock.Close())
}

// fail stops all further writes, because what is on disk is no longer known.
func (db *DB) fail(cause error) error {
	err := fmt.Errorf("no more writes are taken until the database is reopened: %w", classify(cause))
	db.failure.CompareAndSwap(nil, &err)
	return db.failed()
}

func (db *DB) failed() error {
	if err := db.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Err returns [ErrClosed], or the failure since which no writes are taken, or nil if all is well.
func (db *DB) Err() error {
	if db.gate.shut.Load() {
		return ErrClosed
	}
	return db.failed()
}
