package kv

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
)

// tables verifies the checksum of every block on disk. Reading records would miss those that are cached, those that a
// later write hides, and the filters.
func (c checker) tables() error {
	paths, err := c.db.tablePaths()
	for _, path := range paths {
		if err := cmp.Or(c.ctx.Err(), c.usable()); err != nil {
			return err
		}
		// One that is gone has been compacted meanwhile.
		if err := c.table(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return err
}

func (db *DB) tablePaths() (paths []string, err error) {
	if err := db.gate.enter(); err != nil {
		return nil, err
	}
	defer db.gate.leave()
	db.storeMu.Lock()
	defer db.storeMu.Unlock()
	levels, err := db.store.SSTables()
	for _, table := range slices.Concat(levels...) {
		paths = append(paths, db.disk.PathJoin(db.storePath(db.store.number), table.BackingSSTNum.String()+".sst"))
	}
	slices.Sort(paths)
	return slices.Compact(paths), classify(err)
}

func (c checker) table(path string) error {
	file, err := markedFS{c.db.settings.FS}.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	reader, err := sstable.NewReader(c.ctx, readable, c.db.settings.MakeReaderOptions())
	if err != nil {
		return errors.Join(classify(err), readable.Close())
	}
	return classify(errors.Join(reader.ValidateBlockChecksums(), reader.Close()))
}
