package cairn

import "context"

// Erase deletes nodes for good: it rewrites the database so that its files keep nothing of their ids, properties, edges,
// vectors and rows in indexes, nor of anything else that was deleted before. With no ids it does only the latter. It
// takes about as long as a backup and a build of the indexes, so pass many ids at once.
//
// If one of the nodes does not exist, it returns [ErrNoNode] and changes nothing. An error that comes after the
// deletion matches kv.ErrNotErased.
//
// It waits for the snapshots and the training that are under way, so it must not be called from inside [DB.View].
// Reads go on, and other writes wait while it copies. It cannot reach backups, or what other vectors learned from the
// nodes. report may be nil.
func (db *DB) Erase(ctx context.Context, ids []string, report func(stage string, done, total int64)) error {
	return db.untilClosed(ctx, func(ctx context.Context) error {
		return db.store.Erase(ctx, ids, func(property string) error { return db.Index(ctx, property, report) }, report)
	})
}
