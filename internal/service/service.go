// Package service states what can be asked of a database as plain data, which has a JSON form. [Local] does the work
// on an open database. The server puts HTTP in front of it, and the command line uses it or a client of that server.
package service

import (
	"context"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

// Local serves from a database that this process has open.
type Local struct{ DB *cairn.DB }

// Stats counts what the database holds.
func (l Local) Stats(context.Context) (kv.Stats, error) {
	return View(l.DB, func(s *cairn.Snapshot) (kv.Stats, error) { return s.Stats(), nil })
}

// Overview adds to the counts what kind of graph it is, and how its embeddings stand.
func (l Local) Overview(ctx context.Context) (cairn.Overview, error) {
	overview, err := View(l.DB, func(s *cairn.Snapshot) (cairn.Overview, error) { return s.Overview(ctx) })
	overview.Checkpoints = orEmpty(overview.Checkpoints)
	return overview, err
}

// View is [cairn.DB.View] for a function with a result.
func View[T any](db *cairn.DB, read func(*cairn.Snapshot) (T, error)) (result T, err error) {
	err = db.View(func(s *cairn.Snapshot) error {
		result, err = read(s)
		return err
	})
	return result, err
}
