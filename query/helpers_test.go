package query

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

type fixture struct {
	testing.TB
	db       *kv.DB
	searcher *Searcher
}

func newFixture(tb testing.TB, nodes []kv.Node, edges []kv.Edge) fixture {
	tb.Helper()
	return fixture{tb, testgraph.Open(tb, nodes, edges), &Searcher{Indexes: index.NewCache(1 << 30), Threads: 2}}
}

func (f fixture) index(properties ...string) {
	for _, property := range properties {
		testgraph.Must(f, index.Build(f.Context(), f.db, index.Work{Threads: 2}, property))
	}
}

func (f fixture) try(search Search) (hits []Hit, err error) {
	testgraph.Must(f, f.db.View(func(s *kv.Snapshot) error {
		hits, err = f.searcher.Similar(f.Context(), s, search)
		return nil
	}))
	return hits, err
}

// find returns the ids of the hits, separated by spaces.
func (f fixture) find(search Search) string {
	f.Helper()
	hits, err := f.try(search)
	testgraph.Must(f, err)
	return idsOf(hits)
}

func idsOf(hits []Hit) string {
	ids := make([]string, len(hits))
	for i, hit := range hits {
		ids[i] = hit.ID
	}
	return strings.Join(ids, " ")
}
