package cairn_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query"
)

func open(tb testing.TB, nodes []cairn.Node, edges []cairn.Edge) *cairn.DB {
	tb.Helper()
	db, err := cairn.Open(tb.TempDir(), &cairn.Options{Threads: 2})
	testgraph.Must(tb, err)
	tb.Cleanup(func() { testgraph.Must(tb, db.Close()) })
	_, err = db.Load(tb.Context(), cairn.LoadOptions{}, testgraph.Fill(nodes, edges))
	testgraph.Must(tb, err)
	return db
}

func TestMissingVectorsAreExplained(t *testing.T) {
	db := open(t, []cairn.Node{{ID: "lone"}}, []cairn.Edge{{From: "a", To: "b", Type: "T"}, {From: "b", To: "c"}})
	_, err := db.Embed(t.Context(), "embedding", nil, embedder.Types("T"))
	testgraph.Must(t, err)
	testgraph.Must(t, db.Update(func(tx *cairn.Tx) error { return tx.AddNode(cairn.Node{ID: "late"}) }))
	for id, reason := range map[string]string{"lone": "no edge to follow", "c": "of the types T", "late": "added after"} {
		_, err := db.Similar(t.Context(), query.Like(id))
		testgraph.Fails(t, err, cairn.ErrNoVector, reason)
	}
}

// Each embedding has another dimension, so a mixture of two would show.
func TestReadersSeeWholeEmbeddingsWhileWritesGoOn(t *testing.T) {
	const nodes = 200
	db := open(t, nil, testgraph.Communities(4, nodes/4, 4, 0.1))
	embed := func(dim int) error {
		_, err := db.Embed(t.Context(), "embedding", embedder.DeepWalk{Dim: dim, Walks: 1, Length: 10})
		return err
	}
	testgraph.Must(t, embed(2))
	read := func(s *cairn.Snapshot) error {
		hits, err := s.Similar(t.Context(), query.Like("0").Top(nodes).Show("embedding"))
		for _, hit := range hits {
			if dim := len(hit.Props["embedding"].([]float32)); len(hits) != nodes-1 || dim != s.Stats().Vectors["embedding"].Dim {
				return fmt.Errorf("%d hits, one of them of %d dimensions", len(hits), dim)
			}
		}
		return err
	}
	write := func(tx *cairn.Tx) error {
		_, err := tx.AddEdge(cairn.Edge{From: "0", To: "1"})
		return err
	}
	var group sync.WaitGroup
	done := make(chan struct{})
	for _, work := range []func() error{func() error { return db.View(read) }, func() error { return db.Update(write) }} {
		group.Go(func() {
			for err := work(); ; err = work() {
				if err != nil {
					t.Error(err)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	var err error
	for dim := 3; dim < 10; dim++ {
		err = errors.Join(err, embed(dim))
	}
	close(done)
	group.Wait()
	testgraph.Must(t, errors.Join(err, db.View(func(s *cairn.Snapshot) error { return s.Check(t.Context(), nil) })))
}

func TestClosingEndsTraining(t *testing.T) {
	db := open(t, nil, testgraph.Communities(4, 50, 4, 0.1))
	_, err := db.Embed(t.Context(), "embedding", embedder.DeepWalk{Walks: 1_000_000}, embedder.Progress(func(stage string, _, _ int64) {
		if stage == "training" {
			testgraph.Must(t, db.Close())
		}
	}))
	testgraph.Fails(t, err, cairn.ErrClosed)
}

func randomNode(r *rand.Rand, id int) cairn.Node {
	vector := make([]float32, 128)
	center := rand.New(rand.NewPCG(uint64(id%1000), 0))
	for k := range vector {
		vector[k] = float32(center.NormFloat64() + r.NormFloat64()/float64(1+k/4))
	}
	return cairn.Node{ID: strconv.Itoa(id), Props: cairn.Props{"embedding": vector}}
}

func TestIndexesCatchUpInTheBackground(t *testing.T) {
	db, r := open(t, nil, nil), rand.New(rand.NewPCG(1, 1))
	testgraph.Must(t, db.Update(func(tx *cairn.Tx) (err error) {
		for id := 0; id < 3000 && err == nil; id++ {
			err = tx.AddNode(randomNode(r, id))
		}
		return err
	}))
	for behind := true; behind; time.Sleep(10 * time.Millisecond) { // The test's own deadline ends a wait in vain.
		testgraph.Must(t, db.View(func(s *cairn.Snapshot) error {
			index, _ := s.Index("embedding")
			behind = len(index.Journal) > 0
			hits, err := s.Similar(t.Context(), query.Like("7").Top(2))
			testgraph.Must(t, err)
			testgraph.Equal(t, "the other nodes of its cluster", len(hits[0].ID+hits[1].ID) == 8 && hits[1].ID[1:] == "007", true)
			return nil
		}))
	}
}

func BenchmarkSingleOperations(b *testing.B) {
	for _, count := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(count, " nodes"), func(b *testing.B) {
			db, r := open(b, nil, nil), rand.New(rand.NewPCG(1, 1))
			_, err := db.Load(b.Context(), cairn.LoadOptions{}, func(l *cairn.Loader) (err error) {
				for id := 0; id < count && err == nil; id++ {
					err = l.AddNode(randomNode(r, id))
				}
				return err
			})
			testgraph.Must(b, err)
			id := func() string { return strconv.Itoa(r.IntN(count)) }
			similar := func() error { _, err := db.Similar(b.Context(), query.Like(id())); return err }
			for range count / 20 {
				testgraph.Must(b, similar())
			}
			measure := func(name string, operation func() error) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						testgraph.Must(b, operation())
					}
				})
			}
			measure("search", similar)
			measure("read a node", func() error {
				return db.View(func(s *cairn.Snapshot) error { _, err := s.Node(id()); return err })
			})
			measure("commit an edge", func() error {
				return db.Update(func(tx *cairn.Tx) error { _, err := tx.AddEdge(cairn.Edge{From: id(), To: id()}); return err })
			})
			measure("commit a vector and search", func() error {
				return errors.Join(db.Update(func(tx *cairn.Tx) error { return tx.PutNode(randomNode(r, r.IntN(count))) }), similar())
			})
		})
	}
}
