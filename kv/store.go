package kv

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A store is a Pebble database in a numbered folder. The highest number counts, so that one rename puts a fresh copy
// in the place of the old.
type store struct {
	*pebble.DB
	number int
}

const storeFormat = "store-%d"

func storeName(number int) string { return fmt.Sprintf(storeFormat, number) }

// storeNumber is 0 for a name that is not a store's.
func storeNumber(name string) (number int) {
	if _, err := fmt.Sscanf(name, storeFormat, &number); err != nil || name != storeName(number) {
		return 0
	}
	return number
}

func (db *DB) storePath(number int) string { return db.disk.PathJoin(db.path, storeName(number)) }

func (db *DB) pebbleOptions(options Options) *pebble.Options {
	settings := &pebble.Options{
		FS:                 guardedFS{db.disk.FS, db},
		ReadOnly:           options.ReadOnly,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize:          cmp.Or(options.CacheBytes, 64<<20),
		MemTableSize:       16 << 20,
		// A writer that waited for compactions would wait for ever once they fail. A backlog slows its reads instead.
		L0StopWritesThreshold: math.MaxInt32,
		Logger:                quietLogger{db},
		EventListener: &pebble.EventListener{
			// Without this listener a damaged block ends the process. With it, the read returns an error.
			DataCorruption:  func(pebble.DataCorruptionInfo) {},
			BackgroundError: db.backgroundFailed,
		},
	}
	// Flushing an ingested table reads others, which can fail, and a flush must not.
	settings.Experimental.DisableIngestAsFlushable = func() bool { return true }
	// Later levels inherit from the first.
	settings.Levels[0] = pebble.LevelOptions{
		BlockSize:    16 << 10,
		FilterPolicy: bloom.FilterPolicy(10),
		Compression:  func() *sstable.CompressionProfile { return sstable.SnappyCompression },
	}
	settings.EnsureDefaults()
	return settings
}

func (db *DB) backgroundFailed(err error) {
	if db.failed() != nil && !db.gate.shut.Load() {
		time.Sleep(20 * time.Millisecond) // Pebble tries again at once, and would keep a core busy.
	}
	_ = db.fail(err)
}

// quietLogger keeps Pebble from logging, and from ending the host program. Pebble carries on after Fatalf as if all
// were well, so that too stops further writes.
type quietLogger struct{ db *DB }

func (quietLogger) Infof(string, ...any)  {}
func (quietLogger) Errorf(string, ...any) {}
func (l quietLogger) Fatalf(format string, args ...any) {
	_ = l.db.fail(fmt.Errorf(format, args...))
}

// openStore opens the latest store, or makes the first, and clears away what a crash left beside it.
func (db *DB) openStore(isNew bool) error {
	names, err := db.disk.List(db.path)
	if err != nil {
		return err
	}
	number := 1
	if isNew {
		err = removeEntries(db.disk, db.path, isMade)
	} else {
		number = storeNumber(slices.MaxFunc(names, func(a, b string) int { return storeNumber(a) - storeNumber(b) }))
		if number == 0 {
			return corrupt("its store folder is missing")
		}
		err = db.checkSeal(db.storePath(number))
	}
	if err != nil {
		return err
	}
	db.store, err = db.startPebble(number, isNew)
	if err := cmp.Or(db.failed(), err); err != nil || db.settings.ReadOnly {
		return err
	}
	leftOver := func(name string) bool {
		return name == scratchFolder || storeNumber(name) > 0 && name != storeName(number)
	}
	if err := removeEntries(db.disk, db.path, leftOver); err != nil {
		return err
	}
	return db.disk.MkdirAll(db.disk.PathJoin(db.path, scratchFolder), 0o755)
}

func (db *DB) startPebble(number int, isNew bool) (_ store, err error) {
	defer func() {
		if cause := recover(); cause != nil { // Pebble panics at some kinds of damage.
			err = corrupt("%v", cause)
		}
	}()
	settings := db.settings.Clone()
	settings.ErrorIfNotExists = !isNew
	opened, err := pebble.Open(db.storePath(number), settings)
	if _, fromDisk := errors.AsType[syscall.Errno](err); err != nil && !fromDisk && !errors.Is(err, ErrIO) {
		return store{}, corrupt("%v", err) // Not all of Pebble's complaints about its files are marked as such.
	}
	return store{opened, number}, classify(err)
}

// closeStore leaves, if it can, every record in a table and the manifest sealed. Pebble takes damage to the end of a
// log or a manifest for a write that a crash cut short, and drops it in silence. If it cannot, nothing is lost.
func (db *DB) closeStore() error {
	if db.settings.ReadOnly {
		return classify(db.store.Close())
	}
	db.guard(db.store.Flush)
	if err := db.store.Close(); err != nil || db.failed() != nil {
		return classify(err)
	}
	folder := db.storePath(db.store.number)
	db.guard(func() error {
		_, seal, err := db.seal(folder)
		if err != nil {
			return err
		}
		file, err := db.disk.Create(db.disk.PathJoin(folder, seal), vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		return errors.Join(file.Close(), removeEntries(db.disk, folder, func(name string) bool {
			return strings.HasSuffix(name, ".log") || strings.HasPrefix(name, sealPrefix) && name != seal
		}))
	})
	return nil
}

// A seal is an empty file whose name has a manifest's name and checksum. It stays true, since Pebble never adds to the
// manifest of an earlier opening.
const sealPrefix = "seal."

// seal returns the name that the current manifest's seal would have, and the part of it before the checksum.
func (db *DB) seal(folder string) (stem, name string, err error) {
	found, err := pebble.Peek(folder, db.disk)
	if err != nil {
		return "", "", classify(err)
	} else if !found.Exists {
		return "", "", corrupt("its manifest is missing")
	}
	manifest, err := db.disk.Open(found.ManifestFilename)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", corrupt("its manifest is missing")
	} else if err != nil {
		return "", "", err
	}
	defer closeInto(&err, manifest)
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, manifest)
	stem = sealPrefix + db.disk.PathBase(found.ManifestFilename) + "."
	return stem, fmt.Sprintf("%s%08x", stem, sum.Sum32()), err
}

func (db *DB) checkSeal(folder string) error {
	stem, seal, err := db.seal(folder)
	if err != nil {
		return err
	}
	names, err := db.disk.List(folder)
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, stem) && name != seal }) {
		return corrupt("its manifest does not match its checksum")
	}
	return err
}
