package testgraph

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/cairn/cairn/kv"
)

// Skewed returns a database whose degrees follow a power law. Nodes have the label A, B or C, and edges the type T0 or
// T1 and a time. No two edges have the same ends, so that it is walked without weights.
func Skewed(tb testing.TB, nodes, edges int) *kv.DB {
	tb.Helper()
	labelled := make([]kv.Node, nodes)
	for i := range labelled {
		labelled[i] = kv.Node{ID: strconv.Itoa(i), Labels: []string{"ABC"[i%3:][:1]}}
	}
	db, r := Open(tb, labelled, nil), rand.New(rand.NewPCG(1, 2))
	_, err := db.Load(tb.Context(), kv.LoadOptions{}, func(l *kv.Loader) (err error) {
		names, seen := r.Perm(nodes), make(map[[2]int32]bool, edges)
		for len(seen) < edges && err == nil {
			x, y := r.Float64(), r.Float64()
			from, to := names[int(x*x*float64(nodes))], names[int(y*y*float64(nodes))]
			if ends := [2]int32{int32(min(from, to)), int32(max(from, to))}; !seen[ends] {
				seen[ends] = true
				err = l.AddEdge(kv.Edge{From: labelled[from].ID, To: labelled[to].ID, Type: []string{"T0", "T1"}[r.IntN(2)], Time: time.Unix(r.Int64N(1e8), 0)})
			}
		}
		return err
	})
	Must(tb, err)
	return db
}
