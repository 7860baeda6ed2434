package cairn_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// A session opens the database that a power cut left of the session before, takes its steps, and closes it. Each step
// is atomic.
type session struct {
	name  string
	steps []step
}

type step func(*runner) error

const (
	faultyPath = "data/db"
	copyPath   = "copy"
)

var sessions = []session{
	{"create and commit", []step{addEdge("a", "b"), addEdge("b", secret)}},
	{"import", []step{addEdge("a", "0"), importGraph, addEdge("b", "1")}},
	{"train and index", []step{train(4), addEdge("c", "2"), buildIndex("size"), changeNodes}},
	{"update and place", []step{addEdge("new", "8"), updateEmbedding, addEdge("newer", "9"), place("newer")}},
	{"train again", []step{addEdge("d", "3"), train(8), buildIndex("own"), dropVectors}},
	{"back up", []step{addEdge("e", "4"), backUp}},
	{"restore", []step{restore}},
	{"erase", []step{addEdge(secret, "5"), erase, addEdge("f", "6")}},
	{"repair", []step{repair}},
}

// A runner takes one session on one disk.
type runner struct {
	ctx  context.Context
	disk vfs.FS
	db   *cairn.DB

	copied, erased func() // called when that has been acknowledged
}

func (r *runner) open() (err error) {
	r.db, err = cairn.Open(faultyPath, cairn.OptionsOn(r.disk))
	return err
}

func (r *runner) close() error {
	db := r.db
	if r.db = nil; db == nil {
		return nil
	}
	return db.Close()
}

func addEdge(from, to string) step {
	return func(r *runner) error {
		return r.db.Update(func(tx *cairn.Tx) error {
			_, err := tx.AddEdge(cairn.Edge{From: from, To: to, Props: cairn.Props{"note": from + to}})
			return err
		})
	}
}

func importGraph(r *runner) error {
	nodes := make([]cairn.Node, 20)
	for i := range nodes {
		nodes[i] = cairn.Node{ID: strconv.Itoa(i), Labels: []string{"L"}, Props: cairn.Props{"size": i, "own": []float32{float32(i), 1}}}
	}
	_, err := r.db.Load(r.ctx, cairn.LoadOptions{}, testgraph.Fill(nodes, testgraph.Communities(2, 10, 2, 0.1)))
	return err
}

func train(dim int) step {
	return func(r *runner) error {
		_, err := r.db.Embed(r.ctx, "embedding", embedder.DeepWalk{Dim: dim, Walks: 1, Length: 5})
		return err
	}
}

func updateEmbedding(r *runner) error {
	_, err := r.db.Embed(r.ctx, "embedding", nil, embedder.Update())
	return err
}

func place(id string) step {
	return func(r *runner) error {
		return r.db.Update(func(tx *cairn.Tx) error { return tx.Place(r.ctx, "embedding", id) })
	}
}

func buildIndex(property string) step {
	return func(r *runner) error { return r.db.Index(r.ctx, property, nil) }
}

func changeNodes(r *runner) error {
	return r.db.Update(func(tx *cairn.Tx) error {
		if err := tx.DeleteNode("7"); err != nil {
			return err
		}
		return tx.SetProps(secret, cairn.Props{"size": secret, "own": []float32{2, 3}})
	})
}

func dropVectors(r *runner) error {
	return r.db.Update(func(tx *cairn.Tx) error { return tx.DropVectors("embedding") })
}

func then(err error, acknowledge func()) error {
	if err == nil {
		acknowledge()
	}
	return err
}

func backUp(r *runner) error { return then(r.db.Backup(r.ctx, copyPath, nil), r.copied) }

func restore(r *runner) error {
	var stream bytes.Buffer
	if err := r.db.WriteBackup(r.ctx, &stream, nil); err != nil {
		return err
	}
	return then(kv.Restore(r.ctx, copyPath, &stream, &kv.Options{FS: r.disk}), r.copied)
}

func erase(r *runner) error { return then(r.db.Erase(r.ctx, []string{secret}, nil), r.erased) }

func repair(r *runner) error {
	if err := errors.Join(r.close(), cairn.Repair(r.ctx, faultyPath, cairn.OptionsOn(r.disk), nil)); err != nil {
		return fmt.Errorf("repairing: %w", err)
	}
	return r.open()
}
