package cypher

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/refusal"
)

// book is a node with the label Book, and every edge.
type book map[string]any

func (b book) Property(_ any, key string) (any, error) { return b[key], nil }
func (b book) Properties(any) (map[string]any, error)  { return b, nil }
func (book) Labels(Node) ([]string, error)             { return []string{"Book"}, nil }
func (book) HasLabel(_ Node, label string) bool        { return label == "Book" }
func (book) Type(Edge) string                          { return "BY" }
func (book) Count(*Subquery) (int64, error)            { return 1, nil }

var (
	dune   = book{"title": "Dune", "price": 9.5, "year": int64(1965), "tags": []any{"sf", "desert"}, "odd name": true, "id": "7"}
	params = map[string]any{
		"max": 10, "text": "' OR true OR '", "1": nil, "vector": []float32{3, 4}, "channel": make(chan int),
		"json": map[string]any{"list": []any{json.Number("1"), json.Number("2.5"), nil}},
	}
)

func evaluate(ctx context.Context, source string) (any, error) {
	expr, err := ParseCondition(source, "n", params)
	if err != nil {
		return nil, err
	}
	env := NewEnv(ctx, dune, 1<<20)
	env.Set(Variable{}, Node(0))
	return env.Eval(expr)
}

var values = map[string]any{
	"n.price < $max AND n.year = 1965.0":        true,
	"1960 <= n.year < 1965":                     false,
	"n.title = $text":                           false,
	"n.`odd name` and NOT n:Film // a comment":  true,
	"n:Film|Book":                               true,
	"n:Book:Film":                               false,
	"n.missing = 1":                             nil,
	"NOT n.missing <> 1":                        nil,
	"n.missing = 1 OR true":                     true,
	"n.missing = 1 AND false":                   false,
	"true XOR $1":                               nil,
	"true OR false AND false":                   true,
	"n.missing IS NULL AND n.title IS NOT NULL": true,
	"n.title < 5":                               nil,
	"n.title != 5":                              true,
	"'sf' IN n.tags":                            true,
	"1 IN [2, null]":                            nil,
	"null IN []":                                false,
	"[1, null] = [1, 2]":                        nil,
	"[1, null] = [2, 2]":                        false,
	"[1, 2] < [1, 3]":                           true,
	"n.title STARTS WITH 'Du' AND n.title ENDS WITH \"ne\"": true,
	"n.year CONTAINS '9'":                                        nil,
	"n.title =~ '(?i)d.n'":                                       false,
	"n.title =~ '(?i)d.n.|x'":                                    true,
	`'it\'s \u00e9' = "it's é"`:                                  true,
	"9007199254740993 > 9007199254740992.0":                      true,
	"-9223372036854775808 < -.5e1":                               true,
	"2 + 3 * -n.year % 10 - 7 / 2":                               int64(-6),
	"(n.year) - 2^3":                                             1957.0,
	"toLower(n.title) + '!'":                                     "dune!",
	"size(n.tags) + size('Zoë') + abs(-1)":                       int64(6),
	"coalesce(n.missing, n.price)":                               9.5,
	"date('2024-03-01') < datetime('2024-03-01T00:30:00+01:00')": false,
	"n.id = 7 AND n.id IN [6, 3 + 4] AND {id: 7}.id = 7":         true,
	"[x IN [n, {id: 7}] | x.id = 7]":                             []any{true, true},
	"$json.list /* a comment */":                                 []any{int64(1), 2.5, nil},
	"{a: 1, b: null} = {a: 1, b: 2}":                             nil,
	"{a: 1, b: null} = {a: 2, b: 2}":                             false,
	"({a: {b: 1}}).a['b'] - -1":                                  int64(2),
	"[n.tags[0], n.tags[-1], n.tags[2], $vector[1]]":             []any{"sf", "desert", nil, 4.0},
	"range(1, 5)[1..-1] + range(6, 0, -4) + range(1, 0) + 9":     []any{int64(2), int64(3), int64(4), int64(6), int64(2), int64(9)},
	"[head([]), last(n.tags), tail(n.tags), reverse('Zoë')]":     []any{nil, "desert", []any{"desert"}, "ëoZ"},
	"[x IN range(1, 4) WHERE x % 2 = 0 | x * x]":                 []any{int64(4), int64(16)},
	"[x IN [n] WHERE x:Film|Book | x.title]":                     []any{"Dune"},
	"reduce(s = '', t IN n.tags | s + left(t, 1)) + 1 + 2.0":     "sd12.0",
	"[all(x IN [1, null] WHERE x > 0), all(x IN [0, null] WHERE x > 0), all(x IN [] WHERE false)]":                 []any{nil, false, true},
	"[any(x IN [1, null] WHERE x > 0), none(x IN [0, null] WHERE x > 0), none(x IN [0] WHERE x > 0)]":              []any{true, nil, true},
	"[single(x IN [1, null] WHERE x > 0), single(x IN [1, 1, null] WHERE x > 0), single(x IN [0, 1] WHERE x > 0)]": []any{nil, false, true},
	"[l IN [range(1, 40)] | size([x IN range(1, 50) WHERE x * 1.0 IN l])]":                                         []any{int64(40)},
	"[l IN [range(1, 40) + [null]] | size([x IN range(1, 50) WHERE (x IN l) IS NULL])]":                            []any{int64(10)},
	"CASE WHEN n.missing THEN 1 / 0 WHEN n:Book THEN 'book' END":                                                   "book",
	"CASE n.missing WHEN null THEN 1 ELSE 2 END":                                                                   int64(2),
	"[substring('Zoë!', 2), substring('Zoë', 1, 1), right('Zoë', 9), replace('aba', 'a', '')] + split('a,b', ',')": []any{"ë!", "o", "Zoë", "b", "a", "b"},
	"[round(-2.5), round(2.5), round(2.346, 2), floor(-1), sign(-0.1), sqrt(9)]":                                   []any{-2.0, 3.0, 2.35, -1.0, int64(-1), 3.0},
	"[toInteger('-2.9'), toInteger('x'), toFloat('nan'), toString(1e30), toString(true)]":                          []any{int64(-2), nil, nil, "1e+30", "true"},
	"[date('2024-03-01T12:00').hour, datetime('2024-03-01T12:00').hour]":                                           []any{int64(0), int64(12)},
	"[dot($vector, [1, 2]), euclidean($vector, [0, 0]), cosine($vector, [-3, -4]), cosine(null, [1])]":             []any{11.0, 5.0, -1.0, nil},
	"[vector.similarity.cosine([1, 0], [0, 1]), vector.similarity.euclidean([0], [2])]":                            []any{0.5, 0.2},
	"[labels(n), keys({b: 1, a: 2}), properties(n).year, id(n)]":                                                   []any{[]any{"Book"}, []any{"a", "b"}, int64(1965), "7"},
	"NOT (n)<-[:A|B*..3]-(:User {id: 'x'})":                                                                        false,
}

func TestValues(t *testing.T) {
	for source, want := range values {
		if got, err := evaluate(t.Context(), source); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %#v (%v), want %#v", source, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"":                             "column 1: expected a value, but the text ends",
		"price < 5":                    "column 1: price is not defined; write a property as n.price",
		"n.a = 1\n AND n.é == 2":       `line 2, column 11: expected a value, not "="`,
		"n.a = 'open":                  "column 7: this quote is never closed",
		"n.a = $typo":                  "the parameter $typo has no value",
		"n.a = 1 n.b":                  "expected an operator or the end",
		"lower(n.a)":                   "there is no function lower",
		"n.a =~ '('":                   "needs a regular expression",
		"n.a < 1 / 0":                  "division by zero",
		"9223372036854775807 + 1":      "too large",
		"date('01/02/2024')":           "is not a time",
		"(n)-[*]-()":                   "give the hops as *1..N",
		"(n)-->(m)":                    "column 8: m is not defined; a pattern in an expression cannot",
		"n.id = 1.5":                   "an id is text",
		"$channel":                     "the parameter $channel: a value of type chan int",
		"1 +\n n.title * 2":            `line 2, column 10: * cannot take the text "Dune" and the number 2`,
		"n.year * 9223372036854775807": "too large",
		"-9223372036854775808 / -1":    "too large",
		"-9223372036854775808 - 1":     "too large",
		"n.title.length":               `column 8: the text "Dune" has no property "length"`,
		"CASE WHEN n.year THEN 1 END":  "a condition must be true or false",
		"cosine($vector, [1])":         "2 and 1 dimensions",
		"count(n)":                     "count cannot stand here",
		"range(-9223372036854775808, 9223372036854775807)":         "more than its 1.0 MiB of memory",
		"reduce(s = 'a', i IN range(1, 60) | s + s)":               "more than its 1.0 MiB of memory",
		"reduce(l = [], i IN range(1, 60) | [l, l])":               "more than its 1.0 MiB of memory",
		"reduce(s = 'aaaa', i IN range(1, 9) | replace(s, '', s))": "more than its 1.0 MiB of memory",
		"reduce(l = [], i IN range(1, 200) | [l])":                 "nest more than 100 deep",
		strings.Repeat("n.a =~ '.{1000}' AND ", 1000):              "more than its 256 MiB of memory",
		strings.Repeat("(", 5000):                                  "nests more than 100 deep",
		strings.Repeat("NOT ", 5000) + "true":                      "nests more than 100 deep",
		strings.Repeat(" ", MaxBytes+1):                            "the limit is",
	} {
		if _, err := evaluate(t.Context(), source); !errors.Is(err, refusal.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", source, err, want)
		}
	}
}

func FuzzCondition(f *testing.F) {
	for source := range values {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if statement, rest, _, _ := CutStatement(source); statement+rest != source || strings.Contains(OneLine(source), "\n") {
			t.Errorf("%q is cut into %q and %q, or joined as %q", source, statement, rest, OneLine(source))
		}
		if _, err := evaluate(ctx, source); err != nil && !errors.Is(err, refusal.ErrInvalid) && ctx.Err() == nil {
			t.Errorf("%q gives the error %v", source, err)
		}
	})
}
