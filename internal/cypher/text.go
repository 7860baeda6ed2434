package cypher

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

func (e *Env) testText(op Op, left, right any) any {
	text, isText := left.(string)
	if pattern, isPattern := right.(*regexp.Regexp); isText && isPattern {
		const short = 256
		if len(text) <= short {
			return pattern.MatchString(text)
		}
		return pattern.MatchReader(stoppableReader{e.ctx, strings.NewReader(text)})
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

// A stoppableReader ends when its context does, since a match takes the text's length times the pattern's.
type stoppableReader struct {
	ctx  context.Context
	text io.RuneReader
}

func (r stoppableReader) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}

// MaxPatternBytes is the longest regular expression.
const MaxPatternBytes = 1024

// compileWhole compiles a regular expression that must match all of a text.
func (e *Env) compileWhole(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > MaxPatternBytes {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d", len(pattern), MaxPatternBytes)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	const instructionBytes = 1024 // generous, since it stands for the time too
	if err := e.Spend(int64(len(program.Inst)+len(pattern)) * instructionBytes); err != nil {
		return nil, err
	}
	return regexp.Compile(`\A(?:` + pattern + `)\z`)
}

func toText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool, int64:
		return fmt.Sprint(value), true
	case float64:
		text := strconv.FormatFloat(value, 'f', -1, 64)
		if len(text) > 24 {
			return strconv.FormatFloat(value, 'e', -1, 64), true
		} else if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text, true
	case time.Time:
		return value.Format(time.RFC3339Nano), true
	}
	return "", false
}

func texts(arguments []any) (all []string, err error) {
	for _, argument := range arguments {
		text, ok := argument.(string)
		if !ok {
			return nil, errKind
		}
		all = append(all, text)
	}
	return all, nil
}

func replace(e *Env, arguments []any) (any, error) {
	t, err := texts(arguments)
	if err == nil {
		err = e.Spend(int64(strings.Count(t[0], t[1])) * int64(len(t[2])))
	}
	if err != nil {
		return nil, err
	}
	return strings.ReplaceAll(t[0], t[1], t[2]), nil
}

func split(e *Env, arguments []any) (any, error) {
	t, err := texts(arguments)
	if err == nil {
		err = e.Spend(int64(strings.Count(t[0], t[1])) * 2 * valueBytes)
	}
	if err != nil {
		return nil, err
	}
	return listOf(strings.Split(t[0], t[1])), nil
}

// cutText makes a function of a text and counts of characters. bounds says what to keep of a text of some length.
func cutText(most int, bounds func(length int64, counts []int64) (start, end int64)) function {
	return function{least: 2, most: most, call: func(_ *Env, arguments []any) (any, error) {
		text, ok := arguments[0].(string)
		length := int64(utf8.RuneCountInString(text))
		var counts []int64
		for _, argument := range arguments[1:] {
			count, isWhole := argument.(int64)
			ok, counts = ok && isWhole && count >= 0, append(counts, min(count, length))
		}
		if !ok {
			return nil, errKind
		}
		start, end := bounds(length, append(counts, length))
		return string([]rune(text)[start:min(end, length)]), nil
	}}
}

// parseTime reads ISO 8601. Without a zone it is UTC.
func parseTime(value any) (any, error) {
	if moment, ok := value.(time.Time); ok {
		return moment, nil
	}
	text, ok := value.(string)
	if !ok {
		return nil, errKind
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), nil
		}
	}
	return nil, Errorf("%.40q is not a time such as 2024-03-01 or 2024-03-01T12:30:00Z", text)
}

func startOfDay(value any) (any, error) {
	moment, err := parseTime(value)
	if err != nil {
		return nil, err
	}
	return moment.(time.Time).Truncate(24 * time.Hour), nil
}

var timeParts = map[string]func(time.Time) int64{
	"year":         func(t time.Time) int64 { return int64(t.Year()) },
	"month":        func(t time.Time) int64 { return int64(t.Month()) },
	"day":          func(t time.Time) int64 { return int64(t.Day()) },
	"hour":         func(t time.Time) int64 { return int64(t.Hour()) },
	"minute":       func(t time.Time) int64 { return int64(t.Minute()) },
	"second":       func(t time.Time) int64 { return int64(t.Second()) },
	"epochSeconds": time.Time.Unix,
	"epochMillis":  time.Time.UnixMilli,
}
