package main

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"runtime"
	"strconv"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/kv"
)

const (
	edgesEach     = 10
	communitySize = 100
	mixing        = 0.2 // the share of edges that leave their community
)

// prepare makes what is missing of a graph with DeepWalk vectors at path.
func prepare(ctx context.Context, path string, nodes int) (err error) {
	db, err := cairn.Open(path, &cairn.Options{Threads: runtime.GOMAXPROCS(0)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var stats kv.Stats
	err = db.View(func(s *cairn.Snapshot) error {
		stats = s.Stats()
		return nil
	})
	if err == nil && stats.Nodes == 0 {
		log.Printf("loading %d nodes into %s", nodes, path)
		_, err = db.Load(ctx, cairn.LoadOptions{}, func(l *cairn.Loader) error { return generate(l, nodes) })
	}
	if err == nil && len(stats.Vectors) == 0 {
		log.Print("training")
		_, err = db.Embed(ctx, "embedding", embedder.DeepWalk{Walks: 2})
	}
	return err
}

// generate scatters each community over the ids, so that neighbours are not stored together.
func generate(l *cairn.Loader, nodes int) error {
	for node := range nodes {
		if err := l.AddNode(cairn.Node{ID: strconv.Itoa(node)}); err != nil {
			return err
		}
	}
	r, communities := rand.New(rand.NewPCG(1, 2)), nodes/communitySize
	for i := range nodes * edgesEach {
		from := i / edgesEach
		to := from%communities + communities*r.IntN(communitySize)
		if r.Float64() < mixing {
			to = r.IntN(nodes)
		}
		if err := l.AddEdge(cairn.Edge{From: strconv.Itoa(from), To: strconv.Itoa(to)}); err != nil {
			return err
		}
	}
	return nil
}
