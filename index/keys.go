package index

import (
	"encoding/binary"
	"math"
	"time"
)

// A key is a value in a form that sorts as values do. Its first byte is the value's kind. Values of different kinds
// are never equal and have no order, and integers and floats are one kind.
const (
	boolKind = 1 + iota
	numberKind
	stringKind
	timeKind
	unorderedKind // lists and vectors, of which only the presence is indexed
)

func keyOf(value any) string {
	switch value := value.(type) {
	case bool:
		if value {
			return string([]byte{boolKind, 1})
		}
		return string([]byte{boolKind, 0})
	case float64:
		return numberKey(value, 0)
	case int64:
		// A large integer is the nearest float at or below it, and what is left over.
		rounded := float64(value)
		if rounded >= 1<<63 || int64(rounded) > value {
			rounded = math.Nextafter(rounded, math.Inf(-1))
		}
		return numberKey(rounded, uint16(value-int64(rounded)))
	case string:
		return string(rune(stringKind)) + value
	case time.Time:
		key := binary.BigEndian.AppendUint64([]byte{timeKind}, uint64(value.Unix())^1<<63)
		return string(binary.BigEndian.AppendUint32(key, uint32(value.Nanosecond())))
	}
	return string(rune(unorderedKind))
}

func numberKey(number float64, leftOver uint16) string {
	bits := math.Float64bits(number) | 1<<63
	if number < 0 {
		bits = ^math.Float64bits(number)
	}
	return string(binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64([]byte{numberKind}, bits), leftOver))
}

// A Range is a set of property values.
type Range struct{ start, end string }

// Indexable reports whether ranges can be made from a value: a bool, int64, float64, string or time.Time.
func Indexable(value any) bool { return keyOf(value)[0] != unorderedKind }

// AllValues is all values, of every kind.
func AllValues() Range { return Range{"", string(rune(unorderedKind + 1))} }

// Equal is one value.
func Equal(value any) Range { return Range{keyOf(value), keyOf(value) + "\x00"} }

// Below is the values of the same kind that are less than value, or with orEqual, not greater.
func Below(value any, orEqual bool) Range {
	equal := Equal(value)
	if orEqual {
		return Range{equal.start[:1], equal.end}
	}
	return Range{equal.start[:1], equal.start}
}

// Above is the values of the same kind that are greater than value, or with orEqual, not less.
func Above(value any, orEqual bool) Range {
	return Range{Below(value, !orEqual).end, string(rune(keyOf(value)[0] + 1))}
}

// StartingWith is the strings that start with prefix.
func StartingWith(prefix string) Range {
	return Range{keyOf(prefix), keyOf(prefix) + "\xff"} // UTF-8 has no such byte.
}

// AllOfKind is all values of the same kind as value.
func AllOfKind(value any) Range { return Range{Below(value, false).start, Above(value, false).end} }
