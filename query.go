package cairn

import (
	"context"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// Query parses a read-only Cypher query, which runs on the latest commit when its rows are ranged over:
//
//	result, err := db.Query(ctx, "MATCH ({id: $me})-[:BOUGHT]->(b) RETURN b.title", query.Params{"me": "ana"})
//	…
//	for row, err := range result.Rows() {
//
// A fault of the query is a [*query.Error], with its line and column. params may be nil. docs/queries.md describes the
// language.
func (db *DB) Query(ctx context.Context, text string, params query.Params) (*query.Result, error) {
	return db.searcher.Query(ctx, db.store.View, text, params)
}

// Query is [DB.Query] in this snapshot, which must last until the rows have been read.
func (s *Snapshot) Query(ctx context.Context, text string, params query.Params) (*query.Result, error) {
	return s.db.searcher.Query(ctx, lend(s.Snapshot), text, params)
}

// Query is [DB.Query] in this transaction, whose writes it sees. Read the rows before writing more: a query that is
// under way may see only part of a later write.
func (tx *Tx) Query(ctx context.Context, text string, params query.Params) (*query.Result, error) {
	return tx.db.searcher.Query(ctx, lend(tx.Snapshot), text, params)
}

func lend(s *kv.Snapshot) query.Viewer {
	return func(read func(*kv.Snapshot) error) error { return read(s) }
}
