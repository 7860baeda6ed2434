package cairn

// Err returns nil if all is well, [ErrClosed] after Close, and otherwise the failure of the disk or the damage since
// which no writes are taken. Reads go on then, and reopening the database ends it once its cause is gone.
func (db *DB) Err() error { return db.store.Err() }
