package kv

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/cairn/cairn/internal/memory"
)

// An idTable maps ids to node numbers. A load looks up two ids an edge, all over memory, so the time goes to cache
// misses. A Go map takes them one after another, and one more for the string. Here an id of up to eight bytes lies in
// its slot, and the slots of many ids can be fetched at once.
type idTable struct {
	slots []uint64 // two words each: the id or where to find it; then its size, namedBit and node
	count int
	long  []byte // the ids that do not fit a word
	seed  maphash.Seed
	salt  uint64

	fetched uint64 // only keeps the reads of fetch from being optimised away
}

const (
	namedBit   = 1 << 32 // the load has mentioned the node
	sizeShift  = 33
	offsetBits = 40 // of a long id's word; the others are from its hash
)

// An idKey is an id, hashed.
type idKey struct{ word, hash uint64 }

func newIDTable() *idTable {
	return &idTable{slots: make([]uint64, 64), seed: maphash.MakeSeed(), salt: rand.Uint64()}
}

func (t *idTable) key(id string) idKey {
	if len(id) > 8 {
		return longKey(maphash.String(t.seed, id))
	}
	var word uint64
	for i := range len(id) {
		word = word<<8 | uint64(id[i])
	}
	return t.shortKey(word)
}

func longKey(hash uint64) idKey { return idKey{hash >> offsetBits << offsetBits, hash} }

func (t *idTable) shortKey(word uint64) idKey {
	high, low := bits.Mul64(word^t.salt, 0x9E3779B97F4A7C15)
	high, low = bits.Mul64(high^low, 0xD6E8FEB86659FD93)
	return idKey{word, high ^ low}
}

func (t *idTable) home(key idKey) int { return int(key.hash) & (len(t.slots) - 2) }

// fetch brings the slots of keys into the cache.
func (t *idTable) fetch(keys []idKey) {
	var sum uint64
	for _, key := range keys {
		sum += t.slots[t.home(key)]
	}
	t.fetched = sum
}

// find returns the second word of an id's slot, or nil.
func (t *idTable) find(id string, key idKey) *uint64 {
	for at := t.home(key); ; at = (at + 2) & (len(t.slots) - 1) {
		word, entry := t.slots[at], &t.slots[at+1]
		switch {
		case *entry == 0:
			return nil
		case int(*entry>>sizeShift) != len(id):
		case len(id) <= 8:
			if word == key.word {
				return entry
			}
		case (word^key.word)>>offsetBits == 0 && string(t.long[word%(1<<offsetBits):][:len(id)]) == id:
			return entry
		}
	}
}

// add takes an id that is neither empty nor in the table. entry is its node, with or without namedBit.
func (t *idTable) add(id string, key idKey, entry uint64) {
	if t.count++; 4*t.count > len(t.slots) {
		t.grow()
	}
	if len(id) > 8 {
		key.word |= uint64(len(t.long))
		t.long = append(t.long, id...)
	}
	t.place(key, uint64(len(id))<<sizeShift|entry)
}

func (t *idTable) place(key idKey, entry uint64) {
	at := t.home(key)
	for t.slots[at+1] != 0 {
		at = (at + 2) & (len(t.slots) - 1)
	}
	t.slots[at], t.slots[at+1] = key.word, entry
}

func (t *idTable) grow() {
	old := t.slots
	t.slots = memory.Aligned[uint64](2 * len(old))
	for at := 0; at < len(old); at += 2 {
		switch word, size := old[at], old[at+1]>>sizeShift; {
		case size > 8:
			t.place(idKey{word, maphash.Bytes(t.seed, t.long[word%(1<<offsetBits):][:size])}, old[at+1])
		case size > 0:
			t.place(t.shortKey(word), old[at+1])
		}
	}
}

// HasNode reports whether the database or the load so far has a node with this id.
func (l *Loader) HasNode(id string) (bool, error) {
	_, found, err := l.lookUp(id)
	return found, err
}

// NewNodes counts the nodes that the load has created so far.
func (l *Loader) NewNodes() int { return len(l.change.newIDs) }

// UnlistedNodes counts the nodes that the load has created other than through AddNode or MergeNode.
func (l *Loader) UnlistedNodes() int {
	return l.NewNodes() - int(l.listed.CardinalityInRange(uint64(l.change.base.nextNode), uint64(l.change.nextNode)))
}

func (l *Loader) lookUp(id string) (node uint32, found bool, err error) {
	entry, err := l.findID(id, l.ids.key(id))
	if entry == nil {
		return 0, false, err
	}
	return uint32(*entry), true, nil
}

// findID asks the database about one id at a time, until that has cost about as much as reading all of its ids.
func (l *Loader) findID(id string, key idKey) (*uint64, error) {
	const idsPerLookup = 32
	stored := int(l.change.base.nextNode)
	if entry := l.ids.find(id, key); entry != nil || l.lookups*idsPerLookup >= stored {
		return entry, nil
	}
	if l.lookups++; l.lookups*idsPerLookup >= stored {
		if err := l.readAllIDs(); err != nil {
			return nil, err
		}
	} else if node, found, err := l.before.lookUp(id); found && err == nil {
		l.ids.add(id, key, uint64(node))
	} else {
		return nil, err
	}
	return l.ids.find(id, key), nil
}

func (l *Loader) readAllIDs() error {
	keys := make([]idKey, 0, idsPerPage)
	for number := range (l.change.base.nextNode + idsPerPage - 1) / idsPerPage {
		page, err := l.before.readIDPage(number)
		if err != nil {
			return err
		}
		keys = keys[:0]
		for _, id := range page.ids {
			keys = append(keys, l.ids.key(id))
		}
		l.ids.fetch(keys)
		for i, id := range page.ids {
			if id != "" && l.ids.find(id, keys[i]) == nil {
				l.ids.add(id, keys[i], uint64(number*idsPerPage)+uint64(i))
			}
		}
	}
	return nil
}

// ensureNode returns the number of a node, and creates it if need be.
func (l *Loader) ensureNode(id string, key idKey) (uint32, error) {
	entry, err := l.findID(id, key)
	if err != nil {
		return 0, err
	}
	if entry == nil {
		node, err := l.change.addNode(id)
		if err == nil {
			l.ids.add(id, key, namedBit|uint64(node))
		}
		return node, err
	}
	if *entry&namedBit == 0 {
		*entry |= namedBit
		l.named.Add(uint32(*entry))
	}
	return uint32(*entry), nil
}
