package cairn

import (
	"context"
	"io"

	"github.com/cairn/cairn/kv"
)

// Backup writes a copy of the latest commit to a missing or empty folder, while reads and writes go on. The copy is a
// database of its own: open it in place of this one, or read-only from another process. report may be nil.
func (db *DB) Backup(ctx context.Context, path string, report func(stage string, done, total int64)) error {
	return db.store.Backup(ctx, path, report)
}

// WriteBackup is [DB.Backup] as one compressed stream, of which [Restore] makes a database. A slow w holds up no one.
func (db *DB) WriteBackup(ctx context.Context, w io.Writer, report func(stage string, done, total int64)) error {
	return db.store.WriteBackup(ctx, w, report)
}

// Restore makes a database in a missing or empty folder, from what [DB.WriteBackup] wrote. A stream that was cut short
// or changed is [kv.ErrCorrupt], and leaves no database.
func Restore(ctx context.Context, path string, r io.Reader) error {
	return kv.Restore(ctx, path, r, nil)
}
