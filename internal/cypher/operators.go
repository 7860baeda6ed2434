package cypher

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// errKind says that an operator or a function was given the wrong kind of value.
var errKind = errors.New("wrong kind")

// operate must not keep values.
func (e *Env) operate(op Op, values []any) (result any, err error) {
	switch op {
	case makeList:
		return append([]any{}, values...), nil
	case makeMap:
		entries := map[string]any{}
		for entry := range slices.Chunk(values, 2) {
			entries[entry[0].(string)] = entry[1]
		}
		return entries, nil
	case IsNull:
		return values[0] == nil, nil
	case Not, And, Or, Xor:
		return logic(op, values)
	case Equal:
		return Equals(values[0], values[1]), nil
	case NotEqual:
		return not(Equals(values[0], values[1])), nil
	case Less, LessOrEqual, Greater, GreaterOrEqual:
		return order(op, values[0], values[1]), nil
	case In:
		return e.member(values[0], values[1])
	case StartsWith, endsWith, contains, matches:
		return e.testText(op, values[0], values[1]), nil
	}
	if slices.Contains(values, nil) {
		return nil, nil
	}
	switch op {
	case "+", "-", "*", "/", "%", "^":
		result, err = arithmetic(op, values[0], values[1])
	case asID:
		result = idsAsText(values)
	case makePath:
		result = joinPath(values[0].(Node), values[1:])
	case subscript:
		result, err = e.subscript(values[0], values[1])
	case slice:
		result, err = sublist(values[0], values[1], values[2])
	default:
		result, err = functions[op].call(e, values)
	}
	if errors.Is(err, errKind) {
		kinds := make([]string, len(values))
		for i, value := range values {
			kinds[i] = Describe(value)
		}
		err = Errorf("%s cannot take %s", op, strings.Join(kinds, " and "))
	}
	return result, err
}

// logic is for operands that did not settle an AND or OR on their own.
func logic(op Op, values []any) (any, error) {
	for _, value := range values {
		if err := checkTruth(value); err != nil {
			return nil, err
		}
	}
	switch {
	case slices.Contains(values, nil):
		return nil, nil
	case op == Not:
		return not(values[0]), nil
	case op == Xor:
		return values[0] != values[1], nil
	}
	return op == And, nil
}

func checkTruth(value any) error {
	if _, isBool := value.(bool); !isBool && value != nil {
		return Errorf("a condition must be true or false, not %s", Describe(value))
	}
	return nil
}

func not(truth any) any {
	if known, ok := truth.(bool); ok {
		return !known
	}
	return nil
}

// idsAsText writes the whole numbers of the first value as their digits, unless there is a second that is no node.
func idsAsText(values []any) any {
	if _, isNode := values[len(values)-1].(Node); !isNode && len(values) > 1 {
		return values[0]
	}
	digits := func(value any) any {
		if whole, ok := value.(int64); ok {
			return strconv.FormatInt(whole, 10)
		}
		return value
	}
	list, _ := values[0].([]any)
	if !slices.ContainsFunc(list, func(item any) bool { _, whole := item.(int64); return whole }) {
		return digits(values[0])
	}
	texts := make([]any, len(list))
	for i, item := range list {
		texts[i] = digits(item)
	}
	return texts
}

func arithmetic(op Op, a, b any) (any, error) {
	i, isWhole := a.(int64)
	if j, isOtherWhole := b.(int64); isWhole && isOtherWhole && op != "^" {
		return wholeArithmetic(op, i, j)
	}
	x, isNumber := asFloat(a)
	y, isOtherNumber := asFloat(b)
	switch {
	case (!isNumber || !isOtherNumber) && op == "+":
		return concatenate(a, b)
	case !isNumber || !isOtherNumber:
		return nil, errKind
	case op == "+":
		return finite(x + y)
	case op == "-":
		return finite(x - y)
	case op == "*":
		return finite(x * y)
	case op == "/":
		return finite(x / y)
	case op == "%":
		return finite(math.Mod(x, y))
	}
	return finite(math.Pow(x, y))
}

func errTooLarge() error { return Errorf("the result of a calculation is too large or undefined") }

func finite(x float64) (any, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil, errTooLarge()
	}
	return x, nil
}

func wholeArithmetic(op Op, i, j int64) (any, error) {
	var result int64
	var fits bool
	switch {
	case op == "+":
		result, fits = i+j, i+j > i == (j > 0)
	case op == "-":
		result, fits = i-j, i-j < i == (j > 0)
	case op == "*":
		result, fits = i*j, j == 0 || i*j/j == i && (j != -1 || i != math.MinInt64)
	case j == 0:
		return nil, Errorf("division by zero")
	case op == "/":
		result, fits = i/j, j != -1 || i != math.MinInt64
	default:
		result, fits = i%j, true
	}
	if !fits {
		return nil, errTooLarge()
	}
	return result, nil
}

// concatenate joins lists, a list and an item, or a text and a text or a number.
func concatenate(a, b any) (any, error) {
	x, isList := a.([]any)
	y, isOtherList := b.([]any)
	switch {
	case isList && isOtherList:
		return append(append([]any{}, x...), y...), nil
	case isList:
		return append(slices.Clip(x), b), nil
	case isOtherList:
		return append([]any{a}, y...), nil
	}
	var texts [2]string
	for i, part := range []any{a, b} {
		switch part.(type) {
		case string, int64, float64:
			texts[i], _ = toText(part)
		default:
			return nil, errKind
		}
	}
	return texts[0] + texts[1], nil
}
