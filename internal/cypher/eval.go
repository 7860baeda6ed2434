package cypher

import (
	"fmt"
	"regexp"
	"strings"
)

// An Env knows the nodes that variables stand for.
type Env interface {
	// Property returns nil if the node lacks it.
	Property(Property) (any, error)
	HasLabel(HasLabel) bool
	Matches(*Pattern) (bool, error)
}

// Eval returns the value of an expression. As in Cypher, nil is unknown, and what depends on it is unknown too.
func Eval(expr Expr, env Env) (any, error) {
	switch expr := expr.(type) {
	case Literal:
		return expr.Value, nil
	case Property:
		return env.Property(expr)
	case HasLabel:
		return env.HasLabel(expr), nil
	case *Pattern:
		return env.Matches(expr)
	}
	operation := expr.(Operation)
	var room [2]any
	values := room[:0]
	for _, operand := range operation.Operands {
		value, err := Eval(operand, env)
		if err != nil {
			return nil, err
		}
		// These two need not look further, which lets one side guard the other.
		if truth, known := value.(bool); known && (operation.Op == And && !truth || operation.Op == Or && truth) {
			return value, nil
		}
		values = append(values, value)
	}
	return operate(operation.Op, values)
}

func operate(op Op, values []any) (any, error) {
	switch op {
	case makeList:
		return append([]any{}, values...), nil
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
		return member(values[0], values[1])
	case StartsWith, endsWith, contains, matches:
		return testText(op, values[0], values[1]), nil
	case coalesce:
		for _, value := range values {
			if value != nil {
				return value, nil
			}
		}
	}
	for _, value := range values {
		if value == nil {
			return nil, nil
		}
	}
	if function := functions[op]; function != nil {
		result, err := function(values[0])
		if result == nil && err == nil {
			err = fmt.Errorf("%s cannot take %s", op, Describe(values[0]))
		}
		return result, err
	}
	return arithmetic(op, values[0], values[1])
}

// logic is for operands that did not settle an AND or OR on their own.
func logic(op Op, values []any) (any, error) {
	unknown := false
	for _, value := range values {
		if _, err := Truth(value); err != nil {
			return nil, err
		}
		unknown = unknown || value == nil
	}
	switch {
	case unknown:
		return nil, nil
	case op == Not:
		return not(values[0]), nil
	case op == Xor:
		return values[0] != values[1], nil
	}
	return op == And, nil
}

// Truth returns a value that is used as a condition, which must be a bool or nil.
func Truth(value any) (any, error) {
	if _, isBool := value.(bool); !isBool && value != nil {
		return nil, fmt.Errorf("a condition must be true or false, not %s", Describe(value))
	}
	return value, nil
}

func not(truth any) any {
	if known, ok := truth.(bool); ok {
		return !known
	}
	return nil
}

func member(value, list any) (any, error) {
	items, isList := list.([]any)
	if list == nil {
		return nil, nil
	} else if !isList {
		return nil, fmt.Errorf("IN needs a list, not %s", Describe(list))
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

func testText(op Op, left, right any) any {
	text, isText := left.(string)
	if pattern, isPattern := right.(*regexp.Regexp); isText && isPattern {
		return pattern.MatchString(text)
	}
	part, isPart := right.(string)
	switch {
	case !isText || !isPart:
		return nil
	case op == StartsWith:
		return strings.HasPrefix(text, part)
	case op == endsWith:
		return strings.HasSuffix(text, part)
	}
	return strings.Contains(text, part)
}

// compileWhole compiles a regular expression that must match all of a text.
func compileWhole(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`\A(?:` + pattern + `)\z`)
}
