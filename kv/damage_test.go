package kv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// randomDatabase returns an open database with a bit of everything, and its model.
func randomDatabase(t *testing.T, disk vfs.FS, nodes, edges int) (*DB, model) {
	t.Helper()
	r, m, db := simulation{rand.New(rand.NewPCG(1, 2)), t, nodes}, model{nodes: map[string]Node{}}, openOn(t, disk)
	r.load(db, &m, edges)
	must(t, db.Update(func(tx *Tx) error {
		for range 60 {
			r.write(tx, &m)
		}
		return nil
	}))
	return db, m
}

func wantModel(t *testing.T, disk vfs.FS, path string, m model) {
	t.Helper()
	db, err := open(disk, path, Options{ReadOnly: true})
	must(t, err)
	must(t, db.View(func(s *Snapshot) error { m.compare(t, s); return s.Check(background, nil) }))
	must(t, db.Close())
}

func cloneOf(t *testing.T, disk vfs.FS) vfs.FS {
	t.Helper()
	clone := vfs.NewMem()
	_, err := vfs.Clone(disk, clone, "db", "db")
	must(t, err)
	return clone
}

func checkClosed(t *testing.T, disk vfs.FS, options Options) error {
	t.Helper()
	db, err := open(disk, "db", options)
	if err != nil {
		return err
	}
	return errors.Join(check(t, db), db.Close())
}

func readFile(t *testing.T, disk vfs.FS, path string) []byte {
	t.Helper()
	file, err := disk.Open(path)
	must(t, err)
	data, err := io.ReadAll(file)
	must(t, errors.Join(err, file.Close()))
	return data
}

func flipBit(t *testing.T, disk vfs.FS, path string, bit int) {
	t.Helper()
	data := readFile(t, disk, path)
	file, err := disk.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = file.WriteAt([]byte{data[bit/8] ^ 1<<(bit%8)}, int64(bit/8))
	must(t, errors.Join(err, file.Close()))
}

func storeFiles(t *testing.T, disk vfs.FS, kind string) (paths []string) {
	t.Helper()
	names, err := disk.List("db/store-1")
	must(t, err)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if strings.HasSuffix(name, kind) || strings.HasPrefix(name, kind) {
			paths = append(paths, "db/store-1/"+name)
		}
	}
	if paths == nil {
		t.Fatalf("no %s among %v", kind, names)
	}
	return paths
}

func TestCheckFindsAFlippedBitOrALostFile(t *testing.T) {
	disk, r := vfs.NewMem(), rand.New(rand.NewPCG(3, 4))
	db, _ := randomDatabase(t, disk, 30, 200)
	must(t, db.Close())
	for _, path := range slices.Concat(storeFiles(t, disk, ".sst"), storeFiles(t, disk, "MANIFEST")) {
		bits := 8 * len(readFile(t, disk, path))
		for trial := range 24 {
			damaged, bit := cloneOf(t, disk), r.IntN(bits)
			if trial < 4 {
				bit = bits - 1 - r.IntN(512) // The end of a file is where damage can pass for a crash.
			}
			flipBit(t, damaged, path, bit)
			if err := checkClosed(t, damaged, Options{ReadOnly: trial%2 == 0}); !errors.Is(err, ErrCorrupt) {
				t.Errorf("with bit %d of %d in %s flipped, got %v", bit, bits, path, err)
			}
		}
	}
	for _, kind := range []string{".sst", "MANIFEST", "marker.manifest"} {
		damaged := cloneOf(t, disk)
		must(t, damaged.Remove(storeFiles(t, disk, kind)[0]))
		wantError(t, checkClosed(t, damaged, Options{}), ErrCorrupt)
	}
}

func TestCheckLooksPastTheCache(t *testing.T) {
	disk := vfs.NewMem()
	db, _ := randomDatabase(t, disk, 30, 200)
	must(t, check(t, db))
	flipBit(t, disk, storeFiles(t, disk, ".sst")[0], 80)
	wantError(t, check(t, db), ErrCorrupt)
	must(t, db.Close())
}

func TestRepairRebuildsWhatIsDerivedAndHidesNoLoss(t *testing.T) {
	disk := vfs.NewMem()
	db, m := randomDatabase(t, disk, 8, 30)
	byKind := map[string][]byte{} // the last key of each kind
	must(t, db.View(func(s *Snapshot) error {
		return s.scan(span{}, func(key, _ []byte) error {
			kind := key[:1]
			if key[0] == setPrefix {
				kind = key[:6]
			}
			byKind[string(kind)] = bytes.Clone(key)
			return nil
		})
	}))
	must(t, db.Close())
	for kind, key := range byKind {
		t.Run(fmt.Sprintf("without %q", kind), func(t *testing.T) {
			damaged := cloneOf(t, disk)
			db, err := open(damaged, "db", Options{})
			must(t, err)
			must(t, errors.Join(db.store.Delete(key, nil), db.Close()))
			err = Repair(background, "db", &Options{FS: damaged}, nil)
			if key[0] == setPrefix || key[0] == inPrefix || key[0] == numberPrefix {
				must(t, err)
				wantModel(t, damaged, "db", m)
				return
			}
			wantError(t, err, ErrCorrupt)
			wantError(t, checkClosed(t, damaged, Options{}), ErrCorrupt)
		})
	}
}

// A backup has a table for each kind of record.
func TestRepairReadsAroundDamagedTables(t *testing.T) {
	source, disk := vfs.NewMem(), vfs.NewMem()
	db, m := randomDatabase(t, source, 40, 300)
	var stream bytes.Buffer
	must(t, db.WriteBackup(background, &stream, nil))
	must(t, Restore(background, "db", &stream, &Options{FS: disk}))
	repaired := 0
	for _, path := range storeFiles(t, disk, ".sst") {
		damaged := cloneOf(t, disk)
		flipBit(t, damaged, path, 80)
		if err := Repair(background, "db", &Options{FS: damaged}, nil); !errors.Is(err, ErrCorrupt) {
			must(t, err)
			wantModel(t, damaged, "db", m)
			repaired++
		}
	}
	wantEqual(t, "tables of sets, incoming edges and numbers", repaired, 3)
}
