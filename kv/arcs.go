package kv

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// Direction says which of a node's edges to follow.
type Direction uint8

// The directions. The zero value is Both.
const (
	Both Direction = iota
	Out
	In
)

var directionNames = []string{"both", "out", "in"}

func (d Direction) String() string {
	if int(d) >= len(directionNames) {
		return "invalid"
	}
	return directionNames[d]
}

// MarshalText gives "both", "out" or "in".
func (d Direction) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads "both", "out" or "in".
func (d *Direction) UnmarshalText(text []byte) error {
	at := slices.Index(directionNames, string(text))
	if at < 0 {
		return invalid("the direction must be both, out or in, not %q", text)
	}
	*d = Direction(at)
	return nil
}

// An Arc is an edge as one of its ends sees it, in the form in which it is stored.
type Arc struct {
	Node   uint32 // the other end
	typ    uint16
	flags  uint8
	serial uint64  // tells parallel edges apart, and is never used twice between the same ends
	Weight float64 // 1 if the edge has none
	Time   int64   // in Unix microseconds, if HasTime
}

const (
	hasWeight = 1 << iota
	hasTime
	hasProps
	incoming // Not stored: it follows from the key.
	removed  // Not stored: it marks an edit that deletes the arc.

	storedFlags = hasWeight | hasTime | hasProps
)

// HasTime reports whether the edge has a time.
func (a Arc) HasTime() bool { return a.flags&hasTime != 0 }

// Incoming reports whether the edge points at the node that the arc belongs to.
func (a Arc) Incoming() bool { return a.flags&incoming != 0 }

// Ends returns the source and target of the edge, given the node that the arc belongs to.
func (a Arc) Ends(owner uint32) (from, to uint32) {
	if a.Incoming() {
		return a.Node, owner
	}
	return owner, a.Node
}

// EdgeID returns the handle of the edge, given the node that the arc belongs to.
func (a Arc) EdgeID(owner uint32) EdgeID {
	from, to := a.Ends(owner)
	return EdgeID{from, to, a.typ, a.serial}
}

// mirror returns the same edge as its other end sees it.
func (a Arc) mirror(owner uint32) Arc {
	a.Node, a.flags = owner, a.flags^incoming
	return a
}

// compareArcs is the order of a node's arcs in one direction.
func compareArcs(a, b Arc) int {
	if x, y := a.group(), b.group(); x != y {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a.serial, b.serial)
}

// group is the same for parallel edges, and sorts by type and then by neighbour.
func (a Arc) group() uint64 { return uint64(a.typ)<<32 | uint64(a.Node) }

// A chunk is up to maxChunkArcs consecutive arcs of one list: a header byte, the roaring bitmap of the distinct
// neighbours, and columns in the bitmap's order. A column that would say the same for every arc is left out, so a
// plain list costs two bytes more than its bitmap. The header's low bits are the flags that any arc has.
const (
	maxChunkArcs = 512

	repeatsColumn = 1 << 5
	serialsColumn = 1 << 6
	flagsColumn   = 1 << 7
)

func appendChunk(to []byte, arcs []Arc) []byte {
	header, firstSerial := arcs[0].flags&storedFlags, arcs[0].serial
	for i, arc := range arcs[1:] {
		if arc.Node == arcs[i].Node {
			header |= repeatsColumn
		}
		if arc.serial != arcs[i].serial {
			header, firstSerial = header|serialsColumn, min(firstSerial, arc.serial)
		}
		if (arc.flags^arcs[i].flags)&storedFlags != 0 {
			header |= flagsColumn | arc.flags&storedFlags
		}
	}
	to = binary.AppendUvarint(appendNeighbors(append(to, header), arcs), firstSerial)
	if header&repeatsColumn != 0 {
		for parallel := range runs(arcs, func(a, b *Arc) bool { return a.Node == b.Node }) {
			to = binary.AppendUvarint(to, uint64(len(parallel)-1))
		}
	}
	if header&serialsColumn != 0 {
		for _, arc := range arcs {
			to = binary.AppendUvarint(to, arc.serial-firstSerial)
		}
	}
	if header&flagsColumn != 0 {
		for _, arc := range arcs {
			to = append(to, arc.flags&storedFlags)
		}
	}
	if header&(hasWeight|hasTime) != 0 {
		var previous int64
		for _, arc := range arcs {
			to = appendMeasures(to, arc, &previous)
		}
	}
	return to
}

// appendMeasures writes the weight and time that arc has. The time is relative to *previous, which it then replaces.
func appendMeasures(to []byte, arc Arc, previous *int64) []byte {
	if arc.flags&hasWeight != 0 {
		to = littleEndian.AppendUint64(to, math.Float64bits(arc.Weight))
	}
	if arc.flags&hasTime != 0 {
		to, *previous = binary.AppendVarint(to, arc.Time-*previous), arc.Time
	}
	return to
}

func (d *decoder) measures(arc *Arc, previous *int64) {
	if arc.flags&hasWeight != 0 {
		arc.Weight = math.Float64frombits(d.uint64())
	}
	if arc.flags&hasTime != 0 {
		*previous += d.varint()
		arc.Time = *previous
	}
}

// decodeChunk appends the arcs of the chunk with the given key and value to arcs.
func decodeChunk(arcs []Arc, key, value []byte) ([]Arc, error) {
	if len(key) <= listKeyBytes {
		return nil, corrupt("malformed adjacency key %q", key)
	}
	d := decoder{rest: value}
	header := d.byte()
	like := Arc{typ: bigEndian.Uint16(key[5:]), flags: header & storedFlags, Weight: 1}
	if key[0] == inPrefix {
		like.flags |= incoming
	}
	neighbors := d.bitmap()
	like.serial = d.uvarint()
	start := len(arcs)
	arcs = neighbors.appendArcs(arcs, like)
	if header&repeatsColumn != 0 {
		arcs = d.repeats(arcs, start)
	}
	chunk := arcs[start:]
	if header&serialsColumn != 0 {
		for i := range chunk {
			chunk[i].serial += d.uvarint()
		}
	}
	if header&flagsColumn != 0 {
		for i := range chunk {
			chunk[i].flags = like.flags&incoming | d.byte()&storedFlags
		}
	}
	if header&(hasWeight|hasTime) != 0 {
		var previous int64
		for i := range chunk {
			d.measures(&chunk[i], &previous)
		}
	}
	return arcs, d.finish("adjacency record")
}

// repeats repeats each arc from start on as often as the column says.
func (d *decoder) repeats(arcs []Arc, start int) []Arc {
	distinct := len(arcs)
	for i := start; i < distinct; i++ {
		for range min(d.uvarint(), maxChunkArcs) + 1 {
			arcs = append(arcs, arcs[i])
		}
	}
	return append(arcs[:start], arcs[distinct:]...)
}

// runs yields the longest stretches of items that are each the same as the one before.
func runs[T any](items []T, same func(a, b *T) bool) func(yield func([]T) bool) {
	return func(yield func([]T) bool) {
		for start, end := 0, 1; start < len(items); end++ {
			if end == len(items) || !same(&items[end-1], &items[end]) {
				if !yield(items[start:end]) {
					return
				}
				start = end
			}
		}
	}
}
