package kv

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// bulkyLoad has more of everything than 3 MiB hold: a hub each way, parallel edges, long values and vectors.
func bulkyLoad(tb testing.TB, seed uint64) func(*Loader) error {
	return func(l *Loader) error {
		const nodes = 2500
		r := rand.New(rand.NewPCG(seed, 3))
		id := func(number int) string { return fmt.Sprint([]string{"", "n", "a rather long id "}[number%3], number) }
		text := func() string { return strings.Repeat(fmt.Sprint(r.IntN(2)), []int{1, 40, 5000}[r.IntN(60)/29]) }
		vector := make([]float32, 128)
		for range nodes { // Load reports the errors.
			vector[r.IntN(len(vector))]++
			_ = l.ListNode(Node{ID: id(r.IntN(nodes)), Props: Props{fmt.Sprint("p", r.IntN(2)): text(), "v": vector}})
		}
		for i := range 24_000 {
			edge := Edge{From: id(r.IntN(nodes)), To: id(r.IntN(nodes)), Type: []string{"S", "T"}[r.IntN(4)/3]}
			switch i % 3 {
			case 0:
				edge.From = id(1)
			case 1:
				edge.To, edge.Time = id(2), time.Unix(r.Int64N(2), 0)
			}
			if i%20 == 0 {
				edge.From, edge.To = id(1), id(2)
			}
			if i%7 == 0 {
				edge.Weight, edge.Props = new(float64(r.IntN(2))), Props{"text": text(), "key": i}
			}
			if i%28 == 0 {
				_ = l.AddKeyedEdge(edge, "key")
			} else {
				delete(edge.Props, "key")
				_ = l.AddEdge(edge)
			}
		}
		_, source, err := l.Vectors("v")
		must(tb, err)
		holders, dim := source.Shape()
		all, err := source.Rows(0, len(holders), new([]float32))
		must(tb, err)
		var sum float32
		for i, x := range all {
			sum += x * float32((i/dim+i)%5)
		}
		return l.PutNode(Node{ID: "sum", Props: Props{"sum": sum}})
	}
}

// describeStore spells every record but those of lists, whose arcs it spells instead, since their cuts may differ.
func describeStore(tb testing.TB, db *DB) []string {
	tb.Helper()
	return read(tb, db, func(s *Snapshot) (lines []string, _ error) {
		return lines, s.scan(span{[]byte{0}, []byte{0xFF}}, func(key, value []byte) error {
			if key[0] != inPrefix && key[0] != outPrefix {
				lines = append(lines, string(key)+string(value))
				return nil
			}
			arcs, err := decodeChunk(nil, key, value)
			for _, arc := range arcs {
				lines = append(lines, string(key[:5])+fmt.Sprint(arc))
			}
			return err
		})
	})
}

// watchScratch calls write before each write to a scratch file.
func watchScratch(write func() error) vfs.FS {
	return errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWriteAt && strings.HasSuffix(op.Path, ".tmp") {
			return write()
		}
		return nil
	}))
}

func TestSpilledLoadsAgreeWithThoseInMemory(t *testing.T) {
	var writes atomic.Int64
	roomy, tight := openTest(t), openOn(t, watchScratch(func() error { writes.Add(1); return nil }))
	for step, c := range []struct {
		seed    uint64
		options LoadOptions
	}{{1, LoadOptions{}}, {1, LoadOptions{}}, {2, LoadOptions{}}, {3, LoadOptions{Sync: true}}, {3, LoadOptions{Append: true}}} {
		want, err := roomy.Load(background, c.options, bulkyLoad(t, c.seed))
		must(t, err)
		c.options.MemoryBytes = []int64{3 << 20, 3 << 19}[step%2]
		writes.Store(0)
		got, err := tight.Load(background, c.options, bulkyLoad(t, c.seed))
		must(t, err)
		wantEqual(t, "report", got, want)
		wantEqual(t, "spilled", writes.Load() > 0, true)
		wantEqual(t, fmt.Sprint("the same records after load ", step), slices.Equal(describeStore(t, tight), describeStore(t, roomy)), true)
	}
}

func TestFailedSpillsChangeNothing(t *testing.T) {
	var left atomic.Int64
	db := openOn(t, watchScratch(func() error {
		if left.Add(-1) == 0 {
			return errorfs.ErrInjected
		}
		return nil
	}))
	fill := func(l *Loader) error {
		for i := range 70_000 {
			_ = l.AddEdge(Edge{From: fmt.Sprint(i % 3), To: fmt.Sprint(i % 2000)}) // Load reports it.
		}
		return l.PutNode(Node{ID: "0", Props: Props{"text": strings.Repeat("x", 1<<17)}})
	}
	for failing := int64(1); ; failing *= 3 {
		left.Store(failing)
		_, err := db.Load(background, LoadOptions{MemoryBytes: 1 << 20}, fill)
		if left.Load() > 0 {
			must(t, err)
			wantEqual(t, "some writes failed", failing > 9, true)
			return
		}
		wantError(t, err, errorfs.ErrInjected)
		wantEqual(t, "version", stats(t, db).Version, 0)
	}
}

func TestIDsBeyondTheBudgetAreRefusedButLoadInParts(t *testing.T) {
	db, options := openTest(t), LoadOptions{MemoryBytes: 1 << 20}
	chain := func(from, to int) func(*Loader) error {
		return func(l *Loader) (err error) {
			for i := from; i < to && err == nil; i++ {
				err = l.AddEdge(Edge{From: fmt.Sprintf("%060d", i/2), To: fmt.Sprintf("%060d", i)})
			}
			return err
		}
	}
	_, err := db.Load(background, options, chain(0, 18_000))
	wantEqual(t, "refused", errors.Is(err, ErrInvalid) && strings.Contains(err.Error(), "need a budget of 2 MiB"), true)
	for from := 0; from < 18_000; from += 6000 {
		report, err := db.Load(background, options, chain(from, from+6000))
		must(t, err)
		wantEqual(t, "new nodes", report.Nodes.Added, 6000)
	}
	report, err := db.Load(background, options, chain(0, 18_000))
	must(t, err)
	wantEqual(t, "again", report, LoadReport{Nodes: Counts{Unchanged: 18_000}, Edges: Counts{Unchanged: 18_000}})

	_, err = db.Load(background, options, func(l *Loader) error {
		_, err := l.AddEdges(slices.Repeat([]Edge{{From: "a", To: "b"}}, 10_000))
		return err
	})
	wantError(t, err, ErrInvalid)
}
