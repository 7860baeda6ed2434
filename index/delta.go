package index

import (
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// A delta is the changed nodes of an index up to some point in its journal, with a row of R for each one that has a
// value. It never changes; the next is made by appending to its arrays.
type delta[R any] struct {
	journal []uint32
	changed *roaring.Bitmap
	nodes   []uint32 // by row
	live    []bool   // by row; false once the node has changed again
	rows    R
}

// A follower keeps the latest delta of one index for all its readers.
type follower[R any] struct {
	latest atomic.Pointer[delta[R]]

	mu    sync.Mutex
	rowOf map[uint32]int
}

var noNodes = roaring.New()

// follow returns a delta for a reader, and the nodes that the reader must take from its own snapshot instead: those
// that it has changed itself, or in which the delta is ahead of it or behind.
//
// extend appends to rows the present values of nodes, and calls added for each.
func (f *follower[R]) follow(stored kv.Index, extend func(rows *R, nodes *roaring.Bitmap, added func(node uint32)) error) (*delta[R], *roaring.Bitmap, error) {
	d := f.latest.Load()
	if d == nil || len(d.journal) < len(stored.Journal) {
		var err error
		if d, err = f.advance(stored, extend); err != nil {
			return nil, nil, err
		}
	}
	shorter, longer := d.journal, stored.Journal
	if len(shorter) == len(longer) {
		return d, stored.Uncommitted, nil
	} else if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	return d, roaring.Or(stored.Uncommitted, roaring.BitmapOf(longer[len(shorter):]...)), nil
}

func (f *follower[R]) advance(stored kv.Index, extend func(*R, *roaring.Bitmap, func(uint32)) error) (*delta[R], error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.latest.Load()
	if old == nil {
		old, f.rowOf = &delta[R]{changed: noNodes}, map[uint32]int{}
		f.latest.Store(old)
	}
	fresh := roaring.BitmapOf(stored.Journal[min(len(old.journal), len(stored.Journal)):]...)
	if fresh.IsEmpty() || fresh.Intersects(stored.Uncommitted) { // Others must not see what is not committed.
		return old, nil
	}
	next := &delta[R]{stored.Journal, roaring.Or(old.changed, fresh), old.nodes, append([]bool(nil), old.live...), old.rows}
	err := extend(&next.rows, fresh, func(node uint32) { next.nodes, next.live = append(next.nodes, node), append(next.live, true) })
	if err != nil {
		return nil, err
	}
	for node := range roaring.Values(fresh) {
		if row, had := f.rowOf[node]; had {
			next.live[row] = false
		}
	}
	for row := len(old.nodes); row < len(next.nodes); row++ {
		f.rowOf[next.nodes[row]] = row
	}
	f.latest.Store(next)
	return next, nil
}
