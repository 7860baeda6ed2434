package cairn_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/walkers"
)

func openStar(tb testing.TB, leaves int) *cairn.DB {
	edges := make([]cairn.Edge, leaves)
	for i := range edges {
		edges[i] = cairn.Edge{From: strconv.Itoa(i), To: "hub", Weight: new(float64(1 + i%3))}
	}
	return open(tb, nil, edges)
}

// walkStar takes second-order walks, for which a table at the hub would be quadratic.
func walkStar(tb testing.TB, db *cairn.DB, leaves int) {
	testgraph.Must(tb, db.View(func(s *cairn.Snapshot) error {
		corpus, err := s.Corpus(tb.Context(), walkers.Selection{}, walkers.Plan{Rule: walkers.Node2Vec{P: 4, Q: 0.7}, Walks: 1, Length: 5}, nil)
		testgraph.Must(tb, err)
		summary, err := corpus.Summarize(tb.Context())
		testgraph.Equal(tb, "steps", int(summary.Steps), 4*(leaves+1))
		return err
	}))
}

func TestWalksThroughAHubTakeLinearMemory(t *testing.T) {
	allocated := func(leaves int) uint64 {
		db := openStar(t, leaves)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		walkStar(t, db, leaves)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(10_000), allocated(100_000); large > 20*small {
		t.Errorf("ten times the leaves take %d bytes instead of %d", large, small)
	}
}

func BenchmarkWalksThroughAHub(b *testing.B) {
	for _, leaves := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(leaves), func(b *testing.B) {
			db := openStar(b, leaves)
			for b.Loop() {
				walkStar(b, db, leaves)
			}
		})
	}
}
