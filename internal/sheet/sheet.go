// Package sheet keeps text in CSV files from running as a spreadsheet formula.
package sheet

import (
	"strconv"
	"strings"
)

// Escape puts an apostrophe before text that a spreadsheet would run. Numbers are left as they are.
func Escape(text string) string {
	if needsEscape(text) {
		return "'" + text
	}
	return text
}

// Unescape undoes [Escape].
func Unescape(cell string) string {
	if text, escaped := strings.CutPrefix(cell, "'"); escaped && needsEscape(text) {
		return text
	}
	return cell
}

var startsFormula = [256]bool{'=': true, '+': true, '-': true, '@': true, '\t': true, '\r': true}

// needsEscape looks past apostrophes, so that text which only looks escaped survives a round trip.
func needsEscape(text string) bool {
	text = strings.TrimLeft(text, "'")
	if text == "" || !startsFormula[text[0]] {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil || strings.Trim(text, "+-.0123456789eE") != ""
}
