package cairn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// LoadOptions are the settings of [DB.Load]. A MemoryBytes of zero means the database's own budget.
type LoadOptions struct {
	kv.LoadOptions
	// NoIndex keeps the vector properties that the load writes for exact search only.
	NoIndex bool
}

// Load writes many nodes and edges at once, atomically and many times faster than [DB.Update]. Loading the same data
// again changes nothing. Vectors enter together with their index. Package graphio fills a Loader from files.
func (db *DB) Load(ctx context.Context, options LoadOptions, fill func(*Loader) error) (report LoadReport, err error) {
	err = db.untilClosed(ctx, func(ctx context.Context) (err error) {
		report, err = db.load(ctx, options, fill)
		return err
	})
	return report, err
}

func (db *DB) load(ctx context.Context, options LoadOptions, fill func(*Loader) error) (LoadReport, error) {
	work := db.indexWork(options.Progress)
	options.MemoryBytes = cmp.Or(options.MemoryBytes, db.resources.MemoryBytes)
	report, err := db.store.Load(ctx, options.LoadOptions, func(l *Loader) error {
		if err := fill(l); err != nil {
			return err
		}
		changed := l.ChangedVectors()
		for _, property := range slices.Sorted(maps.Keys(changed)) {
			if options.NoIndex || options.DryRun {
				l.DropIndex(property)
			} else if !l.Before().IsVectorProperty(property) || index.Outgrown(l.Before(), property, changed[property]) {
				if err := indexLoaded(ctx, l, work, property); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil && !options.DryRun {
		// The load has happened and searches are right. If this fails, the upkeep tries again.
		_ = index.Refresh(ctx, db.store, work)
	}
	return report, err
}

func indexLoaded(ctx context.Context, l *Loader, work index.Work, property string) error {
	info, vectors, err := l.Vectors(property)
	if err != nil {
		return err
	}
	work.MemoryBytes, work.Scratch = l.FreeMemory(), l.Before().Scratch
	return l.SetIndex(property, index.VectorBuilder(ctx, work, info.Metric, vectors))
}
