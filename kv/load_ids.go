package kv

import (
	"iter"

	"github.com/RoaringBitmap/roaring/v2"
)

// HasNode reports whether the database or the load so far has a node with this id.
func (l *Loader) HasNode(id string) (bool, error) {
	_, found, err := l.LookUp(id)
	return found, err
}

// NewNodes counts the nodes that the load has created so far.
func (l *Loader) NewNodes() int { return int(l.change.nextNode - l.change.base.nextNode) }

// UnlistedNodes counts the nodes that the load has created other than through AddNode or ListNode.
func (l *Loader) UnlistedNodes() int {
	return l.NewNodes() - int(l.listed.CardinalityInRange(uint64(l.change.base.nextNode), uint64(l.change.nextNode)))
}

// UnlistedIDs ranges over the ids of those nodes, oldest first.
func (l *Loader) UnlistedIDs() iter.Seq[string] {
	return func(yield func(string) bool) {
		var id []byte
		var at idPlace
		for i := range uint32(l.NewNodes()) {
			if id, at = l.change.newIDs.read(at); !l.listed.Contains(l.change.base.nextNode+i) && !yield(string(id)) {
				return
			}
		}
	}
}

// LookUp returns the number that a node has, or will have after the load.
func (l *Loader) LookUp(id string) (node uint32, found bool, err error) {
	return l.findID(id, l.ids.key(id))
}

// findID asks the database about one id at a time, until that has cost about as much as reading all of its ids.
func (l *Loader) findID(id string, key idKey) (node uint32, found bool, err error) {
	const idsPerLookup = 64
	if node, found = l.ids.find(id, key); found || l.knowsAllIDs {
		return node, found, nil
	}
	if l.lookups++; l.lookups == 1+int(l.change.base.nextNode)/idsPerLookup {
		if l.knowsAllIDs, err = l.readAllIDs(); err != nil {
			return 0, false, err
		}
		return l.findID(id, key)
	}
	if node, found, err = l.before.lookUp(id); found && err == nil {
		l.rememberStored(id, key, node)
	}
	return node, found, err
}

// readAllIDs reports whether they all fit.
func (l *Loader) readAllIDs() (bool, error) {
	keys := make([]idKey, 0, idsPerPage)
	for number := range (l.change.base.nextNode + idsPerPage - 1) / idsPerPage {
		page, err := l.before.readIDPage(number)
		if err != nil {
			return false, err
		}
		keys = keys[:0]
		for i := range uint32(idsPerPage) {
			keys = append(keys, l.ids.key(page.id(number*idsPerPage+i)))
		}
		l.ids.fetch(keys)
		for i, key := range keys {
			node := number*idsPerPage + uint32(i)
			if _, known := l.ids.find(page.id(node), key); page.id(node) != "" && !known && !l.rememberStored(page.id(node), key, node) {
				return false, nil
			}
		}
	}
	return true, nil
}

// rememberStored puts the id of a stored node in the table, if there is room to spare. That only saves time.
func (l *Loader) rememberStored(id string, key idKey, node uint32) bool {
	if l.forgotIDs || l.resident() > l.options.MemoryBytes*5/8 || !l.roomForID(key) || l.ids.eighthsFull() >= 6 {
		return false
	}
	l.ids.add(id, key, node, 0)
	return true
}

// forgetStoredIDs frees the memory of rememberStored for good, and reports whether there was any.
func (l *Loader) forgetStoredIDs() bool {
	if l.ids.count <= l.NewNodes() {
		return false
	}
	l.ids.keepOnlyNew(l.NewNodes())
	l.forgotIDs, l.knowsAllIDs = true, false
	return true
}

// roomForID lets the table get slower before it lets the load fail.
func (l *Loader) roomForID(key idKey) bool {
	if l.ids.eighthsFull() >= 4 && l.afford(l.ids.growthBytes(key)) {
		l.ids.grow(key)
	}
	return l.ids.eighthsFull() < 7 && l.afford(0)
}

// ensureNode returns the number of a node, and creates it if need be.
func (l *Loader) ensureNode(id string, key idKey) (uint32, error) {
	node, found, err := l.findID(id, key)
	if found || err != nil {
		l.name(node)
		return node, err
	}
	if !l.roomForID(key) && (!l.forgetStoredIDs() || !l.roomForID(key)) {
		return 0, l.tooLarge(l.ids.growthBytes(key))
	}
	if node, err = l.change.addNode(id); err == nil {
		l.ids.add(id, key, node, l.change.newIDs.latest)
	}
	return node, err
}

// name notes that the load has mentioned a node, if that is a stored one.
func (l *Loader) name(node uint32) {
	if node < l.change.base.nextNode {
		l.named[node/64] |= 1 << (node % 64)
	}
}

func (l *Loader) namedSet() *roaring.Bitmap { return roaring.FromDense(l.named, true) }
