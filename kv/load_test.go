package kv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestLoadingAgainChangesNothing(t *testing.T) {
	db := openTest(t)
	edges := make([]Edge, 20_000)
	for i := range edges {
		edges[i] = Edge{From: fmt.Sprint(i * i % 3001), To: fmt.Sprint(i % 5000), Props: Props{"row": i}}
	}
	wantEqual(t, "first report", loadEdges(t, db, LoadOptions{}, edges...),
		LoadReport{Nodes: Counts{Added: 5000}, Edges: Counts{Added: 20_000}})
	before := stats(t, db)
	wantEqual(t, "second report", loadEdges(t, db, LoadOptions{}, edges...),
		LoadReport{Nodes: Counts{Unchanged: 5000}, Edges: Counts{Unchanged: 20_000}})
	wantEqual(t, "stats", stats(t, db), before)
}

func TestFailedLoadsLeaveNothing(t *testing.T) {
	disk := vfs.NewMem()
	db := openOn(t, disk)
	_, err := db.Load(background, LoadOptions{}, func(l *Loader) error {
		must(t, l.AddNode(Node{ID: "1"}))
		_ = l.AddNode(Node{ID: "1"})
		return nil
	})
	wantError(t, err, ErrExists)

	ctx, cancel := context.WithCancel(background)
	options := LoadOptions{Progress: func(stage string, _, _ int64) {
		if stage == "writing reverse edges" {
			cancel()
		}
	}}
	_, err = db.Load(ctx, options, func(l *Loader) error { return l.AddEdge(Edge{From: "a", To: "b"}) })
	wantError(t, err, context.Canceled)

	wantEqual(t, "version", stats(t, db).Version, 0)
	left, err := disk.List(disk.PathJoin("db", scratchFolder))
	must(t, err)
	wantEqual(t, "scratch files", len(left), 0)
}

func BenchmarkLoad(b *testing.B) {
	for _, nodes := range []int{100_000, 1_000_000} {
		ids := make([]string, nodes)
		for i := range ids {
			ids[i] = strconv.Itoa(i)
		}
		b.Run(fmt.Sprint(10*nodes, " edges"), func(b *testing.B) {
			for b.Loop() {
				db, err := Open(b.TempDir(), &Options{Threads: 2})
				must(b, err)
				r := rand.New(rand.NewPCG(1, 1))
				_, err = db.Load(background, LoadOptions{}, func(l *Loader) error {
					for range 10 * nodes {
						if err := l.AddEdge(Edge{From: ids[r.IntN(nodes)], To: ids[r.IntN(1+r.IntN(nodes))]}); err != nil {
							return err
						}
					}
					return nil
				})
				must(b, err)
				must(b, db.Close())
			}
		})
	}
}
