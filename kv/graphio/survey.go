package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A guess is the types that a column's cells have not yet ruled out.
type guess struct {
	notInt, notFloat, notBool, notTime bool

	values        int
	hasLongInt    bool // which a float would round
	numbers       int  // cells that are numbers
	firstText     string
	firstTextLine int
}

func (g *guess) add(c *column, cell string, line int) {
	if isMissing(cell) {
		return
	}
	g.values++
	g.notBool = g.notBool || !slices.Contains([]string{"true", "false", "True", "False", "TRUE", "FALSE"}, cell)
	if looksLikeCode(cell) {
		g.notInt, g.notFloat = true, true
	}
	if _, is := wholeNumber(cell); is {
		g.notTime, g.hasLongInt = true, g.hasLongInt || len(cell) > 15
		g.numbers++
		return
	}
	if g.notInt = true; g.notFloat && isNumber(cell) {
		g.numbers++
	} else if !g.notFloat {
		if _, err := c.numbers.read(cell); fits(err) {
			g.numbers++
		} else {
			g.notFloat, g.firstText, g.firstTextLine = true, strings.Clone(cell), line
		}
	}
	if !g.notTime {
		_, err := c.times.readDate(cell)
		g.notTime = !fits(err)
	}
}

// wholeNumber spares text the cost of an error.
func wholeNumber(cell string) (int64, bool) {
	if cell == "" || !allDigits(cell[1:]) && len(cell) > 1 {
		return 0, false
	}
	whole, err := strconv.ParseInt(cell, 10, 64)
	return whole, err == nil
}

func fits(err error) bool { return err == nil || errors.Is(err, errAmbiguous) }

func (g *guess) isText() bool { return g.notInt && g.notFloat && g.notBool && g.notTime }

func (g *guess) best() valueType {
	switch {
	case g.values == 0:
	case !g.notInt:
		return intType
	case !g.notFloat && !g.hasLongInt:
		return floatType
	case !g.notBool:
		return boolType
	case !g.notTime:
		return timeType
	}
	return stringType
}

// survey settles the types of the properties from all their cells, and how numbers and dates are written.
func (t *table) survey() error {
	if t.kind == Vectors || t.onlyText {
		return nil
	}
	var open, known []int
	for i := range t.columns {
		c := &t.columns[i]
		c.numbers.prefersPoint = false
		switch {
		case c.role == propertyRole && c.typ == "" && namesCodes(c.name):
			c.typ = stringType
		case c.role == propertyRole && c.typ == "":
			open = append(open, i)
		case c.role == weightRole || c.role == timeRole || c.typ == floatType || c.typ == timeType:
			known = append(known, i)
		}
	}
	guesses, ambiguous, rows := make([]guess, len(t.columns)), make([]bool, len(t.columns)), 0
	var err error
	if len(open)+len(known) > 0 {
		undecided := slices.Clone(open)
		err = t.each(func(r *row) error {
			for _, at := range undecided {
				guesses[at].add(&t.columns[at], r.cells[at], r.line)
			}
			if rows++; rows%sampleLines == 0 {
				undecided = slices.DeleteFunc(undecided, func(at int) bool { return guesses[at].isText() })
			}
			if settled := t.tryKnown(known, r.cells, ambiguous); settled && len(undecided) == 0 && rows >= sampleLines {
				return errEnough
			}
			return nil
		})
	}
	for i := range t.columns {
		t.columns[i].numbers.prefersPoint = t.delimiter != ';'
	}
	for _, at := range open {
		c, g := &t.columns[at], guesses[at]
		if c.typ = g.best(); c.typ == stringType && 2*g.numbers > g.values && g.firstText != "" {
			t.note("%s is text, since line %d has %.40q", c.heading, g.firstTextLine, g.firstText)
		}
	}
	if err != nil {
		return err
	}
	return t.checkUnixTimes()
}

// tryKnown lets the cells of a row narrow how the known columns are written, and reports whether none of those has
// an ambiguous cell left.
func (t *table) tryKnown(known []int, cells []string, ambiguous []bool) (settled bool) {
	settled = true
	for _, at := range known {
		c := &t.columns[at]
		var err error
		if c.role == weightRole || c.role == propertyRole && c.typ == floatType {
			_, err = c.numbers.read(cells[at])
		} else if !isNumber(cells[at]) && !isMissing(cells[at]) {
			_, err = c.times.readDate(cells[at])
		}
		ambiguous[at] = (ambiguous[at] || errors.Is(err, errAmbiguous)) && c.numbers.mark == either && c.times.order == either
		settled = settled && !ambiguous[at]
	}
	return settled
}

// checkUnixTimes refuses to take for seconds since 1970 what looks like another way to write dates.
func (t *table) checkUnixTimes() error {
	at := t.at[timeRole]
	if at < 0 || t.TimeUnit != "" || t.Dates == "ymd" {
		return nil
	}
	other, example := "", ""
	if !allCells(t.rows, at, func(cell string) bool {
		if other == "" {
			other, example = otherThanUnix(cell), cell
		}
		return other != "" && other == otherThanUnix(cell)
	}) {
		return nil
	}
	return atLine(t.rows[0].line, fmt.Errorf("column %.80q: %s %w: give %s, or --time-unit s if they are seconds or steps",
		t.columns[at].heading, example, errAmbiguous, other))
}
