package cypher

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/kv"
)

// rank is the place of a value's kind in Cypher's order of all values.
func rank(value any) byte {
	switch value.(type) {
	case map[string]any:
		return 0
	case Node:
		return 1
	case Edge:
		return 2
	case []any:
		return 3
	case Path:
		return 4
	case []float32, kv.Sparse:
		return 5
	case time.Time:
		return 6
	case string:
		return 7
	case bool:
		return 8
	case int64, float64:
		return 9
	}
	return 10
}

// Order compares any two values, as ORDER BY does. Null comes last.
func Order(a, b any) int {
	if x, y := rank(a), rank(b); x != y {
		return cmp.Compare(x, y)
	}
	if list, isList := a.([]any); isList {
		return slices.CompareFunc(list, b.([]any), Order)
	}
	if sign, ordered := compare(a, b); ordered {
		return sign
	}
	var x, y [32]byte
	return bytes.Compare(AppendKey(x[:0], a), AppendKey(y[:0], b))
}

// AppendKey appends bytes that are the same for the values that DISTINCT takes for the same: equal ones, and nulls. No
// key is the start of another.
func AppendKey(to []byte, value any) []byte {
	order := binary.BigEndian
	switch to = append(to, rank(value)); value := value.(type) {
	case bool:
		return append(to, byte(asBit(value)))
	case int64:
		return order.AppendUint64(append(to, 'i'), uint64(value))
	case float64:
		if value == math.Trunc(value) && value >= -(1<<63) && value < 1<<63 {
			return order.AppendUint64(append(to, 'i'), uint64(int64(value)))
		}
		return order.AppendUint64(append(to, 'f'), math.Float64bits(value))
	case string:
		return append(binary.AppendUvarint(to, uint64(len(value))), value...)
	case time.Time:
		return order.AppendUint32(order.AppendUint64(to, uint64(value.Unix())), uint32(value.Nanosecond()))
	case Node:
		return order.AppendUint32(to, uint32(value))
	case Edge:
		return value.ID().AppendKey(to)
	case Path:
		return appendKeys(AppendKey(to, value.Nodes[0]), value.Edges)
	case []any:
		return appendKeys(to, value)
	case []float32:
		entries, _ := AsList(value)
		return appendKeys(append(to, 'd'), entries)
	case kv.Sparse:
		to = AppendKey(append(to, 's'), value.Values)
		for _, index := range value.Indexes {
			to = order.AppendUint32(to, index)
		}
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		to = appendKeys(to, keys)
		for _, key := range keys {
			to = AppendKey(to, value[key])
		}
	}
	return to
}

func appendKeys[T any](to []byte, values []T) []byte {
	to = binary.AppendUvarint(to, uint64(len(values)))
	for _, value := range values {
		to = AppendKey(to, value)
	}
	return to
}

// A Set remembers values, as DISTINCT does, within the memory of its Env.
type Set struct {
	nodes map[Node]struct{}
	keys  map[string]struct{}
}

// Add reports whether a value is new.
func (s *Set) Add(e *Env, value any) (bool, error) {
	if node, ok := value.(Node); ok {
		return addTo(e, &s.nodes, node, 4)
	}
	e.key = AppendKey(e.key[:0], value)
	if _, seen := s.keys[string(e.key)]; seen {
		return false, nil
	}
	return addTo(e, &s.keys, string(e.key), 2*valueBytes+len(e.key))
}

func addTo[K comparable](e *Env, set *map[K]struct{}, key K, bytes int) (bool, error) {
	if *set == nil {
		*set, bytes = map[K]struct{}{}, bytes+8*valueBytes
	}
	before := len(*set)
	if (*set)[key] = struct{}{}; len(*set) == before {
		return false, nil
	}
	return true, e.Hold(int64(bytes) + 16)
}
