package cypher

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Describe names a value and its kind, for messages.
func Describe(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("the text %.40q", value)
	case int64, float64:
		return fmt.Sprint("the number ", value)
	case bool:
		return fmt.Sprint(value)
	case time.Time:
		return "a time"
	case []any:
		return "a list"
	}
	return "a vector"
}

// Equals is Cypher's "=": true, false, or nil if that depends on a null. Values of different kinds are not equal.
func Equals(a, b any) any {
	if a == nil || b == nil {
		return nil
	}
	x, isList := a.([]any)
	if y, isOtherList := b.([]any); isList && isOtherList && len(x) == len(y) {
		var all any = true
		for i := range x {
			if equal, known := Equals(x[i], y[i]).(bool); !known {
				all = nil
			} else if !equal {
				return false
			}
		}
		return all
	}
	if sign, ordered := compare(a, b); ordered {
		return sign == 0
	}
	return reflect.DeepEqual(a, b)
}

func order(op Op, a, b any) any {
	sign, ordered := compare(a, b)
	switch {
	case !ordered:
		return nil
	case sign == 0:
		return op == LessOrEqual || op == GreaterOrEqual
	}
	return sign < 0 == (op == Less || op == LessOrEqual)
}

// compare orders two values of one kind.
func compare(a, b any) (sign int, ordered bool) {
	switch a := a.(type) {
	case int64:
		if b, ok := b.(float64); ok {
			return compareMixed(a, b), true
		}
		return compareAs(a, b, cmp.Compare)
	case float64:
		if b, ok := b.(int64); ok {
			return -compareMixed(b, a), true
		}
		return compareAs(a, b, cmp.Compare)
	case string:
		return compareAs(a, b, strings.Compare)
	case time.Time:
		return compareAs(a, b, time.Time.Compare)
	case bool:
		number := map[bool]int{true: 1}
		return compareAs(a, b, func(a, b bool) int { return number[a] - number[b] })
	case []any:
		b, isList := b.([]any)
		for i := range min(len(a), len(b)) {
			if sign, ordered := compare(a[i], b[i]); sign != 0 || !ordered {
				return sign, ordered
			}
		}
		return cmp.Compare(len(a), len(b)), isList
	}
	return 0, false
}

func compareAs[T any](a T, b any, compare func(a, b T) int) (int, bool) {
	if b, ok := b.(T); ok {
		return compare(a, b), true
	}
	return 0, false
}

// compareMixed is exact even for integers that no float can hold.
func compareMixed(whole int64, number float64) int {
	if float64(whole) != number {
		return cmp.Compare(float64(whole), number)
	}
	return new(big.Float).SetInt64(whole).Cmp(big.NewFloat(number))
}

func asFloat(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	number, ok := value.(float64)
	return number, ok
}

var errNotFinite = errors.New("the result of a calculation is too large or undefined")

func arithmetic(op Op, a, b any) (any, error) {
	if text, isText := a.(string); isText && op == "+" {
		if more, isText := b.(string); isText {
			return text + more, nil
		}
	}
	i, isWhole := a.(int64)
	if j, isOtherWhole := b.(int64); isWhole && isOtherWhole && op != "^" {
		return wholeArithmetic(op, i, j)
	}
	x, isNumber := asFloat(a)
	y, isOtherNumber := asFloat(b)
	if !isNumber || !isOtherNumber {
		return nil, fmt.Errorf("%s cannot take %s and %s", op, Describe(a), Describe(b))
	}
	switch op {
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	case "/":
		x /= y
	case "%":
		x = math.Mod(x, y)
	default:
		x = math.Pow(x, y)
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil, errNotFinite
	}
	return x, nil
}

func wholeArithmetic(op Op, i, j int64) (any, error) {
	x, y := big.NewInt(i), big.NewInt(j)
	switch {
	case op == "+":
		x.Add(x, y)
	case op == "-":
		x.Sub(x, y)
	case op == "*":
		x.Mul(x, y)
	case j == 0:
		return nil, errors.New("division by zero")
	case op == "/":
		x.Quo(x, y)
	default:
		x.Rem(x, y)
	}
	if !x.IsInt64() {
		return nil, errNotFinite
	}
	return x.Int64(), nil
}

const coalesce Op = "coalesce"

// functions take one value that is not null, and return nil if it is of the wrong kind.
var functions = map[Op]func(any) (any, error){
	coalesce:   func(value any) (any, error) { return value, nil },
	"tolower":  onText(strings.ToLower),
	"toupper":  onText(strings.ToUpper),
	"trim":     onText(strings.TrimSpace),
	"date":     parseTime,
	"datetime": parseTime,
	"abs": func(value any) (any, error) {
		if number, ok := asFloat(value); !ok {
			return nil, nil
		} else if number < 0 {
			return arithmetic("*", int64(-1), value)
		}
		return value, nil
	},
	"size": func(value any) (any, error) {
		if text, ok := value.(string); ok {
			return int64(utf8.RuneCountInString(text)), nil
		} else if list := reflect.ValueOf(value); list.Kind() == reflect.Slice {
			return int64(list.Len()), nil
		}
		return nil, nil
	},
}

func functionNames() string { return fmt.Sprint(slices.Sorted(maps.Keys(functions))) }

func onText(change func(string) string) func(any) (any, error) {
	return func(value any) (any, error) {
		if text, ok := value.(string); ok {
			return change(text), nil
		}
		return nil, nil
	}
}

// parseTime reads ISO 8601. Without a zone it is UTC.
func parseTime(value any) (any, error) {
	text, ok := value.(string)
	if !ok {
		return nil, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a time such as 2024-03-01 or 2024-03-01T12:30:00Z", text)
}
