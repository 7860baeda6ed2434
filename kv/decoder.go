package kv

import "encoding/binary"

var littleEndian = binary.LittleEndian

// A decoder reads the fields of a stored value. Past the end it returns zeros and remembers, so that callers check
// once, and damaged bytes cannot make them panic.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { d.rest, d.bad = nil, true }

func (d *decoder) more() bool { return len(d.rest) > 0 }

// finish reports whether the value was well formed and wholly read.
func (d *decoder) finish(what string) error {
	if d.bad || d.more() {
		return corrupt("malformed %s", what)
	}
	return nil
}

func (d *decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) uint32() uint32 {
	if b := d.take(4); b != nil {
		return littleEndian.Uint32(b)
	}
	return 0
}

func (d *decoder) uint64() uint64 {
	if b := d.take(8); b != nil {
		return littleEndian.Uint64(b)
	}
	return 0
}

func (d *decoder) uvarint() uint64 {
	value, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return value
}

func (d *decoder) varint() int64 {
	zigzag := d.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// count reads a number of items that each take at least a byte, so that it is safe to allocate for.
func (d *decoder) count() int {
	n := d.uvarint()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

// sized reads what appendSized wrote.
func (d *decoder) sized() []byte { return d.take(d.count()) }

func appendSized[T string | []byte](to []byte, field T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(field))), field...)
}
