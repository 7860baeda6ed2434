// Package testgraph makes the databases and graphs that the tests and benchmarks of several packages use.
package testgraph

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/kv"
)

// Must ends the test if err is not nil.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal ends the test unless got and want are deeply equal.
func Equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Fatalf("%s:\n got %.300v\nwant %.300v", what, got, want)
	}
}

// Fails ends the test unless err is of the given kind and has each of words in its message.
func Fails(tb testing.TB, err, kind error, words ...string) {
	tb.Helper()
	if !errors.Is(err, kind) {
		tb.Fatalf("got error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			tb.Fatalf("the error %q does not say %q", err, word)
		}
	}
}

// Open returns a database with the given nodes and then edges. It is checked and closed when the test ends.
func Open(tb testing.TB, nodes []kv.Node, edges []kv.Edge) *kv.DB {
	tb.Helper()
	db, err := kv.Open(tb.TempDir(), &kv.Options{Threads: 2})
	Must(tb, err)
	tb.Cleanup(func() {
		Must(tb, db.View(func(s *kv.Snapshot) error { return s.Check(context.WithoutCancel(tb.Context()), nil) }))
		Must(tb, db.Close())
	})
	_, err = db.Load(tb.Context(), kv.LoadOptions{}, Fill(nodes, edges))
	Must(tb, err)
	return db
}

// Fill returns a function that loads nodes and then edges.
func Fill(nodes []kv.Node, edges []kv.Edge) func(*kv.Loader) error {
	return func(l *kv.Loader) error {
		for _, node := range nodes {
			if err := l.AddNode(node); err != nil {
				return err
			}
		}
		for _, edge := range edges {
			if err := l.AddEdge(edge); err != nil {
				return err
			}
		}
		return nil
	}
}

// Edges reads a list such as "a>b b>c".
func Edges(list string) (edges []kv.Edge) {
	for pair := range strings.FieldsSeq(list) {
		from, to, _ := strings.Cut(pair, ">")
		edges = append(edges, kv.Edge{From: from, To: to})
	}
	return edges
}

// Communities returns a graph of groups of the given size. Node i is in group i%groups, and starts the given number of
// edges, of which the share mixing leads to any node and the rest into its group.
func Communities(groups, size, edgesEach int, mixing float64) (edges []kv.Edge) {
	r := rand.New(rand.NewPCG(uint64(groups), uint64(size)))
	for node := range groups * size {
		for range edgesEach {
			other := node%groups + groups*r.IntN(size)
			if r.Float64() < mixing {
				other = r.IntN(groups * size)
			}
			edges = append(edges, kv.Edge{From: strconv.Itoa(node), To: strconv.Itoa(other)})
		}
	}
	return edges
}
