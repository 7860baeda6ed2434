package cairn

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/walkers"
)

type (
	// Node is a vertex, with an id, labels and properties.
	Node = kv.Node
	// Edge leads from one node to another.
	Edge = kv.Edge
	// EdgeID is the handle of one edge.
	EdgeID = kv.EdgeID
	// Hyperedge joins any number of nodes.
	Hyperedge = kv.Hyperedge
	// Props are the properties of a node or an edge.
	Props = kv.Props
	// Loader collects the nodes and edges of [DB.Load].
	Loader = kv.Loader
	// LoadReport says what a load did.
	LoadReport = kv.LoadReport
)

// The directions in which to follow edges.
const (
	Both = kv.Both
	Out  = kv.Out
	In   = kv.In
)

// The errors that most programs test for, with [errors.Is]. Package [kv] has the rest.
var (
	ErrNoNode   = kv.ErrNoNode
	ErrNoEdge   = kv.ErrNoEdge
	ErrNoVector = kv.ErrNoVector
	ErrExists   = kv.ErrExists
	ErrInvalid  = kv.ErrInvalid
	ErrInUse    = kv.ErrInUse
	ErrClosed   = kv.ErrClosed
	ErrReadOnly = kv.ErrReadOnly
	ErrCorrupt  = kv.ErrCorrupt
	ErrIO       = kv.ErrIO
	ErrDiskFull = kv.ErrDiskFull
)

// Options are the settings of [Open]. The zero value suits most programs.
type Options struct {
	// ReadOnly refuses writes, and does not create a missing database.
	ReadOnly bool
	// MustExist does not create a missing database.
	MustExist bool
	// Threads is how many cores long work uses. Zero means all but one.
	Threads int
	// MemoryBytes bounds Cairn's own memory: what loads, walks, trainings and indexes hold. What does not fit goes to
	// disk, or is refused before it starts. Zero means a quarter of [MachineMemory]. Go's collector keeps garbage on top
	// of this, unless the program sets a limit with debug.SetMemoryLimit.
	MemoryBytes int64

	fs kv.FS // set by tests
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	store     *kv.DB
	resources walkers.Resources
	searcher  query.Searcher
	trainings *semaphore.Weighted // in bytes
	placer    embedder.Placer
	upkeep    *upkeep
	life      context.Context // ends at Close
	end       context.CancelFunc
}

// Open opens the database in the folder at path, and creates it if the folder is missing or empty. One process opens
// a database at a time. options may be nil.
func Open(path string, options *Options) (*DB, error) {
	o := *cmp.Or(options, &Options{})
	if o.Threads < 0 || o.MemoryBytes < 0 {
		return nil, refusal.Errorf("Threads and MemoryBytes must not be negative")
	}
	blockCache, working := divideMemory(cmp.Or(o.MemoryBytes, memory.Default()))
	store, err := kv.Open(path, &kv.Options{ReadOnly: o.ReadOnly, MustExist: o.MustExist, Threads: o.Threads, CacheBytes: blockCache, FS: o.fs})
	if err != nil {
		return nil, err
	}
	db := &DB{
		store:     store,
		resources: walkers.Resources{Threads: o.Threads, MemoryBytes: working},
		trainings: semaphore.NewWeighted(working),
		searcher:  query.Searcher{Indexes: index.NewCache(working), Threads: o.Threads, BatchBytes: working / 4, WhyNoVector: embedder.WhyNoVector, OpenModel: openModel},
	}
	db.life, db.end = context.WithCancel(context.Background())
	db.upkeep = db.startUpkeep(db.life, !o.ReadOnly)
	return db, nil
}

// Close closes the database. Work that is still running fails with [ErrClosed].
func (db *DB) Close() error {
	db.end()
	err := db.store.Close()
	<-db.upkeep.stopped
	return err
}

// Resources returns the threads and memory that [Options] allow for long work, in the form that packages eval and plot take.
func (db *DB) Resources() walkers.Resources { return db.resources }

// Err returns nil if all is well, [ErrClosed] after Close, and otherwise the failure of the disk or the damage since
// which no writes are taken. Reads go on then, and reopening the database ends it once its cause is gone.
func (db *DB) Err() error { return db.store.Err() }

// untilClosed runs a long write, which may not touch the store for minutes, and stops it if the database is closed.
func (db *DB) untilClosed(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(db.life, cancel)()
	defer db.upkeep.wake()
	err := write(ctx)
	if errors.Is(err, context.Canceled) && db.life.Err() != nil {
		return ErrClosed
	}
	return err
}

// A Snapshot reads the database as it was at one moment.
type Snapshot struct {
	*kv.Snapshot
	db *DB
}

// View calls read with a snapshot of the latest commit. It never waits for a writer.
func (db *DB) View(read func(*Snapshot) error) error {
	return db.store.View(func(s *kv.Snapshot) error { return read(&Snapshot{s, db}) })
}

// A Tx reads and writes the database, and sees its own writes.
type Tx struct {
	*kv.Tx
	db *DB
}

// Update calls write with a transaction, and commits it if write returns nil. If write returns an error or panics,
// nothing changes. When Update returns nil, the commit is on disk.
//
// Updates run one at a time, so write should be quick, and must not start another write on the same database.
func (db *DB) Update(write func(*Tx) error) error {
	defer db.upkeep.wake()
	return db.store.Update(func(tx *kv.Tx) error { return write(&Tx{tx, db}) })
}
