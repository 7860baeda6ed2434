package cairn

import (
	"cmp"
	"context"
	"errors"

	"github.com/cairn/cairn/kv"
)

// Repair rebuilds, in a database that is not open, all that follows from its other records: the indexes, the incoming
// edges, the lookup of ids and labels, and the counts. If a node, a property, an outgoing edge or a vector is itself
// damaged, it returns [kv.ErrCorrupt] and changes nothing: that takes a backup. options and report may be nil.
func Repair(ctx context.Context, path string, options *Options, report func(stage string, done, total int64)) (err error) {
	o := *cmp.Or(options, &Options{})
	if o.ReadOnly {
		return kv.ErrReadOnly
	}
	if err := kv.Repair(ctx, path, &kv.Options{Threads: o.Threads, FS: o.fs}, report); err != nil {
		return err
	}
	db, err := Open(path, &o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var indexed []string
	if err := db.View(func(s *Snapshot) error { indexed = s.IndexedProperties(); return nil }); err != nil {
		return err
	}
	for _, property := range indexed {
		if err := db.Index(ctx, property, report); err != nil && !errors.Is(err, kv.ErrConflict) {
			return err
		}
	}
	return nil
}
