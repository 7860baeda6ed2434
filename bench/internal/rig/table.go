package rig

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// PrintHeader starts a Markdown table under a heading.
func PrintHeader(heading string, columns ...string) {
	fmt.Printf("\n## %s\n\n", heading)
	PrintRow(columns...)
	PrintRow(slices.Repeat([]string{"---"}, len(columns))...)
}

// PrintRow adds a row to the table.
func PrintRow(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

// Figure writes x to three digits, or whole if it has more, and without an exponent.
func Figure(x float64) string {
	if !(x > 0) || math.IsInf(x, 0) {
		return "not measured"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}
