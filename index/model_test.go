package index

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// agree compares both kinds of index with what a snapshot's nodes say.
func agree(t *testing.T, cache *Cache, s *kv.Snapshot, query []float32) error {
	vectors, below := map[uint32][]float32{}, roaring.New()
	for node := range roaring.Values(s.NodeSet()) {
		stored, err := s.NodeAt(node)
		if err != nil {
			return err
		}
		if vector, has := stored.Props[property].([]float32); has {
			vectors[node] = vector
		}
		if price, has := stored.Props["price"].(int64); has && price < 5 {
			below.Add(node)
		}
	}
	v, err := cache.Vectors(s, property)
	if err != nil {
		return err
	}
	found, err := v.Search(t.Context(), Query{Vector: query, K: 8})
	if err != nil {
		return err
	}
	want := bruteForce(kv.Euclidean, vectors, query, 8)
	for i := range want {
		if len(found) != len(want) || found[i].Node != want[i].Node {
			return fmt.Errorf("found %v, want %v", found, want)
		}
	}
	values, err := cache.Values(s, "price")
	if values == nil {
		return err
	}
	if got, err := values.Find(Below(int64(5), false)); err != nil || !got.Equals(below) {
		return errors.Join(err, fmt.Errorf("prices below 5 at %v, want %v", got, below))
	}
	return nil
}

func randomVector(r *rand.Rand) []float32 { return []float32{r.Float32(), r.Float32(), r.Float32()} }

func randomWrite(r *rand.Rand, tx *kv.Tx, nodes int) error {
	id := strconv.Itoa(r.IntN(nodes))
	if r.IntN(4) == 0 {
		if err := tx.DeleteNode(id); !errors.Is(err, kv.ErrNoNode) {
			return err
		}
	}
	props := kv.Props{property: randomVector(r), "price": []any{nil, "text", r.IntN(10), r.IntN(10)}[r.IntN(4)], "other": r.Int()}
	for _, key := range []string{property, "price"} {
		if r.IntN(3) == 0 {
			delete(props, key)
		}
	}
	return tx.PutNode(kv.Node{ID: id, Props: props})
}

// churn does one random thing to the database, and checks the indexes before, inside and after it.
func churn(t *testing.T, r *rand.Rand, db *kv.DB, cache *Cache, nodes int) error {
	errAbort, indexed := errors.New("abort"), []string{property, "price"}[r.IntN(2)]
	return db.View(func(old *kv.Snapshot) (err error) {
		switch choice := r.IntN(20); choice {
		case 0, 1, 2:
			err = Build(t.Context(), db, Work{}, indexed)
		case 3:
			err = db.Update(func(tx *kv.Tx) error { return tx.DropIndex(indexed) })
		default:
			err = db.Update(func(tx *kv.Tx) error {
				for range r.IntN(4) {
					if err := errors.Join(randomWrite(r, tx, nodes), agree(t, cache, tx.Snapshot, randomVector(r))); err != nil {
						return err
					}
				}
				if choice < 8 {
					return errAbort
				}
				return nil
			})
		}
		if errors.Is(err, errAbort) || errors.Is(err, kv.ErrConflict) {
			err = nil
		}
		latest := db.View(func(s *kv.Snapshot) error {
			return errors.Join(agree(t, cache, s, randomVector(r)), Check(t.Context(), s))
		})
		return errors.Join(err, latest, agree(t, cache, old, randomVector(r)))
	})
}

func TestIndexesFollowRandomWritesAndReopens(t *testing.T) {
	for _, nodes := range []int{5, 100} {
		path := t.TempDir()
		for session := range uint64(6) {
			db, err := kv.Open(path, nil)
			testgraph.Must(t, err)
			testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.DefineVectors(property, 3, kv.Euclidean) }))
			cache := NewCache(int64(session%2) << 20)
			var group sync.WaitGroup
			for writer := range 1 + session%3 {
				group.Go(func() {
					r := rand.New(rand.NewPCG(session, writer))
					for range 40 {
						if err := churn(t, r, db, cache, nodes); err != nil {
							t.Error(err)
							return
						}
					}
				})
			}
			group.Wait()
			testgraph.Must(t, db.Close())
		}
	}
}
