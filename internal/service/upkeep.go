package service

import (
	"cmp"
	"context"
	"io"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// An Indexing asks for the index over a node property to be built or dropped.
type Indexing struct {
	Property string `json:"property,omitempty" default:"embedding"`
	Drop     bool   `json:"drop,omitempty"`
}

// Index builds or drops an index.
func (l Local) Index(ctx context.Context, request Indexing, report progress.Func) (none struct{}, err error) {
	property := cmp.Or(request.Property, query.DefaultProperty)
	if request.Drop {
		return none, l.DB.Update(func(tx *cairn.Tx) error {
			if _, indexed := tx.Index(property); !indexed {
				return refusal.Errorf("%q has no index", property)
			}
			return tx.DropIndex(property)
		})
	}
	stats, err := l.Stats(ctx)
	if err != nil {
		return none, err
	}
	if _, isVector := stats.Vectors[property]; !isVector && stats.Properties[property] == 0 {
		return none, refusal.Errorf("no node has the property %q; 'cairn stats' lists them", property)
	}
	return none, l.DB.Index(ctx, property, report)
}

// Check verifies the whole database, and returns what it holds.
func (l Local) Check(ctx context.Context, _ struct{}, report progress.Func) (kv.Stats, error) {
	return View(l.DB, func(s *cairn.Snapshot) (kv.Stats, error) { return s.Stats(), s.Check(ctx, report) })
}

// An Erasure names nodes to remove for good.
type Erasure struct {
	IDs     Texts `json:"ids,omitempty"`
	Deleted bool  `json:"deleted,omitempty" doc:"Allow no ids, to erase only what was deleted earlier."`
}

// Erase removes nodes, and all that was deleted earlier, down to the files.
func (l Local) Erase(ctx context.Context, request Erasure, report progress.Func) (none struct{}, err error) {
	if len(request.IDs) == 0 && !request.Deleted {
		return none, refusal.Errorf("name the nodes to erase, or use --deleted for those that were deleted earlier")
	}
	return none, l.DB.Erase(ctx, request.IDs, report)
}

// Backup writes a copy of the database to a missing or empty folder. No endpoint leads here.
func (l Local) Backup(ctx context.Context, folder string, report progress.Func) error {
	return l.DB.Backup(ctx, folder, report)
}

// WriteBackup writes a copy of the database as one stream.
func (l Local) WriteBackup(ctx context.Context, w io.Writer, report progress.Func) error {
	return l.DB.WriteBackup(ctx, w, report)
}
