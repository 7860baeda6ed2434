package cypher

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// A function is called only with arguments that are not null.
type function struct {
	least, most int // arguments
	call        func(e *Env, arguments []any) (any, error)
	grows       bool // Its result can be far larger than its arguments, so it waits for the query's own memory limit.
}

var functions = map[Op]function{
	coalesce: {least: 1, most: math.MaxInt, call: func(*Env, []any) (any, error) { return nil, nil }},
	"size":   unary(length),

	"tolower":   onText(strings.ToLower),
	"toupper":   onText(strings.ToUpper),
	"trim":      onText(strings.TrimSpace),
	"ltrim":     onText(func(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }),
	"rtrim":     onText(func(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }),
	"left":      cutText(2, func(_ int64, n []int64) (int64, int64) { return 0, n[0] }),
	"right":     cutText(2, func(length int64, n []int64) (int64, int64) { return length - n[0], length }),
	"substring": cutText(3, func(_ int64, n []int64) (int64, int64) { return n[0], n[0] + n[1] }),
	"replace":   {3, 3, replace, true},
	"split":     {2, 2, split, true},

	"abs":   unary(absolute),
	"sign":  onNumber(func(x float64) (any, error) { return int64(Order(x, 0.0)), nil }),
	"ceil":  mathematical(math.Ceil),
	"floor": mathematical(math.Floor),
	"sqrt":  mathematical(math.Sqrt),
	"exp":   mathematical(math.Exp),
	"log":   mathematical(math.Log),
	"log10": mathematical(math.Log10),
	"round": {least: 1, most: 2, call: round},

	"tostring":  unary(toString),
	"tointeger": unary(toInteger),
	"tofloat":   unary(toFloat),
	"date":      unary(startOfDay),
	"datetime":  unary(parseTime),

	"range":   {2, 3, wholeRange, true},
	"head":    {least: 1, most: 1, call: func(e *Env, list []any) (any, error) { return e.subscript(list[0], int64(0)) }},
	"last":    {least: 1, most: 1, call: func(e *Env, list []any) (any, error) { return e.subscript(list[0], int64(-1)) }},
	"tail":    unary(func(list any) (any, error) { return sublist(list, int64(1), int64(math.MaxInt64)) }),
	"reverse": unary(reverse),

	"id":         {least: 1, most: 1, call: elementID},
	"elementid":  {least: 1, most: 1, call: elementID},
	"properties": {least: 1, most: 1, call: func(e *Env, of []any) (any, error) { return e.properties(of[0]) }},
	"keys": on(func(e *Env, of any) (any, error) {
		entries, err := e.properties(of)
		return listOf(slices.Sorted(maps.Keys(entries))), err
	}),
	"labels": on(func(e *Env, node Node) (any, error) {
		labels, err := e.graph.Labels(node)
		return listOf(labels), err
	}),
	"type":          on(func(e *Env, edge Edge) (any, error) { return e.graph.Type(edge), nil }),
	"startnode":     on(func(_ *Env, edge Edge) (any, error) { from, _ := edge.Ends(); return from, nil }),
	"endnode":       on(func(_ *Env, edge Edge) (any, error) { _, to := edge.Ends(); return to, nil }),
	"length":        on(func(_ *Env, path Path) (any, error) { return int64(len(path.Edges)), nil }),
	"nodes":         on(func(_ *Env, path Path) (any, error) { return listOf(path.Nodes), nil }),
	"relationships": on(func(_ *Env, path Path) (any, error) { return listOf(path.Edges), nil }),

	"cosine":                      onVectors(kv.Cosine, finite),
	"dot":                         onVectors(kv.Dot, finite),
	"euclidean":                   onVectors(kv.Euclidean, finite),
	"vector.similarity.cosine":    onVectors(kv.Cosine, func(x float64) (any, error) { return finite((1 + x) / 2) }),
	"vector.similarity.euclidean": onVectors(kv.Euclidean, func(x float64) (any, error) { return finite(1 / (1 + x*x)) }),
}

func functionNames() string {
	return fmt.Sprint(slices.Sorted(maps.Keys(functions)), " and the aggregates ", slices.Sorted(maps.Keys(accumulators)))
}

// on makes a function of one value of the type T.
func on[T any](call func(*Env, T) (any, error)) function {
	return function{least: 1, most: 1, call: func(e *Env, arguments []any) (any, error) {
		if argument, ok := arguments[0].(T); ok {
			return call(e, argument)
		}
		return nil, errKind
	}}
}

func unary(call func(any) (any, error)) function {
	return on(func(_ *Env, value any) (any, error) { return call(value) })
}

func onText(change func(string) string) function {
	return on(func(_ *Env, text string) (any, error) { return change(text), nil })
}

func onNumber(call func(float64) (any, error)) function {
	return unary(func(value any) (any, error) {
		if x, ok := asFloat(value); ok {
			return call(x)
		}
		return nil, errKind
	})
}

func mathematical(f func(float64) float64) function {
	return onNumber(func(x float64) (any, error) { return finite(f(x)) })
}

func onVectors(metric kv.Metric, scale func(float64) (any, error)) function {
	return function{least: 2, most: 2, call: func(_ *Env, arguments []any) (any, error) {
		a, isVector := AsVector(arguments[0])
		b, isOtherVector := AsVector(arguments[1])
		if !isVector || !isOtherVector {
			return nil, errKind
		} else if len(a) != len(b) {
			return nil, Errorf("the vectors have %d and %d dimensions", len(a), len(b))
		}
		return scale(float64(index.Score(metric, a, b)))
	}}
}

// AsVector returns a dense vector, or a list of numbers as one.
func AsVector(value any) ([]float32, bool) {
	if vector, ok := value.([]float32); ok {
		return vector, true
	}
	list, _ := value.([]any)
	vector := make([]float32, len(list))
	for i, item := range list {
		x, ok := asFloat(item)
		if vector[i] = float32(x); !ok || math.Abs(x) > math.MaxFloat32 {
			return nil, false
		}
	}
	return vector, len(vector) > 0
}

func length(value any) (any, error) {
	if text, ok := value.(string); ok {
		return int64(utf8.RuneCountInString(text)), nil
	} else if list, ok := AsList(value); ok {
		return int64(len(list)), nil
	}
	return nil, errKind
}

func reverse(value any) (any, error) {
	if text, ok := value.(string); ok {
		runes := []rune(text)
		slices.Reverse(runes)
		return string(runes), nil
	} else if list, ok := AsList(value); ok {
		list = slices.Clone(list)
		slices.Reverse(list)
		return list, nil
	}
	return nil, errKind
}

func absolute(value any) (any, error) {
	if number, ok := asFloat(value); !ok {
		return nil, errKind
	} else if number < 0 {
		return arithmetic("*", int64(-1), value)
	}
	return value, nil
}

// round takes a tie upward, or away from zero if it is given decimal places, as Neo4j does.
func round(_ *Env, arguments []any) (any, error) {
	x, isNumber := asFloat(arguments[0])
	places, isWhole := append(slices.Clip(arguments), int64(0))[1].(int64)
	switch {
	case !isNumber || !isWhole:
		return nil, errKind
	case places == 0 && x-math.Floor(x) == 0.5:
		return math.Ceil(x), nil
	}
	scale := math.Pow(10, float64(places))
	if math.Abs(x*scale) > 1<<53 {
		return x, nil
	}
	return finite(math.Round(x*scale) / scale)
}

func toString(value any) (any, error) {
	if text, ok := toText(value); ok {
		return text, nil
	}
	return nil, errKind
}

// toFloat gives null for a text that is no number.
func toFloat(value any) (any, error) {
	if text, ok := value.(string); ok {
		if x, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && x-x == 0 {
			return x, nil
		}
		return nil, nil
	} else if x, ok := asFloat(value); ok {
		return x, nil
	}
	return nil, errKind
}

func toInteger(value any) (any, error) {
	switch value := value.(type) {
	case int64:
		return value, nil
	case bool:
		return int64(Order(value, false)), nil
	case string:
		if whole, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err == nil {
			return whole, nil
		}
	}
	number, err := toFloat(value)
	if x, ok := number.(float64); !ok {
		return nil, err
	} else if x >= -(1<<63) && x < 1<<63 {
		return int64(x), nil
	}
	return nil, errTooLarge()
}

func elementID(e *Env, arguments []any) (any, error) {
	switch element := arguments[0].(type) {
	case Node:
		return e.graph.Property(element, IDProperty)
	case Edge:
		return element.ID().String(), nil
	}
	return nil, errKind
}

func (e *Env) properties(of any) (map[string]any, error) {
	switch value := of.(type) {
	case Node, Edge:
		return e.graph.Properties(of)
	case map[string]any:
		return value, nil
	}
	return nil, errKind
}
