package kv

import "encoding/binary"

// An idList holds ids in the order in which they were added, at about a byte each beyond their text. It grows by
// pages, so millions of ids are never copied, and give the garbage collector little to follow.
type idList struct {
	pages  [][]byte // of idsPerPage sized ids
	count  int
	bytes  int64
	latest idPlace
}

// An idPlace is a page of an idList, and where in it an id starts. The first id is at 0.
type idPlace uint64

const (
	inPageBits = 19 // enough for a page of the longest ids
	placeBits  = inPageBits + 25
)

func placeAt(index int, inPage uint32) idPlace {
	return idPlace(index/idsPerPage)<<inPageBits | idPlace(inPage)
}

func (p idPlace) inPage() uint32 { return uint32(p % (1 << inPageBits)) }

func (l *idList) add(id string) idPlace {
	const sliceBytes = 24
	last := len(l.pages) - 1
	if l.count%idsPerPage == 0 {
		likely := 0
		if last >= 0 {
			likely = len(l.pages[last]) * 17 / 16
		}
		l.pages, last = append(l.pages, make([]byte, 0, likely)), last+1
		l.bytes += int64(sliceBytes + likely)
	}
	before := l.pages[last]
	l.pages[last], l.latest = appendSized(before, id), placeAt(l.count, uint32(len(before)))
	l.bytes += int64(cap(l.pages[last]) - cap(before))
	l.count++
	return l.latest
}

// read returns the id at a place, and the place of the next.
func (l *idList) read(at idPlace) (id []byte, next idPlace) {
	rest := l.pages[at>>inPageBits][at.inPage():]
	size, start := binary.Uvarint(rest)
	if end := start + int(size); end < len(rest) {
		return rest[start:end], at + idPlace(end)
	}
	return rest[start:], (at>>inPageBits + 1) << inPageBits
}

func (l *idList) id(index int) string {
	id, next := l.read(placeAt(index, 0))
	for range index % idsPerPage {
		id, next = l.read(next)
	}
	return string(id)
}
