package kv

import (
	"encoding/binary"
	"math"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/memory"
)

// Props are the properties of a node or an edge. Values are read back as one of
//
//	bool, int64, float64, string, time.Time (in UTC), []any, []float32, Sparse
//
// and can be written as any Go type of the same kind, such as int or []string. A []float32 is a dense vector; any
// other slice is a list. Numbers must be finite and text must be UTF-8. Writing nil removes the property.
type Props map[string]any

// Sparse is a vector of which only the listed entries are not zero. Indexes are strictly ascending.
type Sparse struct {
	Indexes []uint32  `json:"indexes"`
	Values  []float32 `json:"values"`
}

// The first byte of an encoded value.
const (
	falseTag = iota + 1
	trueTag
	intTag
	floatTag
	stringTag
	timeTag
	listTag
	denseTag
	sparseTag
)

// Canonical returns a value as it would be read back if it were stored as a property.
func Canonical(value any) (any, error) {
	encoded, err := encodeValue(value)
	if err != nil {
		return nil, err
	}
	return decodeValue(encoded)
}

// encodeValue returns nil for a nil value.
func encodeValue(value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	encoded, err := appendValue(nil, value, 0)
	if len(encoded) > MaxValueBytes {
		return nil, invalid("the value has %d bytes; the limit is %d", len(encoded), MaxValueBytes)
	}
	return encoded, err
}

func appendValue(to []byte, value any, depth int) ([]byte, error) {
	switch value := value.(type) {
	case time.Time:
		to = binary.AppendVarint(append(to, timeTag), value.Unix())
		return binary.AppendUvarint(to, uint64(value.Nanosecond())), nil
	case []float32:
		return appendSized(append(to, denseTag), memory.Bytes(value)), checkVector(value)
	case Sparse:
		return appendSparse(append(to, sparseTag), value)
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool && v.Bool():
		return append(to, trueTag), nil
	case v.Kind() == reflect.Bool:
		return append(to, falseTag), nil
	case v.CanInt():
		return binary.AppendVarint(append(to, intTag), v.Int()), nil
	case v.CanUint():
		if v.Uint() > math.MaxInt64 {
			return nil, invalid("%d does not fit in an int64", v.Uint())
		}
		return binary.AppendVarint(append(to, intTag), int64(v.Uint())), nil
	case v.CanFloat():
		return littleEndian.AppendUint64(append(to, floatTag), math.Float64bits(v.Float())), checkFinite(v.Float())
	case v.Kind() == reflect.String:
		if !utf8.ValidString(v.String()) {
			return nil, invalid("the text %.40q is not UTF-8", v.String())
		}
		return appendSized(append(to, stringTag), v.String()), nil
	case v.Kind() == reflect.Slice:
		return appendList(append(to, listTag), v, depth+1)
	}
	return nil, invalid("a value of type %T cannot be stored", value)
}

func appendList(to []byte, list reflect.Value, depth int) (_ []byte, err error) {
	if depth > MaxListDepth {
		return nil, invalid("lists nest more than %d deep", MaxListDepth)
	}
	to = binary.AppendUvarint(to, uint64(list.Len()))
	for i := 0; i < list.Len() && err == nil && len(to) <= MaxValueBytes; i++ {
		to, err = appendValue(to, list.Index(i).Interface(), depth)
	}
	return to, err
}

func appendSparse(to []byte, vector Sparse) ([]byte, error) {
	if len(vector.Indexes) != len(vector.Values) {
		return nil, invalid("a sparse vector has %d indexes but %d values", len(vector.Indexes), len(vector.Values))
	}
	to = appendSized(to, memory.Bytes(vector.Values))
	var previous uint32
	for i, index := range vector.Indexes {
		if i > 0 && index <= previous {
			return nil, invalid("a sparse vector's indexes must ascend, but %d follows %d", index, previous)
		}
		to, previous = binary.AppendUvarint(to, uint64(index-previous)), index
	}
	return to, checkEntries(vector.Values)
}

func checkFinite(number float64) error {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return invalid("%v is not a finite number", number)
	}
	return nil
}

func checkEntries(entries []float32) error {
	const exponentBits = 0x7F800000
	for i, entry := range entries {
		if math.Float32bits(entry)&exponentBits == exponentBits {
			return invalid("entry %d of the vector is %v", i, entry)
		}
	}
	return nil
}

func checkDimensions(dim int) error {
	if dim < 1 || dim > MaxDimensions {
		return invalid("a vector has %d dimensions; it needs 1 to %d", dim, MaxDimensions)
	}
	return nil
}

func checkVector(vector []float32) error {
	if err := checkDimensions(len(vector)); err != nil {
		return err
	}
	return checkEntries(vector)
}

// decodeValue returns nil for no bytes.
func decodeValue(encoded []byte) (any, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	d := decoder{rest: encoded}
	value := d.value()
	return value, d.finish("property value")
}

func (d *decoder) value() any {
	switch tag := d.byte(); tag {
	case falseTag, trueTag:
		return tag == trueTag
	case intTag:
		return d.varint()
	case floatTag:
		return math.Float64frombits(d.uint64())
	case stringTag:
		return string(d.sized())
	case timeTag:
		return time.Unix(d.varint(), int64(d.uvarint())).UTC()
	case listTag:
		list := make([]any, d.count())
		for i := range list {
			list[i] = d.value()
		}
		return list
	case denseTag:
		return decodeFloats(d.sized())
	case sparseTag:
		values := decodeFloats(d.sized())
		indexes := make([]uint32, len(values))
		var index uint32
		for i := range indexes {
			index += uint32(d.uvarint())
			indexes[i] = index
		}
		return Sparse{indexes, values}
	}
	d.fail()
	return nil
}

func decodeFloats(encoded []byte) []float32 {
	floats := make([]float32, len(encoded)/4)
	copy(memory.Bytes(floats), encoded)
	return floats
}
