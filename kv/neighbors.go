package kv

import "slices"

// A chunk's neighbours are a bitmap in roaring's portable format, which any roaring library reads. They are written
// and read directly, because the library allocates once per container, and scattered neighbours have a container
// each. A chunk is small enough that all its containers can be arrays.
const (
	roaringCookie = 12347
	// With this cookie, the format has a table of container offsets only from this many containers on.
	offsetsFrom = 4
)

// appendNeighbors writes the bitmap of the arcs' nodes, which ascend.
func appendNeighbors(to []byte, arcs []Arc) []byte {
	containers, distinct := 1, 1
	for i := 1; i < len(arcs); i++ {
		difference := arcs[i].Node ^ arcs[i-1].Node
		containers += int(min(difference>>16, 1))
		distinct += int(min(difference, 1))
	}
	headers, offsets, values := bitmapLayout(containers)
	start := len(to)
	to = append(to, make([]byte, values+2*distinct)...)
	bitmap := to[start:]
	littleEndian.PutUint32(bitmap, roaringCookie|uint32(containers-1)<<16)
	for next := 0; next < len(arcs); headers, offsets = headers+4, offsets+4 {
		high, first := arcs[next].Node>>16, values
		for ; next < len(arcs) && arcs[next].Node>>16 == high; next++ {
			if values == first || arcs[next].Node != arcs[next-1].Node {
				littleEndian.PutUint16(bitmap[values:], uint16(arcs[next].Node))
				values += 2
			}
		}
		littleEndian.PutUint32(bitmap[headers:], high|uint32((values-first)/2-1)<<16)
		if containers >= offsetsFrom {
			littleEndian.PutUint32(bitmap[offsets:], uint32(first))
		}
	}
	return to
}

// bitmapLayout says where the parts of a bitmap start. Before the headers stand the cookie and, all zero here, a bit
// for each container that marks run encoding.
func bitmapLayout(containers int) (headers, offsets, values int) {
	headers = 4 + (containers+7)/8
	offsets = headers + 4*containers
	if containers < offsetsFrom {
		return headers, offsets, offsets
	}
	return headers, offsets, offsets + 4*containers
}

// storedBitmap points into a chunk. Each header is a container's high 16 bits and its size less one.
type storedBitmap struct{ headers, values []byte }

func (d *decoder) bitmap() storedBitmap {
	cookie := d.uint32()
	headers, offsets, values := bitmapLayout(int(cookie>>16) + 1)
	if uint16(cookie) != roaringCookie || values-4 > len(d.rest) {
		d.fail()
		return storedBitmap{}
	}
	bitmap := storedBitmap{headers: d.take(values - 4)[headers-4 : offsets-4]}
	size := 0
	for at := 2; at < len(bitmap.headers); at += 4 {
		size += int(littleEndian.Uint16(bitmap.headers[at:])) + 1
	}
	if bitmap.values = d.take(2 * size); d.bad {
		return storedBitmap{}
	}
	return bitmap
}

// appendArcs appends a copy of like for each neighbour.
func (b storedBitmap) appendArcs(arcs []Arc, like Arc) []Arc {
	start, size := len(arcs), len(b.values)/2
	arcs = slices.Grow(arcs, size)[:start+size]
	added, next := arcs[start:], 0
	for headers := b.headers; len(headers) >= 4; headers = headers[4:] {
		header := littleEndian.Uint32(headers)
		for last := next + int(header>>16); next <= last; next++ {
			added[next] = like
			added[next].Node = header<<16 | uint32(littleEndian.Uint16(b.values[2*next:]))
		}
	}
	return arcs
}
