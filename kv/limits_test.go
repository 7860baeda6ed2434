package kv

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestLimitsAreReachableAndNamed(t *testing.T) {
	db, errUndo := openTest(t), errors.New("undo")
	put := func(props Props) func(*Tx) error {
		return func(tx *Tx) error { return tx.PutNode(Node{ID: "a", Props: props}) }
	}
	for limit, write := range map[int]func(size int) func(*Tx) error{
		MaxIDBytes: func(size int) func(*Tx) error {
			return func(tx *Tx) error { return tx.PutNode(Node{ID: strings.Repeat("x", size)}) }
		},
		MaxDimensions: func(size int) func(*Tx) error { return put(Props{"v": make([]float32, size)}) },
		MaxValueBytes: func(size int) func(*Tx) error { return put(Props{"p": strings.Repeat("x", size-5)}) }, // after a tag and a length
		MaxListDepth: func(size int) func(*Tx) error {
			var value any = 1
			for range size {
				value = []any{value}
			}
			return put(Props{"p": value})
		},
		MaxNames: func(size int) func(*Tx) error {
			return func(tx *Tx) (err error) {
				for i := 0; i < size && err == nil; i++ {
					_, err = tx.AddEdge(Edge{From: "a", To: "a", Type: fmt.Sprint(i)})
				}
				return err
			}
		},
		MaxTransactionBytes: func(size int) func(*Tx) error {
			return func(tx *Tx) error { return batchSink{tx}.room(size - tx.batch.Len()) }
		},
	} {
		wantError(t, db.Update(func(tx *Tx) error { must(t, write(limit)(tx)); return errUndo }), errUndo)
		if err := db.Update(write(limit + 1)); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), fmt.Sprint(limit)) {
			t.Errorf("past the limit of %d, got %v", limit, err)
		}
	}
	wantError(t, db.Update(func(tx *Tx) error { tx.change.nextNode = maxNodes; return tx.AddNode(Node{ID: "a"}) }), ErrInvalid)
}

func TestNodeNumbersAbove24BitsKeepTheirEdges(t *testing.T) {
	db := openTest(t)
	addEdges(t, db, Edge{From: "first", To: "second"})
	db.head.nextNode = 1 << 24 // As if all between had been deleted.
	addEdges(t, db, Edge{From: "high", To: "second"}, Edge{From: "first", To: "higher"})
	loadEdges(t, db, LoadOptions{}, Edge{From: "loaded", To: "high"}, Edge{From: "first", To: "loaded"})
	wantEqual(t, "a number", read(t, db, func(s *Snapshot) (uint32, error) { return s.Number("loaded") }), 1<<24+2)
	for id, want := range map[string]string{"first": "second higher loaded", "second": "first high", "high": "second loaded", "higher": "first"} {
		got := read(t, db, func(s *Snapshot) ([]string, error) { return s.Neighbors(id, Both) })
		wantEqual(t, "neighbours of "+id, strings.Join(got, " "), want)
	}
}

// Reads of the disk stand for time, which a test cannot measure.
func TestALoadIntoALargeDatabaseReadsNoMore(t *testing.T) {
	chain := func(name string, count int) (edges []Edge) {
		for i := range count {
			edges = append(edges, Edge{From: fmt.Sprint(name, i), To: fmt.Sprint(name, i+1)})
		}
		return edges
	}
	readsAfter := func(stored int) int64 {
		var reads atomic.Int64
		db := openOn(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileReadAt {
				reads.Add(1)
			}
			return nil
		})))
		loadEdges(t, db, LoadOptions{}, chain("old", stored)...)
		before := reads.Load()
		loadEdges(t, db, LoadOptions{}, append(chain("new", 200), Edge{From: "new0", To: "old0"})...)
		return reads.Load() - before
	}
	if small, large := readsAfter(2000), readsAfter(200_000); large > 2*small {
		t.Errorf("the same load takes %d reads, and %d when the database is 100 times larger", small, large)
	}
}
