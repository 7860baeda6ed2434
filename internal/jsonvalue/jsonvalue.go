// Package jsonvalue writes and reads property values as JSON without losing their types. A float always has a point
// or an exponent, an integer has all its digits, and the types that JSON lacks are objects with one key: "$time",
// "$vector" or "$sparse".
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/kv"
)

// The keys of the objects that stand for a time, a dense vector and a sparse one.
const (
	TimeKey   = "$time"
	VectorKey = "$vector"
	SparseKey = "$sparse"
)

// Append writes a stored value so that [Decode] gives it back.
func Append(to []byte, value any) (_ []byte, err error) {
	switch typed := value.(type) {
	case int64:
		return strconv.AppendInt(to, typed, 10), nil
	case float64:
		return AppendFloat(to, typed), nil
	case []any:
		return AppendList(to, typed, Append)
	case time.Time:
		value = map[string]any{TimeKey: value}
	case []float32:
		value = map[string]any{VectorKey: value}
	case kv.Sparse:
		value = map[string]any{SparseKey: value}
	}
	encoded, err := json.Marshal(value)
	return append(to, encoded...), err
}

// AppendList writes a list, whose items each has to write.
func AppendList(to []byte, list []any, each func([]byte, any) ([]byte, error)) (_ []byte, err error) {
	to = append(to, '[')
	for i := 0; i < len(list) && err == nil; i++ {
		if i > 0 {
			to = append(to, ',')
		}
		to, err = each(to, list[i])
	}
	return append(to, ']'), err
}

// AppendFloat writes a finite number so that it does not read as an integer.
func AppendFloat(to []byte, number float64) []byte {
	start := len(to)
	if to = strconv.AppendFloat(to, number, 'g', -1, 64); !bytes.ContainsAny(to[start:], ".e") {
		to = append(to, ".0"...)
	}
	return to
}

// Decode turns JSON that was parsed with [json.Decoder.UseNumber] into a value, and may reuse its lists. other decides
// about what no property can hold: an ordinary object (map[string]any), or an integer past 64 bits ([json.Number]).
func Decode(parsed any, other func(parsed any) (any, error)) (_ any, err error) {
	switch parsed := parsed.(type) {
	case json.Number:
		if strings.ContainsAny(string(parsed), ".eE") {
			return parsed.Float64()
		}
		if whole, err := parsed.Int64(); err == nil {
			return whole, nil
		}
		return other(parsed)
	case []any:
		for i := 0; i < len(parsed) && err == nil; i++ {
			parsed[i], err = Decode(parsed[i], other)
		}
		return parsed, err
	case map[string]any:
		switch {
		case len(parsed) != 1:
		case parsed[TimeKey] != nil:
			return Convert[time.Time](parsed[TimeKey])
		case parsed[VectorKey] != nil:
			return Vector(parsed[VectorKey])
		case parsed[SparseKey] != nil:
			return Convert[kv.Sparse](parsed[SparseKey])
		}
		return other(parsed)
	}
	return parsed, nil
}

// Vector reads a list of numbers, parsed or decoded. Unlike package json, it does not take a null for 0.
func Vector(parsed any) ([]float32, error) {
	list, isList := parsed.([]any)
	if !isList {
		return nil, errors.New("a vector is a list of numbers")
	}
	vector := make([]float32, len(list))
	for i, entry := range list {
		switch entry := entry.(type) {
		case json.Number:
			number, _ := strconv.ParseFloat(string(entry), 32) // One that is too large is infinite, and refused as such.
			vector[i] = float32(number)
		case float64:
			vector[i] = float32(entry)
		case int64:
			vector[i] = float32(entry)
		default:
			return nil, fmt.Errorf("entry %d of the vector is not a number", i)
		}
	}
	return vector, nil
}

// Convert reads parsed JSON again, as a T.
func Convert[T any](parsed any) (value T, err error) {
	encoded, err := json.Marshal(parsed)
	if err == nil {
		err = json.Unmarshal(encoded, &value)
	}
	return value, err
}
