package kv

import (
	"math/bits"
	"slices"
)

// A sortedBucket is rows of one bucket by owner, type and neighbour, and otherwise in the order they were added.
// It is reused from one bucket to the next.
type sortedBucket struct {
	arcs   []Arc
	props  [][]byte // beside arcs, or empty if no row has any
	starts [bucketNodes + 1]int

	limit, hardLimit int64 // of its memory; the second is for parallel edges, which cannot be parted
	unsorted         []Arc
	unsortedProps    [][]byte
	keys, spare      []rowKey
	text, room       []byte // what props point into, and for reading
}

type rowKey struct {
	order uint64 // the owner's low bits, the type and the neighbour
	row   uint32
}

// sortedRowBytes is a row's share of a sortedBucket, with room for its slices to grow.
const sortedRowBytes = 176

// each sorts the rows that sources hold for one bucket, and calls visit: once if they fit in memory, and otherwise for
// one piece after another. Their blocks go to pool.
func (s *sortedBucket) each(number int, sources []*buckets, pool *blockPool, visit func() error) error {
	rows, bytes := measure(number, sources)
	if rows == 0 {
		return nil
	}
	if needed := int64(rows)*sortedRowBytes + 2*bytes; needed > s.limit {
		differing, err := s.differingBits(number, sources)
		switch {
		case err != nil:
			return err
		case differing != 0:
			return s.eachPiece(number, sources, pool, differing, visit)
		case needed > s.hardLimit:
			return invalid("the load has %d edges between one pair of nodes, which need %d MiB more memory; allow that, or append them in parts",
				rows, 2*(needed-s.hardLimit)>>20+1)
		}
	}
	s.unsorted, s.keys = slices.Grow(s.unsorted[:0], rows), slices.Grow(s.keys[:0], rows)
	s.unsortedProps, s.text = s.unsortedProps[:0], s.text[:0]
	if err := eachBlock(number, sources, &s.room, s.decode); err != nil {
		return err
	}
	release(number, sources, pool)
	s.arrange()
	return visit()
}

// differingBits returns the bits in which the order of any two rows differs.
func (s *sortedBucket) differingBits(number int, sources []*buckets) (uint64, error) {
	inAny, inAll := uint64(0), ^uint64(0)
	err := eachBlock(number, sources, &s.room, func(block []byte) {
		for d := (decoder{rest: block}); d.more(); {
			order, _ := d.row(new(Arc))
			inAny, inAll = inAny|order, inAll&order
		}
	})
	return inAny ^ inAll, err
}

// eachPiece takes the radix sort a digit further, for the bucket of a hub or of a dense graph.
func (s *sortedBucket) eachPiece(number int, sources []*buckets, pool *blockPool, differing uint64, visit func() error) (err error) {
	const digitBits = 6
	shift := max(bits.Len64(differing)-digitBits, 0)
	pieces := newBuckets(sources[0].spilled.from, min(s.limit/8, 2<<20))
	defer closeInto(&err, pieces)
	err = eachBlock(number, sources, &s.room, func(block []byte) {
		for d := (decoder{rest: block}); d.more(); {
			var arc Arc
			order, props := d.row(&arc)
			pieces.add(uint32(order>>shift%(1<<digitBits)<<bucketBits|order>>ownerShift), &arc, props)
		}
	})
	release(number, sources, pool)
	for piece := 0; piece < len(pieces.list) && err == nil; piece++ {
		err = s.each(piece, []*buckets{pieces}, &pieces.blockPool, visit)
	}
	return err
}

func (s *sortedBucket) decode(block []byte) {
	for d := (decoder{rest: block}); d.more(); {
		row := len(s.unsorted)
		s.unsorted = append(s.unsorted, Arc{})
		order, props := d.row(&s.unsorted[row])
		if s.keys = append(s.keys, rowKey{order, uint32(row)}); props != nil {
			gap := make([][]byte, row-len(s.unsortedProps))
			s.text = append(s.text, props...)
			s.unsortedProps = append(append(s.unsortedProps, gap...), s.text[len(s.text)-len(props):])
		}
	}
}

func (s *sortedBucket) arrange() {
	s.sortKeys()
	s.arcs, s.props = slices.Grow(s.arcs[:0], len(s.keys)), s.props[:0]
	clear(s.starts[:])
	for _, key := range s.keys {
		s.starts[key.order>>ownerShift+1]++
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
