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
	slots  []uint64 // two words each: the id, or its place and some of its hash; then its size and node

	// An id that does not fit a word is in one of these lists.
	created  *idList // of the nodes from firstNew on
	stored   idList
	firstNew uint32

	count, hashed int // all ids, and those in slots
	seed          maphash.Seed
	salt          uint64
	fetched       uint64 // only keeps the reads of fetch from being optimised away
}

const (
	sizeShift = 32
	noNumber  = math.MaxUint64
)

// An idKey is an id, prepared for the table.
type idKey struct {
	word   uint64 // a short id's bytes, or a long one's hash
	number uint64 // what the id spells in decimal, or noNumber
}

const leastSlots = 64

func newIDTable(created *idList, firstNew uint32) *idTable {
	return &idTable{
		direct: make([]uint32, leastSlots), slots: make([]uint64, leastSlots),
		created: created, firstNew: firstNew, seed: maphash.MakeSeed(), salt: rand.Uint64(),
	}
}

func (t *idTable) bytes() int64 {
	return 4*int64(len(t.direct)) + 8*int64(len(t.slots)) + t.stored.bytes
}

// eighthsFull is the load of the slots. They are fast below 4, and still work at 7.
func (t *idTable) eighthsFull() int { return 16 * t.hashed >> bits.TrailingZeros(uint(len(t.slots))) }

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
			len(id) > 8 && (word^key.word)>>placeBits == 0 && string(t.longID(word, entry)) == id:
			return uint32(entry), true
		}
	}
}

func (t *idTable) longID(word, entry uint64) []byte {
	list := t.created
	if uint32(entry) < t.firstNew {
		list = &t.stored
	}
	id, _ := list.read(idPlace(word % (1 << placeBits)))
	return id
}

// add takes an id that is neither empty nor in the table, which must have room. at is its place if its node is new.
func (t *idTable) add(id string, key idKey, node uint32, at idPlace) {
	word := key.word
	if t.count++; len(id) > 8 {
		if node < t.firstNew {
			at = t.stored.add(id)
		}
		word = word>>placeBits<<placeBits | uint64(at)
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

// grown returns the lengths that make room in the slots. If the latest id is a number near the count of ids, a longer
// array takes such numbers out of them.
func (t *idTable) grown(latest idKey) (direct, slots int) {
	const sparsest = 8
	if latest.number >= uint64(len(t.direct)) && latest.number < uint64(sparsest*t.count) {
		return 1 << bits.Len64(latest.number), len(t.slots)
	}
	return 0, 2 * len(t.slots)
}

func (t *idTable) growthBytes(latest idKey) int64 {
	direct, slots := t.grown(latest)
	return 4*int64(direct) + 8*int64(slots)
}

func (t *idTable) grow(latest idKey) {
	direct, slots := t.grown(latest)
	if shorter := t.direct; direct > 0 {
		t.direct = memory.Aligned[uint32](direct)
		copy(t.direct, shorter)
	}
	old := t.slots
	t.slots, t.hashed = memory.Aligned[uint64](slots), 0
	for at := 0; at < len(old); at += 2 {
		switch word, size := old[at], int(old[at+1]>>sizeShift); {
		case size > 8:
			t.place(idKey{maphash.Bytes(t.seed, t.longID(word, old[at+1])), noNumber}, word, old[at+1])
		case size > 0:
			t.place(shortKey(word, size), word, old[at+1])
		}
	}
}

// keepOnlyNew takes out the ids of stored nodes. Keys stay valid.
func (t *idTable) keepOnlyNew(count int) {
	slots := min(len(t.slots), max(leastSlots, 4<<bits.Len(uint(count))))
	t.slots, t.stored, t.count, t.hashed = nil, idList{}, 0, 0 // The old slots can go before the new ones come.
	t.slots = memory.Aligned[uint64](slots)
	clear(t.direct)
	var at idPlace
	for i := range count {
		id, next := t.created.read(at)
		t.add(string(id), t.key(string(id)), t.firstNew+uint32(i), at)
		at = next
	}
}
