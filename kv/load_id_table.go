package kv

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/cairn/cairn/internal/memory"
)

// An idTable maps ids to node numbers. A load looks up two ids an edge, all over memory, so the time goes to cache
// misses. A Go map takes them one after another, and one more for the string. Here an id of up to eight bytes lies in
// its slot, the slots of many ids can be fetched at once, and the commonest ids, small whole numbers, index an array.
type idTable struct {
	direct []uint32 // for each number below its length, the node plus 1
	slots  []uint64 // two words each: the id or where to find it; then its size and node
	long   []byte   // the ids that do not fit a word

	count, hashed int // all ids, and those in slots
	seed          maphash.Seed
	salt          uint64
	fetched       uint64 // only keeps the reads of fetch from being optimised away
}

const (
	sizeShift  = 32
	offsetBits = 40 // of a long id's word; the others are from its hash
	noNumber   = math.MaxUint64
)

// An idKey is an id, prepared for the table.
type idKey struct {
	word   uint64 // a short id's bytes, or a long one's hash
	number uint64 // what the id spells in decimal, or noNumber
}

func newIDTable() *idTable {
	return &idTable{direct: make([]uint32, 64), slots: make([]uint64, 64), seed: maphash.MakeSeed(), salt: rand.Uint64()}
}

func (t *idTable) key(id string) idKey {
	if len(id) > 8 {
		return idKey{maphash.String(t.seed, id), noNumber}
	}
	var word uint64
	for i := range len(id) {
		word = word<<8 | uint64(id[i])
	}
	return shortKey(word, len(id))
}

// shortKey reads all eight bytes as digits at once.
func shortKey(word uint64, size int) idKey {
	const ones = 0x0101010101010101
	digits := word ^ '0'*ones>>(64-8*size)
	if size == 0 || (digits|(digits+6*ones))&(0xF0*ones) != 0 || size > 1 && digits>>(8*size-8) == 0 {
		return idKey{word, noNumber}
	}
	digits = (digits>>8*10 + digits) & 0x00FF00FF00FF00FF
	digits = (digits>>16*100 + digits) & 0x0000FFFF0000FFFF
	return idKey{word, digits>>32*10000 + digits&0xFFFF}
}

func (t *idTable) home(key idKey) int {
	high, low := bits.Mul64(key.word^t.salt, 0x9E3779B97F4A7C15)
	high, low = bits.Mul64(high^low, 0xD6E8FEB86659FD93)
	return int(high^low) & (len(t.slots) - 2)
}

// fetch brings the places of keys into the cache.
func (t *idTable) fetch(keys []idKey) {
	var sum uint64
	for _, key := range keys {
		if key.number < uint64(len(t.direct)) {
			sum += uint64(t.direct[key.number])
		} else {
			sum += t.slots[t.home(key)]
		}
	}
	t.fetched = sum
}

func (t *idTable) find(id string, key idKey) (node uint32, found bool) {
	if key.number < uint64(len(t.direct)) {
		node = t.direct[key.number]
		return node - 1, node != 0
	}
	for at := t.home(key); ; at = (at + 2) & (len(t.slots) - 1) {
		switch word, entry := t.slots[at], t.slots[at+1]; {
		case entry == 0:
			return 0, false
		case int(entry>>sizeShift) != len(id):
		case len(id) <= 8 && word == key.word,
			len(id) > 8 && (word^key.word)>>offsetBits == 0 && string(t.longID(word, len(id))) == id:
			return uint32(entry), true
		}
	}
}

func (t *idTable) longID(word uint64, size int) []byte { return t.long[word%(1<<offsetBits):][:size] }

// add takes an id that is neither empty nor in the table.
func (t *idTable) add(id string, key idKey, node uint32) {
	if t.count++; 4*t.hashed > len(t.slots) {
		t.grow(key)
	}
	word := key.word
	if len(id) > 8 {
		word = word>>offsetBits<<offsetBits | uint64(len(t.long))
		t.long = append(t.long, id...)
	}
	t.place(key, word, uint64(len(id))<<sizeShift|uint64(node))
}

func (t *idTable) place(key idKey, word, entry uint64) {
	if key.number < uint64(len(t.direct)) {
		t.direct[key.number] = uint32(entry) + 1
		return
	}
	at := t.home(key)
	for t.slots[at+1] != 0 {
		at = (at + 2) & (len(t.slots) - 1)
	}
	t.slots[at], t.slots[at+1] = word, entry
	t.hashed++
}

// grow makes room in the slots, which are half full. If the latest id is a number near the count of ids, a longer
// array takes such numbers out of them.
func (t *idTable) grow(latest idKey) {
	const sparsest = 8
	old, size := t.slots, 2*len(t.slots)
	if latest.number >= uint64(len(t.direct)) && latest.number < uint64(sparsest*t.count) {
		shorter := t.direct
		t.direct = memory.Aligned[uint32](1 << bits.Len64(latest.number))
		copy(t.direct, shorter)
		size = len(old)
	}
	t.slots, t.hashed = memory.Aligned[uint64](size), 0
	for at := 0; at < len(old); at += 2 {
		switch word, size := old[at], int(old[at+1]>>sizeShift); {
		case size > 8:
			t.place(idKey{maphash.Bytes(t.seed, t.longID(word, size)), noNumber}, word, old[at+1])
		case size > 0:
			t.place(shortKey(word, size), word, old[at+1])
		}
	}
}
