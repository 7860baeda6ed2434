package main

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/cairn/cairn/internal/outfile"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
)

// targets lists the queries of "cairn similar". It is nil for all nodes.
func (f similarFlags) targets(ctx context.Context) iter.Seq2[query.Target, error] {
	if f.all {
		return nil
	}
	errStopped := errors.New("stopped")
	return func(yield func(query.Target, error) bool) {
		give := func(id string, vector []float32) error {
			if !yield(query.Target{ID: id, Vector: slices.Clone(vector)}, nil) {
				return errStopped
			}
			return nil
		}
		var err error
		for i := 0; i < len(f.ids) && err == nil; i++ {
			err = give(f.ids[i], nil)
		}
		if graphio.IsVectorFile(f.queries) {
			err = graphio.ReadVectors(ctx, f.queries, give)
		} else if f.queries != "" {
			err = readIDs(ctx, f.queries, func(id string) error { return give(id, nil) })
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(query.Target{}, err)
		}
	}
}

// readIDs passes over the header "id" of a CSV file, so that what "cairn query" finds can be asked about.
func readIDs(ctx context.Context, path string, visit func(id string) error) error {
	mayBeHeader := outfile.Extension(path) == ".csv"
	return graphio.ReadIDs(ctx, path, func(id string) error {
		isHeader := mayBeHeader && id == "id"
		if mayBeHeader = false; isHeader {
			return nil
		}
		return visit(id)
	})
}
