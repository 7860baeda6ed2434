package kv

import (
	"cmp"
	"context"

	"github.com/RoaringBitmap/roaring/v2"
)

// LoadOptions are the settings of [DB.Load].
type LoadOptions struct {
	// Append adds every edge and hyperedge as a new one, instead of matching it with those that are stored.
	Append bool
	// Sync also removes what the load no longer has, within the labels of the nodes that it lists and the types of its
	// edges and hyperedges: the nodes that it does not name, with their edges; the edges and hyperedges that it does
	// not match; and those labels and weights that it leaves out. Nodes without a label count as having one of their own.
	Sync bool
	// DryRun reports what the load would do, and changes nothing.
	DryRun bool
	// MemoryBytes is the load's budget; zero means 1 GiB. Edges, properties and vectors beyond it wait on disk. The ids
	// of new nodes and the keys of edges must fit in three quarters of it, or the load is refused with [ErrInvalid].
	MemoryBytes int64
	// Progress, if set, is told how far each stage of writing has come. Calls never overlap.
	Progress func(stage string, done, total int64)
}

// A LoadReport says what a load did. A node counts as updated if its labels, properties or vectors changed, and as
// unchanged only if the load named it.
type LoadReport struct {
	Nodes      Counts `json:"nodes"`
	Edges      Counts `json:"edges"`
	Hyperedges Counts `json:"hyperedges"`
}

// Counts sorts the things that a load named by what became of them.
type Counts struct {
	Added     int64 `json:"added"`
	Updated   int64 `json:"updated"`
	Unchanged int64 `json:"unchanged"`
	Removed   int64 `json:"removed"`
}

// A Loader collects the nodes and edges of a bulk load. It belongs to one goroutine.
type Loader struct {
	before  *Snapshot
	options LoadOptions
	change  *change
	stage   stage
	broken  error // the first error; a load that has had one cannot commit

	held, lent int64 // of the budget: see hold and Vectors

	ids                    *idTable
	lookups                int // of ids in the database
	knowsAllIDs, forgotIDs bool

	values  spill // of records and vectors
	reader  valueReader
	records *nodeValues // those that changed
	vectors map[string]*nodeValues
	listed  *roaring.Bitmap // the nodes given to AddNode or ListNode
	named   []uint64        // a bit for each stored node that was mentioned
	updated *roaring.Bitmap
	rows    *buckets
	plain   plainEdge
	keys    map[keyScope]map[string]keyedEdge
	sync    *syncScope
}

// Load writes many nodes and edges at once, as sorted tables that enter the database atomically. It is many times
// faster than [DB.Update] and has no size limit. If fill returns an error, any of its calls fails, or ctx ends,
// nothing changes. Reads go on during a load, and other writes wait for it.
//
// Loading the same data again changes nothing. An edge is taken for a stored one if their ends, type, time and
// position among such equal edges match; its weight and properties, if it has any, are then merged into that one.
func (db *DB) Load(ctx context.Context, options LoadOptions, fill func(*Loader) error) (report LoadReport, err error) {
	if options.Append && options.Sync {
		return LoadReport{}, invalid("a load cannot both append and sync")
	}
	if options.MemoryBytes = cmp.Or(options.MemoryBytes, defaultLoadBytes); options.MemoryBytes < leastLoadBytes {
		return LoadReport{}, invalid("a load needs at least %d MiB of memory", leastLoadBytes>>20)
	}
	unlock, err := db.lockWriter(ctx)
	if err != nil {
		return LoadReport{}, err
	}
	defer unlock()
	db.head.pin()
	err = db.view(db.head, func(before *Snapshot) (err error) {
		l := newLoader(before, options)
		defer func() {
			// Scratch files hold nothing that is still needed, so their errors must not fail a load that has happened.
			_, _ = l.values.Close(), l.rows.Close()
			closeInto(&err, &l.stage)
		}()
		if err := fill(l); err != nil || l.broken != nil {
			return cmp.Or(err, l.broken)
		}
		report, err = l.commit(ctx)
		return err
	})
	if err != nil {
		return LoadReport{}, err
	}
	return report, nil
}

func newLoader(before *Snapshot, options LoadOptions) *Loader {
	c := before.db.newChange()
	l := &Loader{
		before:      before,
		options:     options,
		change:      c,
		stage:       stage{db: before.db},
		ids:         newIDTable(&c.newIDs, c.nextNode),
		knowsAllIDs: c.nextNode == 0,
		values:      newSpill(before, options.MemoryBytes),
		records:     newNodeValues(),
		vectors:     map[string]*nodeValues{},
		listed:      roaring.New(),
		named:       make([]uint64, c.nextNode/64+1),
		updated:     roaring.New(),
		rows:        newBuckets(before, options.MemoryBytes/2),
		keys:        map[keyScope]map[string]keyedEdge{},
	}
	l.held, l.reader = 8*int64(len(l.named)), valueReader{from: &l.values, ahead: readAhead}
	if options.Sync {
		l.sync = &syncScope{labels: map[uint16]*roaring.Bitmap{}, hyperedgeTypes: map[string]bool{}}
	}
	return l
}

// Before returns the database as it was when the load began.
func (l *Loader) Before() *Snapshot { return l.before }

// Syncs reports whether the load has [LoadOptions.Sync].
func (l *Loader) Syncs() bool { return l.options.Sync }

// Threads returns how many cores the load may use.
func (l *Loader) Threads() int { return l.before.db.threads }

func (l *Loader) ready() error {
	if l.broken != nil {
		return l.broken
	}
	return l.before.usable()
}

// must passes on an error, and keeps the load from committing after one.
func (l *Loader) must(err error) error {
	if l.broken == nil {
		l.broken = err
	}
	return err
}

func (l *Loader) commit(ctx context.Context) (LoadReport, error) {
	db, c := l.before.db, l.change
	l.ids, l.knowsAllIDs = newIDTable(&c.newIDs, c.base.nextNode), false // Its memory is now better spent on sorting.
	if l.sync != nil {
		if err := l.removeUnnamed(); err != nil {
			return LoadReport{}, err
		}
	}
	edges, err := l.writeGraph(ctx)
	if err != nil {
		return LoadReport{}, err
	}
	report := l.countNodes()
	if report.Edges = edges; l.options.DryRun {
		return report, ctx.Err()
	}
	if err := l.writeVectors(ctx); err != nil {
		return LoadReport{}, err
	}
	if l.stage.empty() && c.catalog == c.base.catalog && db.current.Load() == db.head {
		return report, ctx.Err()
	}
	if err := c.seal(l.before, func() sink { return l.stage.newTable() }); err != nil {
		return LoadReport{}, err
	}
	if err := db.gate.enter(); err != nil {
		return LoadReport{}, err
	}
	defer db.gate.leave()
	if err := db.syncLog(); err != nil {
		return LoadReport{}, err
	}
	if err := l.stage.ingest(ctx); err != nil {
		return LoadReport{}, err
	}
	_ = deleteSpaces(db.store, c.droppedSpaces()) // The load has happened; the next Open drops what is left.
	db.publish(db.advance(c))
	return report, nil
}

func (l *Loader) countNodes() (report LoadReport) {
	c := l.change
	hyperedges := noNodes
	if label, known := c.catalog.Labels.numbers[HyperedgeLabel]; known {
		hyperedges = roaring.Or(c.set(labelSet(label)), c.base.set(labelSet(label)))
	}
	split := func(nodes *roaring.Bitmap) (plain, hyper int64) {
		hyper = int64(nodes.AndCardinality(hyperedges))
		return int64(nodes.GetCardinality()) - hyper, hyper
	}
	report.Nodes.Added, report.Hyperedges.Added = split(roaring.AndNot(c.set(liveSet), c.base.set(liveSet)))
	named := l.namedSet()
	report.Nodes.Updated, report.Hyperedges.Updated = split(roaring.And(named, l.updated))
	report.Nodes.Unchanged, report.Hyperedges.Unchanged = split(roaring.AndNot(named, l.updated))
	report.Nodes.Removed, report.Hyperedges.Removed = split(roaring.AndNot(c.base.set(liveSet), c.set(liveSet)))
	return report
}
