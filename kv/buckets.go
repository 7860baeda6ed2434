package kv

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/internal/memory"
)

// buckets is the first pass of a radix sort of a load's arcs: it files each, in a few bytes, under the high bits of
// its owner. The second pass sorts one bucket, which mostly fits in cache. When its memory is full, all rows go to disk.
type buckets struct {
	list []bucket
	blockPool
	spilled spill
}

const (
	bucketBits  = 10
	bucketNodes = 1 << bucketBits
	bucketBytes = 128 // of an empty one, with room for the list to grow
	ownerShift  = 48  // in a row's order

	blockBytes   = 4 << 10
	maxSlabBytes = 16 << 20
	extentBlocks = 64
	linkBytes    = 16
	// A row is the owner's low bits and the flags, the neighbour and the type; then the serial and what the flags name.
	rowHeadBytes = 8
)

type bucket struct {
	rows   int
	open   []byte
	closed [][]byte // Blocks, unlike one growing slice, are never copied.

	lastSpilled  extent
	spilledBytes int64
}

// An extent is some rows of one bucket on disk. A link to the extent before it comes first, so that a bucket's memory
// does not grow however often it spills.
type extent struct{ start, size int64 }

// A blockPool cuts blocks from slabs, and hands out again those that have been read. Rows go to a thousand places at
// once, so with blocks from the heap, page faults and TLB misses outweighed the rest.
type blockPool struct {
	free        [][]byte
	slab        []byte
	held, limit int64 // the bytes of all its slabs
}

func newBuckets(from *Snapshot, limit int64) *buckets {
	return &buckets{blockPool: blockPool{limit: limit}, spilled: newSpill(from, limit)}
}

// take returns an empty block, or nil at the limit.
func (p *blockPool) take() (block []byte) {
	if last := len(p.free) - 1; last >= 0 {
		block, p.free = p.free[last], p.free[:last]
		return block[:0]
	}
	if len(p.slab) == 0 {
		size := max(min(p.held, maxSlabBytes, p.limit-p.held)/blockBytes, 1) * blockBytes
		if p.held > 0 && p.held+size > p.limit {
			return nil
		}
		p.slab, p.held = memory.Aligned[byte](int(size)), p.held+size
	}
	block, p.slab = p.slab[:0:blockBytes], p.slab[blockBytes:]
	return block
}

// takeBack empties the memory of a bucket.
func (p *blockPool) takeBack(from *bucket) {
	for _, block := range append(from.closed, from.open) {
		if cap(block) == blockBytes {
			p.free = append(p.free, block)
		}
	}
	from.closed, from.open = nil, nil
}

// limitTo changes the limit. Slabs can only go all at once, so it allows some excess.
func (b *buckets) limitTo(limit int64) {
	if b.limit = limit; b.held > limit+limit/8 {
		b.spillAll()
		b.blockPool = blockPool{limit: limit}
	}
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
	into, longest := &b.list[owner>>bucketBits], rowHeadBytes+4*binary.MaxVarintLen64+len(props)
	if cap(into.open)-len(into.open) < longest {
		b.openBlock(into, longest)
	}
	head := uint64(owner%bucketNodes) | uint64(arc.flags)<<bucketBits | uint64(arc.Node)<<16 | uint64(arc.typ)<<48
	row := binary.AppendUvarint(littleEndian.AppendUint64(into.open, head), arc.serial)
	if arc.flags&storedFlags != 0 {
		if row = appendMeasures(row, *arc, new(int64)); arc.flags&hasProps != 0 {
			row = appendSized(row, props)
		}
	}
	into.open = row
	if into.rows++; longest > blockBytes { // Its block is outside the pool and the limit.
		b.spill(into)
	}
}

// row reads what add wrote.
func (d *decoder) row(arc *Arc) (order uint64, props []byte) {
	head := d.uint64()
	arc.Node, arc.typ, arc.flags, arc.Weight = uint32(head>>16), uint16(head>>48), uint8(uint16(head)>>bucketBits), 1
	if arc.serial = d.uvarint(); arc.flags&storedFlags != 0 {
		if d.measures(arc, new(int64)); arc.flags&hasProps != 0 {
			props = d.sized()
		}
	}
	return head%bucketNodes<<ownerShift | head>>16, props
}

func (b *buckets) openBlock(into *bucket, size int) {
	var block []byte
	if size > blockBytes {
		block = make([]byte, 0, size)
	} else if block = b.take(); block == nil {
		b.spillAll()
		block = b.take()
	}
	if into.open != nil {
		into.closed = append(into.closed, into.open)
	}
	into.open = block
}

func (b *buckets) spillAll() {
	for i := range b.list {
		if b.list[i].open != nil {
			b.spill(&b.list[i])
		}
	}
}

func (b *buckets) spill(from *bucket) {
	for blocks := range slices.Chunk(append(from.closed, from.open), extentBlocks) {
		var link [linkBytes]byte
		littleEndian.PutUint64(link[:], uint64(from.lastSpilled.start))
		littleEndian.PutUint64(link[8:], uint64(from.lastSpilled.size))
		b.spilled.append(link[:])
		start := b.spilled.size()
		for _, block := range blocks {
			b.spilled.append(block)
		}
		from.lastSpilled = extent{start, b.spilled.size() - start}
		from.spilledBytes += from.lastSpilled.size
	}
	b.takeBack(from)
}

// Close gives back the disk space, and the memory that no other pool has taken over.
func (b *buckets) Close() error {
	b.list, b.blockPool = nil, blockPool{}
	return b.spilled.Close()
}

// holding yields the sources that have rows in a bucket.
func holding(number int, sources []*buckets) func(yield func(*spill, *bucket) bool) {
	return func(yield func(*spill, *bucket) bool) {
		for _, source := range sources {
			if number < len(source.list) && source.list[number].rows > 0 && !yield(&source.spilled, &source.list[number]) {
				return
			}
		}
	}
}

func measure(number int, sources []*buckets) (rows int, bytes int64) {
	for _, b := range holding(number, sources) {
		rows, bytes = rows+b.rows, bytes+b.spilledBytes+int64(len(b.closed)*blockBytes+len(b.open))
	}
	return rows, bytes
}

// eachBlock passes a bucket's rows to visit, in the order in which each source took them. visit must not keep them.
func eachBlock(number int, sources []*buckets, room *[]byte, visit func(rows []byte)) (err error) {
	for spilled, b := range holding(number, sources) {
		var extents []extent
		for at := b.lastSpilled; at.size > 0; at = (extent{int64(littleEndian.Uint64(*room)), int64(littleEndian.Uint64((*room)[8:]))}) {
			if *room, err = spilled.read(*room, at.start-linkBytes, linkBytes); err != nil {
				return err
			}
			extents = append(extents, at)
		}
		for _, at := range slices.Backward(extents) {
			if *room, err = spilled.read(*room, at.start, int(at.size)); err != nil {
				return err
			}
			visit(*room)
		}
		for _, block := range b.closed {
			visit(block)
		}
		visit(b.open)
	}
	return nil
}

// release gives a bucket's blocks to pool.
func release(number int, sources []*buckets, pool *blockPool) {
	for _, b := range holding(number, sources) {
		pool.takeBack(b)
	}
}
