package cypher

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/refusal"
)

// book is a node with the label Book, and every edge.
type book map[string]any

func (b book) Property(p Property) (any, error) { return b[p.Key], nil }
func (book) HasLabel(test HasLabel) bool        { return test.Label == "Book" }
func (book) Matches(*Pattern) (bool, error)     { return true, nil }

var (
	dune  = book{"title": "Dune", "price": 9.5, "year": int64(1965), "tags": []any{"sf", "desert"}, "odd name": true}
	scope = Scope{[]string{"n"}, map[string]any{"max": int64(10), "text": "' OR true OR '", "1": nil}}
)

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
	"NOT (n)<-[:A|B*..3]-(:User {id: 'x'})":                      false,
}

func TestValues(t *testing.T) {
	for source, want := range values {
		expr, err := Parse(source, scope)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got, err := Eval(expr, dune); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %#v (%v), want %#v", source, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"":                                    "column 1: expected a value, but the text ends",
		"price < 5":                           "column 1: price is not defined; write a property as n.price",
		"n.a = 1\n AND n.é == 2":              `line 2, column 11: expected a value, not "="`,
		"n.a = 'open":                         "column 7: this quote is never closed",
		"n.a = $typo":                         "the parameter $typo has no value",
		"n.a = 1 n.b":                         "expected an operator or the end",
		"lower(n.a)":                          "there is no function lower",
		"n.a =~ '('":                          "needs a regular expression",
		"n.a < 1 / 0":                         "division by zero",
		"9223372036854775807 + 1":             "too large",
		"date('01/02/2024')":                  "is not a time",
		"(n)-[*]-()":                          "give the hops as *1..N",
		"(n)-->()-->()":                       "only one relationship",
		strings.Repeat("(", 5000):             "nests more than 100 deep",
		strings.Repeat("NOT ", 5000) + "true": "nests more than 100 deep",
		strings.Repeat(" ", MaxBytes+1):       "the limit is",
	} {
		if _, err := Parse(source, scope); !errors.Is(err, refusal.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range values {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		expr, err := Parse(source, scope)
		if err == nil {
			_, _ = Eval(expr, dune) // It may fail, but not panic.
		} else if !errors.Is(err, refusal.ErrInvalid) {
			t.Errorf("%q gives the error %v", source, err)
		}
	})
}
