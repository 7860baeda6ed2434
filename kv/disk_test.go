package kv

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Pebble on its own would repeat the flush for ever, and stall the writer.
func TestADiskThatFillsDuringAFlushStallsNoOne(t *testing.T) {
	memory := vfs.NewMem()
	disk := errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && strings.HasSuffix(op.Path, ".sst") {
			return syscall.ENOSPC
		}
		return nil
	}))
	db, err := open(disk, "db", Options{})
	must(t, err)
	text, acknowledged := strings.Repeat("x", 4<<20), 0
	for ; ; acknowledged++ {
		node := Node{ID: fmt.Sprint(acknowledged), Props: Props{"text": text}}
		if err = db.Update(func(tx *Tx) error { return tx.AddNode(node) }); err != nil {
			break
		}
	}
	wantError(t, err, ErrDiskFull)
	wantAll := func(db *DB) {
		t.Helper()
		for id := range acknowledged {
			node := read(t, db, func(s *Snapshot) (Node, error) { return s.Node(fmt.Sprint(id)) })
			wantEqual(t, "the text is kept", node.Props["text"] == text, true)
		}
	}
	must(t, db.store.Flush())
	wantAll(db)
	must(t, db.Close())
	_, err = open(disk, "db", Options{})
	wantError(t, err, ErrDiskFull)
	db, err = open(disk, "db", Options{ReadOnly: true})
	must(t, err)
	wantAll(db)
	must(t, db.Close())
	wantAll(openOn(t, memory))
}

func TestConcurrentCommitsShareSyncsAndShowOnlyAfterThem(t *testing.T) {
	const writers = 16
	var syncs atomic.Int64
	var holding atomic.Bool
	release := make(chan bool)
	db := openOn(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if holding.Load() && strings.HasSuffix(op.Path, ".log") && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			syncs.Add(1)
			<-release
		}
		return nil
	})))
	holding.Store(true)
	var entered, done sync.WaitGroup
	entered.Add(writers)
	for i := range writers {
		done.Go(func() {
			if err := db.Update(func(tx *Tx) error { entered.Done(); return tx.AddNode(Node{ID: fmt.Sprint(i)}) }); err != nil {
				t.Error(err)
			}
		})
	}
	entered.Wait()
	db.writer <- struct{}{} // The last commit has been applied too.
	<-db.writer
	early := stats(t, db).Nodes
	close(release)
	done.Wait()
	wantEqual(t, "nodes before and after the syncs", []int64{early, stats(t, db).Nodes}, []int64{0, writers})
	if count := syncs.Load(); count < 1 || count > 2 {
		t.Errorf("%d commits took %d syncs", writers, count)
	}
}

func tableBytesIn(t *testing.T, disk vfs.FS) (total int64) {
	t.Helper()
	for _, path := range storeFiles(t, disk, ".sst") {
		if info, err := disk.Stat(path); err == nil { // It may just have gone.
			total += info.Size()
		}
	}
	return total
}

func TestReplacedAndDroppedVectorsGiveTheirRoomBack(t *testing.T) {
	const nodes, dim, generation = 500, 500, 4 * 500 * 500
	disk, r := vfs.NewMem(), rand.New(rand.NewPCG(1, 1))
	db := openOn(t, disk)
	edges := make([]Edge, nodes)
	for i := range edges {
		edges[i] = Edge{From: fmt.Sprint(i), To: "0"}
	}
	loadEdges(t, db, LoadOptions{}, edges...)
	replace := func() {
		must(t, db.Draft(background, "v", func(d *Draft) error {
			vectors := Vectors{Nodes: d.NodeSet().ToArray(), Dim: dim, Data: make([]float32, nodes*dim)}
			for i := range vectors.Data {
				vectors.Data[i] = r.Float32()
			}
			return d.SetVectors(background, VectorInfo{Dim: dim}, vectors, nil)
		}))
	}
	generations := func() int64 { return tableBytesIn(t, disk) / generation }
	awaitGenerations := func(want int64) {
		for generations() > want { // The test's own deadline ends a wait in vain.
			time.Sleep(10 * time.Millisecond)
		}
	}
	first := func(s *Snapshot) ([]float32, error) { return s.Vector("v", 0) }
	replace()
	must(t, db.View(func(old *Snapshot) error {
		before, err := first(old)
		replace()
		replace()
		db.reclaimDropped()
		after, afterErr := first(old)
		wantEqual(t, "an old snapshot's vector", after, before)
		return errors.Join(err, afterErr)
	}))
	awaitGenerations(1)

	// A command ends before any background work begins.
	replace()
	must(t, db.Close())
	wantEqual(t, "generations after closing", generations(), 1)
	db = openOn(t, disk)
	must(t, errors.Join(db.Update(func(tx *Tx) error { return tx.DropVectors("v") }), db.Close()))
	wantEqual(t, "generations after dropping", generations(), 0)
}
