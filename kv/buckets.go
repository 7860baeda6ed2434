package kv

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/internal/memory"
)

// buckets is the first pass of a radix sort of a load's arcs: it files each, in a few bytes, under the high bits of
// its owner. The second pass sorts one bucket, which fits in cache.
type buckets struct {
	list []bucket
	blockPool
}

const (
	bucketBits  = 10
	bucketNodes = 1 << bucketBits

	blockBytes   = 4 << 10
	maxSlabBytes = 16 << 20
	// A row is the owner's low bits and the flags, the neighbour and the type; then the serial and what the flags name.
	rowHeadBytes = 8
)

type bucket struct {
	rows   int
	open   []byte
	closed [][]byte // Blocks, unlike one growing slice, are never copied.
}

// A blockPool cuts blocks from slabs, which get huge pages, and hands out again those that have been read. Rows go to
// a thousand places at once, so with blocks from the heap, page faults and TLB misses outweighed the rest.
type blockPool struct {
	free      [][]byte
	slab      []byte
	slabBytes int
}

// take returns an empty block with room for at least size bytes.
func (p *blockPool) take(size int) (block []byte) {
	switch last := len(p.free) - 1; {
	case size > blockBytes:
		return make([]byte, 0, size)
	case last >= 0:
		block, p.free = p.free[last], p.free[:last]
		return block[:0]
	case len(p.slab) == 0:
		p.slabBytes = min(max(blockBytes, 2*p.slabBytes), maxSlabBytes)
		p.slab = memory.Aligned[byte](p.slabBytes)
	}
	block, p.slab = p.slab[:0:blockBytes], p.slab[blockBytes:]
	return block
}

// cover makes sure that there is a bucket for a node and all before it.
func (b *buckets) cover(node uint32) {
	for int(node>>bucketBits) >= len(b.list) {
		b.list = append(b.list, bucket{})
	}
}

// add files an arc. With hasProps, props is kept beside it. The arc comes by pointer, because copying one whose
// fields were just written stalls the processor.
func (b *buckets) add(owner uint32, arc *Arc, props []byte) {
	b.cover(owner)
	into := &b.list[owner>>bucketBits]
	if longest := rowHeadBytes + 4*binary.MaxVarintLen64 + len(props); cap(into.open)-len(into.open) < longest {
		into.closed = append(into.closed, into.open)
		into.open = b.take(longest)
	}
	head := uint64(owner%bucketNodes) | uint64(arc.flags)<<bucketBits | uint64(arc.Node)<<16 | uint64(arc.typ)<<48
	row := binary.AppendUvarint(littleEndian.AppendUint64(into.open, head), arc.serial)
	if arc.flags&storedFlags != 0 {
		if row = appendMeasures(row, *arc, new(int64)); arc.flags&hasProps != 0 {
			row = appendSized(row, props)
		}
	}
	into.open = row
	into.rows++
}

// A sortedBucket is the rows of one bucket by owner, type and neighbour, and otherwise in the order they were added.
// It is reused from one bucket to the next.
type sortedBucket struct {
	arcs   []Arc
	props  [][]byte // beside arcs, or empty if no row has any
	starts [bucketNodes + 1]int

	unsorted      []Arc
	unsortedProps [][]byte
	keys, spare   []rowKey
	blocks        [][]byte // that props point into
}

type rowKey struct {
	order uint64 // the owner's low bits, the type and the neighbour
	row   uint32
}

// fill sorts the rows that sources hold for one bucket, and takes them away. The blocks of the last bucket go to pool.
func (s *sortedBucket) fill(number int, pool *blockPool, sources ...[]bucket) {
	for _, block := range s.blocks {
		if cap(block) == blockBytes {
			pool.free = append(pool.free, block)
		}
	}
	s.blocks = s.blocks[:0]
	s.unsorted, s.unsortedProps, s.keys = s.unsorted[:0], s.unsortedProps[:0], s.keys[:0]
	for _, source := range sources {
		if number < len(source) {
			s.blocks = append(append(s.blocks, source[number].closed...), source[number].open)
			source[number] = bucket{}
		}
	}
	for _, block := range s.blocks {
		s.decode(block)
	}
	s.sortKeys()
	s.arcs, s.props = s.arcs[:0], s.props[:0]
	clear(s.starts[:])
	for _, key := range s.keys {
		s.starts[key.order>>48+1]++
		s.arcs = append(s.arcs, s.unsorted[key.row])
		if len(s.unsortedProps) > 0 {
			s.props = append(s.props, s.propsOf(key.row))
		}
	}
	for owner := range bucketNodes {
		s.starts[owner+1] += s.starts[owner]
	}
}

func (s *sortedBucket) propsOf(row uint32) []byte {
	if int(row) < len(s.unsortedProps) {
		return s.unsortedProps[row]
	}
	return nil
}

func (s *sortedBucket) decode(block []byte) {
	for d := (decoder{rest: block}); d.more(); {
		head := d.uint64()
		row := len(s.unsorted)
		s.unsorted = append(s.unsorted, Arc{Weight: 1})
		arc := &s.unsorted[row]
		arc.Node, arc.typ, arc.flags = uint32(head>>16), uint16(head>>48), uint8(uint16(head)>>bucketBits)
		if arc.serial = d.uvarint(); arc.flags&storedFlags != 0 {
			if d.measures(arc, new(int64)); arc.flags&hasProps != 0 {
				gap := make([][]byte, row-len(s.unsortedProps))
				s.unsortedProps = append(append(s.unsortedProps, gap...), d.sized())
			}
		}
		s.keys = append(s.keys, rowKey{head%bucketNodes<<48 | head>>16, uint32(row)})
	}
}

// sortKeys is a stable radix sort from the least significant digit, which skips the digits that never differ.
func (s *sortedBucket) sortKeys() {
	const digitBits = 11
	var differing uint64
	for _, key := range s.keys {
		differing |= key.order ^ s.keys[0].order
	}
	s.spare = slices.Grow(s.spare[:0], len(s.keys))[:len(s.keys)]
	for shift := 0; differing>>shift != 0; shift += digitBits {
		for differing>>shift&1 == 0 {
			shift++
		}
		var next [1 << digitBits]uint32
		for _, key := range s.keys {
			next[key.order>>shift%(1<<digitBits)]++
		}
		var total uint32
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, key := range s.keys {
			digit := key.order >> shift % (1 << digitBits)
			s.spare[next[digit]] = key
			next[digit]++
		}
		s.keys, s.spare = s.spare, s.keys
	}
}

// A part is a range of buckets that one task turns into tables.
type part struct{ first, end, rows int }

// cutParts cuts by the number of rows alone, so that the tables do not depend on the number of threads.
func cutParts(sources ...[]bucket) (parts []part) {
	const partRows = 1 << 19
	count := 0
	for _, source := range sources {
		count = max(count, len(source))
	}
	for number := range count {
		if len(parts) == 0 || parts[len(parts)-1].rows >= partRows {
			parts = append(parts, part{first: number})
		}
		last := &parts[len(parts)-1]
		last.end = number + 1
		for _, source := range sources {
			if number < len(source) {
				last.rows += source[number].rows
			}
		}
	}
	return parts
}
