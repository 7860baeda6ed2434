package kv

import "github.com/RoaringBitmap/roaring/v2"

// HasNode reports whether the database or the load so far has a node with this id.
func (l *Loader) HasNode(id string) (bool, error) {
	_, found, err := l.LookUp(id)
	return found, err
}

// NewNodes counts the nodes that the load has created so far.
func (l *Loader) NewNodes() int { return len(l.change.newIDs) }

// UnlistedNodes counts the nodes that the load has created other than through AddNode or MergeNode.
func (l *Loader) UnlistedNodes() int {
	return l.NewNodes() - int(l.listed.CardinalityInRange(uint64(l.change.base.nextNode), uint64(l.change.nextNode)))
}

// LookUp returns the number that a node has, or will have after the load.
func (l *Loader) LookUp(id string) (node uint32, found bool, err error) {
	return l.findID(id, l.ids.key(id))
}

// findID asks the database about one id at a time, until that has cost about as much as reading all of its ids.
func (l *Loader) findID(id string, key idKey) (node uint32, found bool, err error) {
	const idsPerLookup = 32
	stored := int(l.change.base.nextNode)
	if node, found = l.ids.find(id, key); found || l.lookups*idsPerLookup >= stored {
		return node, found, nil
	}
	if l.lookups++; l.lookups*idsPerLookup >= stored {
		err = l.readAllIDs()
		node, found = l.ids.find(id, key)
	} else if node, found, err = l.before.lookUp(id); found && err == nil {
		l.ids.add(id, key, node)
	}
	return node, found, err
}

func (l *Loader) readAllIDs() error {
	keys := make([]idKey, 0, idsPerPage)
	for number := range (l.change.base.nextNode + idsPerPage - 1) / idsPerPage {
		page, err := l.before.readIDPage(number)
		if err != nil {
			return err
		}
		keys = keys[:0]
		for i := range uint32(idsPerPage) {
			keys = append(keys, l.ids.key(page.id(number*idsPerPage+i)))
		}
		l.ids.fetch(keys)
		for i, key := range keys {
			node := number*idsPerPage + uint32(i)
			if _, known := l.ids.find(page.id(node), key); page.id(node) != "" && !known {
				l.ids.add(page.id(node), key, node)
			}
		}
	}
	return nil
}

// ensureNode returns the number of a node, and creates it if need be.
func (l *Loader) ensureNode(id string, key idKey) (uint32, error) {
	node, found, err := l.findID(id, key)
	if found || err != nil {
		l.name(node)
		return node, err
	}
	if node, err = l.change.addNode(id); err == nil {
		l.ids.add(id, key, node)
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
