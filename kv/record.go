package kv

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A record is the labels and properties of a node, or the properties of an edge, by their numbers in the catalog.
// Both lists ascend. Values stay encoded, so that changing one leaves the others unread.
type record struct {
	labels []uint16
	fields []field
}

type field struct {
	key   uint16
	value []byte // In a patch, an empty value removes the field.
}

func compareFields(a, b field) int { return cmp.Compare(a.key, b.key) }

// encode returns nil for an empty record, which is not stored.
func (r record) encode() []byte {
	if len(r.labels)+len(r.fields) == 0 {
		return nil
	}
	encoded := binary.AppendUvarint(make([]byte, 0, 32), uint64(len(r.labels)))
	for _, label := range r.labels {
		encoded = binary.AppendUvarint(encoded, uint64(label))
	}
	for _, f := range r.fields {
		encoded = appendSized(binary.AppendUvarint(encoded, uint64(f.key)), f.value)
	}
	return encoded
}

// decode fills r, reusing its slices. The values alias encoded.
func (r *record) decode(encoded []byte, known *catalog) error {
	r.labels, r.fields = r.labels[:0], r.fields[:0]
	if len(encoded) == 0 {
		return nil
	}
	d := decoder{rest: encoded}
	for range d.count() {
		r.labels = append(r.labels, d.name(&known.Labels))
	}
	for d.more() {
		r.fields = append(r.fields, field{d.name(&known.Keys), d.sized()})
	}
	return d.finish("record")
}

func (d *decoder) name(among *names) uint16 {
	number := d.uvarint()
	if number >= uint64(len(among.list)) {
		d.fail()
	}
	return uint16(number)
}

// value returns nil if there is no such field.
func (r record) value(key uint16) []byte {
	if at, found := slices.BinarySearchFunc(r.fields, field{key: key}, compareFields); found {
		return r.fields[at].value
	}
	return nil
}

// patched returns r with the labels of patch added, and its fields set or removed.
func (r record) patched(patch record) record {
	labels := slices.Concat(r.labels, patch.labels)
	slices.Sort(labels)
	fields := slices.Concat(patch.fields, r.fields)
	slices.SortStableFunc(fields, compareFields)
	fields = slices.CompactFunc(fields, func(a, b field) bool { return a.key == b.key })
	return record{slices.Compact(labels), slices.DeleteFunc(fields, func(f field) bool { return len(f.value) == 0 })}
}

// props returns nil if the record has no fields.
func (r record) props(known *catalog) (props Props, err error) {
	if len(r.fields) > 0 {
		props = make(Props, len(r.fields))
	}
	for _, f := range r.fields {
		if props[known.Keys.list[f.key]], err = decodeValue(f.value); err != nil {
			return nil, err
		}
	}
	return props, nil
}
