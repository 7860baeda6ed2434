package kv

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// openOn opens a database on disk that is checked and closed when the test ends.
func openOn(tb testing.TB, disk vfs.FS) *DB {
	tb.Helper()
	db, err := open(disk, "db", Options{Threads: 3})
	must(tb, err)
	tb.Cleanup(func() {
		if err := check(tb, db); !errors.Is(err, ErrClosed) {
			must(tb, err)
		}
		must(tb, db.Close())
	})
	return db
}

func openTest(tb testing.TB) *DB {
	tb.Helper()
	return openOn(tb, vfs.NewMem())
}

func check(tb testing.TB, db *DB) error {
	tb.Helper()
	return db.View(func(s *Snapshot) error { return s.Check(background, nil) })
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(tb testing.TB, got, want error) {
	tb.Helper()
	if !errors.Is(got, want) {
		tb.Fatalf("got error %v, want %v", got, want)
	}
}

func wantEqual[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func addEdges(tb testing.TB, db *DB, edges ...Edge) (ids []EdgeID) {
	tb.Helper()
	must(tb, db.Update(func(tx *Tx) error {
		for _, edge := range edges {
			id, err := tx.AddEdge(edge)
			must(tb, err)
			ids = append(ids, id)
		}
		return nil
	}))
	return ids
}

func loadEdges(tb testing.TB, db *DB, options LoadOptions, edges ...Edge) LoadReport {
	tb.Helper()
	report, err := db.Load(background, options, func(l *Loader) error {
		for _, edge := range edges {
			must(tb, l.AddEdge(edge))
		}
		return nil
	})
	must(tb, err)
	return report
}

// read returns what get finds in the latest snapshot.
func read[T any](tb testing.TB, db *DB, get func(*Snapshot) (T, error)) (value T) {
	tb.Helper()
	must(tb, db.View(func(s *Snapshot) (err error) {
		value, err = get(s)
		return err
	}))
	return value
}

func stats(tb testing.TB, db *DB) Stats {
	tb.Helper()
	return read(tb, db, func(s *Snapshot) (Stats, error) { return s.Stats(), nil })
}

// Cleanups run after the test's own context has ended.
var background = context.Background()
