package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A choice is the readings that a column's cells have not yet ruled out: decimal point or comma, day or month first.
type choice uint8

const (
	either choice = iota
	first
	second
)

// errAmbiguous is for a cell that the rest of its column may still settle.
var errAmbiguous = errors.New("is ambiguous")

// settle narrows the choice by which readings a cell allows, and returns the one to take, or either if none fits.
func (c *choice) settle(firstFits, secondFits bool) (_ choice, ambiguous bool) {
	firstFits, secondFits = firstFits && *c != second, secondFits && *c != first
	switch {
	case firstFits && secondFits:
		return either, true
	case firstFits:
		*c = first
	case secondFits:
		*c = second
	default:
		return either, false
	}
	return *c, false
}

// A numberReader reads the numbers of one column.
type numberReader struct {
	mark         choice // point or comma
	prefersPoint bool   // 1.234 is not a thousand unless the column shows it
	currency     rune   // the one sign that its amounts may have
}

func (r *numberReader) read(text string) (float64, error) {
	hasComma := strings.IndexByte(text, ',') >= 0
	if !hasComma && (r.mark == first || strings.IndexByte(text, '.') < 0) {
		if number, is := plainNumber(text); is {
			return number, nil
		}
	}
	if amount, is := r.withoutCurrency(text); is {
		return r.read(amount)
	}
	withPoint, pointFits := pointStyle.read(text)
	withComma, commaFits := commaStyle.read(text)
	if pointFits && commaFits && withPoint == withComma {
		return withPoint, nil
	}
	switch mark, ambiguous := r.mark.settle(pointFits, commaFits && (hasComma || !r.prefersPoint || r.mark == second)); {
	case ambiguous:
		return 0, fmt.Errorf("%q %w: give --decimal point if it is %v, or --decimal comma if it is %v",
			text, errAmbiguous, withPoint, withComma)
	case mark == first:
		return withPoint, nil
	case mark == second:
		return withComma, nil
	case pointFits || commaFits:
		return 0, fmt.Errorf("%q does not have the decimal mark of the rest of the column", text)
	}
	return 0, fmt.Errorf("%.40q is not a number", text)
}

var withCurrency = regexp.MustCompile(`^(?:(-?)(\p{Sc})[ \x{A0}]?([-\d.,' \x{A0}\x{202F}]+)|([-\d.,' \x{A0}\x{202F}]+?)[ \x{A0}]?(\p{Sc}))$`)

// withoutCurrency takes the sign off an amount such as -$12.50 or 12,50 €.
func (r *numberReader) withoutCurrency(text string) (amount string, is bool) {
	if !strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Sc, c) }) {
		return "", false
	}
	parts := withCurrency.FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}
	sign, _ := utf8.DecodeRuneInString(parts[2] + parts[5])
	r.currency = cmp.Or(r.currency, sign)
	return parts[1] + parts[3] + parts[4], sign == r.currency
}

// plainNumber is strconv.ParseFloat without words such as Inf, hexadecimals and underscores.
func plainNumber(text string) (float64, bool) {
	for i := range len(text) {
		if c := text[i]; !isDigit(c) && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

func isNumber(text string) bool {
	_, is := plainNumber(strings.Replace(text, ",", ".", 1))
	return is
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// A numberStyle is a decimal mark, and the marks between thousands that go with it.
type numberStyle struct {
	otherMark string
	grouped   *regexp.Regexp
	plain     *strings.Replacer
}

var pointStyle, commaStyle = newNumberStyle(".", ","), newNumberStyle(",", ".")

func newNumberStyle(mark, otherMark string) numberStyle {
	return numberStyle{
		otherMark: otherMark + "'\u00A0\u202F",
		grouped:   regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([` + otherMark + `'\x{A0}\x{202F}]\d{3})+([` + mark + `]\d+)?$`),
		plain:     strings.NewReplacer(mark, ".", otherMark, "", "'", "", "\u00A0", "", "\u202F", ""),
	}
}

func (s numberStyle) read(text string) (float64, bool) {
	if strings.ContainsAny(text, s.otherMark) && !s.grouped.MatchString(text) {
		return 0, false
	}
	return plainNumber(s.plain.Replace(text))
}

// looksLikeCode reports whether reading text as a number would lose something, as with 007, +4930 or a long serial.
func looksLikeCode(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	if len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		return true
	}
	if len(digits) < 7 || !allDigits(strings.TrimPrefix(digits, "+")) {
		return false
	}
	_, err := strconv.ParseInt(text, 10, 64)
	return err != nil || text[0] == '+'
}

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}
