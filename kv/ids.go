package kv

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
)

// Ids are stored in pages of consecutive nodes, because searches and walks turn millions of numbers into ids. A
// deleted node leaves an empty id.
const (
	idsPerPage    = 128
	cachedIDPages = 1 << 14
)

type idPage struct {
	number uint32
	text   string // the ids, end to end
	starts [idsPerPage + 1]uint32
}

// idCache is a direct-mapped cache that all snapshots share. That is sound because a node's id never changes: a page
// from another moment may lack an id, which sends the reader to its own snapshot, but cannot hold a wrong one.
type idCache [cachedIDPages]atomic.Pointer[idPage]

// Number returns the number of the node with the given id, or [ErrNoNode].
func (s *Snapshot) Number(id string) (uint32, error) {
	node, found, err := s.lookUp(id)
	if err == nil && !found {
		err = fmt.Errorf("%w: %q", ErrNoNode, id)
	}
	return node, err
}

func (s *Snapshot) lookUp(id string) (node uint32, found bool, err error) {
	found, err = s.get(numberKey(id), func(value []byte) error {
		d := decoder{rest: value}
		node = d.uint32()
		return d.finish("node number")
	})
	return node, found, err
}

// ID returns the id of the node with the given number, or [ErrNoNode].
func (s *Snapshot) ID(node uint32) (string, error) {
	if err := s.usable(); err != nil {
		return "", err
	}
	if !s.state.set(liveSet).Contains(node) {
		return "", fmt.Errorf("%w: number %d", ErrNoNode, node)
	}
	if s.tx != nil && node >= s.tx.change.base.nextNode {
		return s.tx.change.newIDs.id(int(node - s.tx.change.base.nextNode)), nil
	}
	slot := s.db.ids.slot(node)
	if id := slot.Load().id(node); id != "" {
		return id, nil
	}
	page, err := s.readIDPage(node / idsPerPage)
	if err != nil {
		return "", err
	}
	slot.Store(page)
	if id := page.id(node); id != "" {
		return id, nil
	}
	return "", corrupt("node number %d has no id", node)
}

// IDs returns the ids of a set of nodes, in the order of their numbers.
func (s *Snapshot) IDs(nodes *roaring.Bitmap) ([]string, error) {
	return s.AppendIDs(make([]string, 0, nodes.GetCardinality()), nodes.ToArray())
}

// AppendIDs appends the ids of nodes to a list. For scattered nodes it is several times faster than [Snapshot.ID].
func (s *Snapshot) AppendIDs(ids []string, nodes []uint32) ([]string, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	first, live := len(ids), s.state.set(liveSet)
	var touched byte // A tight loop lets the processor wait for many of these reads at once.
	for _, node := range nodes {
		id := s.db.ids.slot(node).Load().id(node)
		if ids = append(ids, id); id != "" {
			touched |= id[0]
		}
	}
	runtime.KeepAlive(touched)
	for i, node := range nodes {
		if ids[first+i] == "" || !live.Contains(node) {
			var err error
			if ids[first+i], err = s.ID(node); err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}

func (c *idCache) slot(node uint32) *atomic.Pointer[idPage] { return &c[node/idsPerPage%cachedIDPages] }

func (p *idPage) id(node uint32) string {
	if p == nil || p.number != node/idsPerPage {
		return ""
	}
	return p.text[p.starts[node%idsPerPage]:p.starts[node%idsPerPage+1]]
}

func (s *Snapshot) readIDPage(number uint32) (*idPage, error) {
	page := &idPage{number: number}
	_, err := s.get(numberedKey(idPagePrefix, number), func(value []byte) error {
		var text strings.Builder
		text.Grow(len(value))
		d := decoder{rest: value}
		for i := range idsPerPage {
			if d.more() {
				text.Write(d.sized())
			}
			page.starts[i+1] = uint32(text.Len())
		}
		page.text = text.String()
		return d.finish("id page")
	})
	return page, err
}

// addNode numbers a new node. The caller stores the record that leads from its id to its number.
func (c *change) addNode(id string) (uint32, error) {
	if err := checkName("the node id", id); err != nil {
		return 0, err
	}
	if c.nextNode == maxNodes {
		return 0, invalid("the database has used all of its %d node numbers", uint32(maxNodes))
	}
	node := c.nextNode
	c.nextNode++
	c.newIDs.add(id)
	c.editSet(liveSet).Add(node)
	return node, nil
}

// maxNodes leaves room above the last node for the end of any page, chunk or bucket.
const maxNodes = 1<<32 - 1<<16

// writeIDPages stores the pages in which nodes were added or deleted.
func (c *change) writeIDPages(to sink, from *Snapshot) error {
	if !c.edited[liveSet] {
		return nil
	}
	touched := roaring.Xor(c.base.set(liveSet), c.set(liveSet))
	touched.AddRange(uint64(c.base.nextNode), uint64(c.nextNode))
	var encoded, newID []byte
	var nextNew idPlace
	for nodes := touched.Iterator(); nodes.HasNext(); {
		page := &idPage{number: nodes.PeekNext() / idsPerPage}
		first := page.number * idsPerPage
		if first < c.base.nextNode {
			var err error
			if page, err = from.readIDPage(page.number); err != nil {
				return err
			}
		}
		encoded = encoded[:0]
		for node := first; node < min(first+idsPerPage, c.nextNode); node++ {
			if node >= c.base.nextNode {
				newID, nextNew = c.newIDs.read(nextNew)
			}
			switch {
			case !c.set(liveSet).Contains(node):
				encoded = appendSized(encoded, "")
			case node >= c.base.nextNode:
				encoded = appendSized(encoded, newID)
			default:
				encoded = appendSized(encoded, page.id(node))
			}
		}
		if err := to.Set(numberedKey(idPagePrefix, page.number), encoded); err != nil {
			return err
		}
		nodes.AdvanceIfNeeded(first + idsPerPage)
	}
	return nil
}
