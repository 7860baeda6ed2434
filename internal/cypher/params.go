package cypher

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/cairn/cairn/kv"
)

func (p *parser) parameter() Expr {
	at := p.next().at
	name := p.peek(0).text
	if p.peek(0).kind == numberToken {
		p.next()
	} else {
		p.name("the name of a parameter")
	}
	if _, known := p.values[name]; !known {
		given, exists := p.params[name]
		value, err := canonical(given, 0)
		if p.values[name] = value; !exists {
			p.failAt(at, "the parameter $%s has no value", name)
		} else if err != nil {
			p.failAt(at, "the parameter $%s: %v", name, err)
		}
	}
	return Literal{p.values[name]}
}

// canonical turns a Go value into a value of the language.
func canonical(value any, depth int) (_ any, err error) {
	if depth > kv.MaxListDepth {
		return nil, fmt.Errorf("lists and maps nest more than %d deep", kv.MaxListDepth)
	}
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole, nil
		}
		number, err := value.Float64()
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a finite number", value)
		}
		return kv.Canonical(number)
	case []float32:
		return kv.Canonical(value)
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = canonical(v.Index(i).Interface(), depth+1)
		}
		return list, err
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		entries := make(map[string]any, v.Len())
		for entry := v.MapRange(); err == nil && entry.Next(); {
			entries[entry.Key().String()], err = canonical(entry.Value().Interface(), depth+1)
		}
		return entries, err
	}
	return kv.Canonical(value)
}
