package cairn_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// A churn is a workload whose right contents follow from two counts. Each commit adds the next items to a chain and
// deletes the oldest, and each load gives all shelves the next stock.
type churn struct {
	db             *cairn.DB
	window, stride int64 // the items that exist at a time, and that a commit adds
	scratch        string
}

// A tally is how far a churn has come.
type tally struct{ items, stock int64 }

const shelves = 20

func itemID(n int64) string  { return "item" + strconv.FormatInt(n, 10) }
func shelfID(n int64) string { return "shelf" + strconv.FormatInt(n%shelves, 10) }

func itemVector(n int64) []float32 {
	r, vector := rand.New(rand.NewPCG(uint64(n), 0)), make([]float32, 16)
	for i := range vector {
		vector[i] = float32(r.NormFloat64())
	}
	return vector
}

func readCount(s *kv.Snapshot, id, property string) (int64, error) {
	node, err := s.Node(id)
	if errors.Is(err, cairn.ErrNoNode) {
		return 0, nil
	}
	count, _ := node.Props[property].(int64)
	return count, err
}

// advance returns the count of items after it.
func (c churn) advance(tx *cairn.Tx) (int64, error) {
	before, err := readCount(tx.Snapshot, "counter", "items")
	for n := before + 1; n <= before+c.stride && err == nil; n++ {
		err = tx.AddNode(cairn.Node{ID: itemID(n), Labels: []string{"Item"}, Props: cairn.Props{"number": n, "own": itemVector(n)}})
		for _, to := range []string{itemID(max(1, n-1)), shelfID(n)} {
			_, edgeErr := tx.AddEdge(cairn.Edge{From: itemID(n), To: to, Props: cairn.Props{"number": n}})
			err = cmp.Or(err, edgeErr)
		}
		if n > c.window {
			err = cmp.Or(err, tx.DeleteNode(itemID(n-c.window)))
		}
	}
	return before + c.stride, cmp.Or(err, tx.PutNode(cairn.Node{ID: "counter", Props: cairn.Props{"items": before + c.stride}}))
}

func (c churn) commit() (items int64, err error) {
	err = c.db.Update(func(tx *cairn.Tx) (err error) {
		items, err = c.advance(tx)
		return err
	})
	return items, err
}

func (c churn) load(ctx context.Context) (stock int64, err error) {
	_, err = c.db.Load(ctx, cairn.LoadOptions{}, func(l *cairn.Loader) (err error) {
		stock, err = readCount(l.Before(), shelfID(0), "stock")
		stock++
		for shelf := range int64(shelves) {
			err = cmp.Or(err, l.AddNode(cairn.Node{ID: shelfID(shelf), Props: cairn.Props{"stock": stock}}))
		}
		return err
	})
	return stock, err
}

// chores change neither count.
func (c churn) chores(ctx context.Context) []func() error {
	return []func() error{
		func() error {
			_, err := c.db.Embed(ctx, "embedding", embedder.DeepWalk{Dim: 8, Walks: 1, Length: 8})
			return err
		},
		func() error {
			if err := c.db.Index(ctx, "number", nil); !errors.Is(err, kv.ErrConflict) {
				return err
			}
			return nil
		},
		func() error {
			err := c.db.Update(func(tx *cairn.Tx) error { return tx.PutNode(cairn.Node{ID: secret, Props: cairn.Props{"number": -1}}) })
			if err != nil {
				return err
			}
			return c.db.Erase(ctx, []string{secret}, nil)
		},
		func() error { return c.backUp(ctx) },
	}
}

func (c churn) backUp(ctx context.Context) error {
	path := filepath.Join(c.scratch, "copy")
	before, err := c.tally()
	if err := cmp.Or(err, os.RemoveAll(path)); err != nil {
		return err
	}
	if err := c.db.Backup(ctx, path, nil); err != nil {
		return err
	}
	_, err = c.verifyClosed(path, before)
	return err
}

func (c churn) tally() (now tally, err error) {
	err = c.db.View(func(s *cairn.Snapshot) (err error) {
		now, err = tallyOf(s)
		return err
	})
	return now, err
}

func tallyOf(s *cairn.Snapshot) (tally, error) {
	items, itemsErr := readCount(s.Snapshot, "counter", "items")
	stock, err := readCount(s.Snapshot, shelfID(0), "stock")
	return tally{items, stock}, cmp.Or(itemsErr, err)
}

func (c churn) verifyClosed(path string, least tally) (found tally, err error) {
	db, err := cairn.Open(path, &cairn.Options{ReadOnly: true, Threads: 1})
	if err != nil {
		return tally{}, err
	}
	err = db.View(func(s *cairn.Snapshot) (err error) {
		found, err = c.verify(s, least, c.window)
		return errors.Join(err, s.Check(context.Background(), nil))
	})
	return found, errors.Join(err, db.Close())
}

// verify compares a snapshot, which must have come at least so far, with what its counts imply. Of the items it looks at
// the given number of the latest.
func (c churn) verify(s *cairn.Snapshot, least tally, latest int64) (tally, error) {
	now, err := tallyOf(s)
	if err != nil {
		return now, err
	}
	live, stats := min(now.items, c.window), s.Stats()
	edges := 2 * live
	if now.items > c.window { // The oldest item has lost its link, unless that was the first one's loop.
		edges--
	}
	if now.items < least.items || now.stock < least.stock || stats.Labels["Item"] != live || stats.Edges != edges {
		return now, fmt.Errorf("after %+v was acknowledged, it is at %+v with %d items and %d edges", least, now, stats.Labels["Item"], stats.Edges)
	}
	for shelf := range int64(shelves) {
		if stock, err := readCount(s.Snapshot, shelfID(shelf), "stock"); err != nil || stock != now.stock {
			return now, cmp.Or(err, fmt.Errorf("shelf %d has the stock %d, and shelf 0 has %d", shelf, stock, now.stock))
		}
	}
	for n := now.items; n > now.items-min(live, latest); n-- {
		if err := verifyItem(s, n); err != nil {
			return now, err
		}
	}
	if live == 0 {
		return now, nil
	}
	oldest := now.items - live + 1
	search := query.Near(itemVector(now.items)).In("own").Where("n.number <= $n", query.Params{"n": oldest}).Labels("Item")
	hits, err := s.Similar(context.Background(), search)
	if err == nil && (len(hits) != 1 || hits[0].ID != itemID(oldest)) {
		err = fmt.Errorf("at %+v, a search for the oldest item finds %v", now, hits)
	}
	return now, err
}

func verifyItem(s *cairn.Snapshot, n int64) error {
	node, err := s.Node(itemID(n))
	if err != nil {
		return err
	}
	edges, err := s.Edges(node.ID, cairn.Out)
	vector, _ := node.Props["own"].([]float32)
	shelved := slices.ContainsFunc(edges, func(e cairn.Edge) bool { return e.To == shelfID(n) && e.Props["number"] == n })
	if err == nil && (node.Props["number"] != n || !slices.Equal(vector, itemVector(n)) || !shelved) {
		err = fmt.Errorf("item %d is %v, with the edges %v", n, node, edges)
	}
	return err
}
