package cypher

import "slices"

// AsList returns the items of a list, or the entries of a dense vector.
func AsList(value any) ([]any, bool) {
	if vector, ok := value.([]float32); ok {
		list := make([]any, len(vector))
		for i, entry := range vector {
			list[i] = float64(entry)
		}
		return list, true
	}
	list, ok := value.([]any)
	return list, ok
}

// A memberSet answers IN for a long list that is asked again and again.
type memberSet struct {
	list  []any
	asked int
	keys  map[string]bool // nil until it pays, and if the list has a null in it
	key   []byte
}

func (e *Env) member(value, list any) (any, error) {
	items, isList := AsList(list)
	if list == nil {
		return nil, nil
	} else if !isList {
		return nil, Errorf("IN needs a list, not %s", Describe(list))
	}
	if found, answered := e.members.has(value, items); answered {
		return found, nil
	}
	var found any = false
	for _, item := range items {
		if equal, known := Equals(value, item).(bool); equal {
			return true, nil
		} else if !known {
			found = nil
		}
	}
	return found, nil
}

func (m *memberSet) has(value any, list []any) (found, answered bool) {
	const long, often = 32, 8
	if len(list) < long || HasNull(value) {
		return false, false
	}
	if len(list) != len(m.list) || &list[0] != &m.list[0] {
		*m = memberSet{list: list}
	}
	if m.asked++; m.asked == often && !HasNull(list) {
		m.keys = make(map[string]bool, len(list))
		for _, item := range list {
			m.key = AppendKey(m.key[:0], item)
			m.keys[string(m.key)] = true
		}
	}
	m.key = AppendKey(m.key[:0], value)
	return m.keys[string(m.key)], m.keys != nil
}

// HasNull reports whether a value is null or holds one. Such a value is equal to none.
func HasNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, HasNull)
	case map[string]any:
		for _, entry := range value {
			if HasNull(entry) {
				return true
			}
		}
	}
	return value == nil
}

func (e *Env) subscript(of, index any) (any, error) {
	if key, isKey := index.(string); isKey {
		return e.property(of, key)
	}
	items, isList := AsList(of)
	at, isWhole := index.(int64)
	if at < 0 {
		at += int64(len(items))
	}
	if !isList || !isWhole {
		return nil, errKind
	} else if at < 0 || at >= int64(len(items)) {
		return nil, nil
	}
	return items[at], nil
}

func sublist(list, from, to any) (any, error) {
	items, ok := AsList(list)
	bound := func(index any) int64 {
		at, isWhole := index.(int64)
		if ok = ok && isWhole; at < 0 {
			at += int64(len(items))
		}
		return max(0, min(at, int64(len(items))))
	}
	start, end := bound(from), bound(to)
	if !ok {
		return nil, errKind
	}
	return append([]any{}, items[start:max(start, end)]...), nil
}

func wholeRange(e *Env, arguments []any) (any, error) {
	bounds := [3]int64{2: 1}
	for i, argument := range arguments {
		var ok bool
		if bounds[i], ok = argument.(int64); !ok {
			return nil, errKind
		}
	}
	first, last, step := bounds[0], bounds[1], bounds[2]
	span, stride := uint64(last-first), uint64(step)
	switch {
	case step == 0:
		return nil, Errorf("the step of a range cannot be 0")
	case first != last && first < last != (step > 0):
		return []any{}, nil
	case step < 0:
		span, stride = -span, -stride
	}
	count := int64(min(span/stride, 1<<50)) + 1
	if err := e.Spend(count * valueBytes); err != nil {
		return nil, err
	}
	list := make([]any, count)
	for i := range list {
		list[i] = first + int64(i)*step
	}
	return list, nil
}

func listOf[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
