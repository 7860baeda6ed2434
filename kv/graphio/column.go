package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/sheet"
)

// A role is what a column says about a row.
type role uint8

const (
	propertyRole role = iota
	ignoredRole
	idRole
	labelRole
	fromRole
	toRole
	typeRole
	weightRole
	timeRole
	membersRole
	roleCount
)

var roleNames = [roleCount]string{"property", "ignored", "id", "label", "source", "target", "type", "weight", "time", "members"}

// A valueType is the type of a property, as a header spells it.
type valueType string

const (
	stringType valueType = "string"
	intType    valueType = "int"
	floatType  valueType = "float"
	boolType   valueType = "bool"
	timeType   valueType = "datetime"
	vectorType valueType = "vector"
	jsonType   valueType = "json" // any value at all; see json_values.go

	listSuffix = "[]"
)

func (t valueType) isList() bool { return strings.HasSuffix(string(t), listSuffix) }

// A column is one column of a table, or one attribute of another format.
type column struct {
	heading string // as in the file
	name    string // of its property
	role    role
	typ     valueType // empty where the file's values have types of their own, or there are none
	seen    valueType // of the values that came with types
	fixed   bool      // the file or the user has said what it is, so its name gives it no role
	space   string
	literal bool // its text has no escapes for spreadsheets

	numbers numberReader
	times   timeReader
}

// isMissing knows how databases, R, pandas and spreadsheets spell no value. In a column of text these are text.
func isMissing(cell string) bool {
	switch cell {
	case "", `\N`, "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "None", "<NA>", "NaT":
		return true
	}
	return false
}

func (c *column) text(cell string) string {
	if c.literal || cell == "" || cell[0] != '\'' {
		return cell
	}
	return sheet.Unescape(cell)
}

// parse returns the value of a cell, or nil for none.
func (c *column) parse(cell string) (any, error) {
	switch {
	case cell == "" || cell == `\N`:
		return nil, nil
	case c.typ == stringType:
		return c.text(cell), nil
	case isMissing(cell):
		return nil, nil
	case c.typ == jsonType:
		return parseJSONValue(cell)
	case c.typ == vectorType:
		return parseVector(nil, vectorEntries(cell))
	}
	element, isList := strings.CutSuffix(string(c.typ), listSuffix)
	if !isList {
		return c.parseAs(c.typ, cell)
	}
	var list []any
	for item := range strings.SplitSeq(c.text(cell), ";") {
		value, err := c.parseAs(valueType(element), item)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	return list, nil
}

func (c *column) parseAs(typ valueType, text string) (any, error) {
	switch trimmed := trimBlanks(text); typ {
	case intType:
		whole, err := strconv.ParseInt(strings.TrimSuffix(trimmed, ".0"), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a whole number of 64 bits", text)
		}
		return whole, nil
	case floatType:
		return c.numbers.read(trimmed)
	case boolType:
		truth, err := strconv.ParseBool(trimmed)
		if err != nil {
			return nil, fmt.Errorf("%.40q is neither true nor false", text)
		}
		return truth, nil
	case timeType:
		return c.times.read(trimmed)
	}
	return text, nil
}

// vectorEntries cuts a vector as Neo4j, JSON, NumPy and PostgreSQL print one.
func vectorEntries(cell string) []string {
	return strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("[]{};, \n", r) })
}

// convert is parse for a value that has a type already.
func (c *column) convert(value any) (any, error) {
	if number, is := value.(float64); value == nil || is && math.IsNaN(number) {
		return nil, nil
	}
	if typ := typeOf(value); c.seen == "" || c.seen == typ {
		c.seen = typ
	} else {
		c.seen = "mixed"
	}
	if _, isText := value.(string); c.typ == "" || isText && c.typ == stringType {
		return value, nil
	}
	if _, isList := value.([]any); isList && c.typ.isList() {
		return value, nil
	}
	if vector, isVector := value.([]float32); isVector && c.typ.isList() {
		return vector64(vector), nil
	}
	return c.parse(textOf(value))
}

func vector64(vector []float32) []any {
	list := make([]any, len(vector))
	for i, entry := range vector {
		list[i] = float64(entry)
	}
	return list
}

// textOf spells a typed value, such as an id that a file holds as a number.
func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case float64:
		if math.IsNaN(value) {
			return ""
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// blame names the column in an error about one of its cells.
func (c *column) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case c.role == propertyRole && !errors.Is(err, errAmbiguous):
		return fmt.Errorf("column %.80q: %w", c.heading, err)
	}
	return fmt.Errorf("column %.80q: %w; to keep it as text, give --column %s", c.heading, err, shellWord(c.heading+":string"))
}

// shellWord quotes a flag's value in a message if a shell would need that.
func shellWord(text string) string {
	if strings.ContainsAny(text, " ()[]{}<>|&;*?#$'\"") {
		return strconv.Quote(text)
	}
	return text
}

func (c *column) describe() ColumnReport {
	as := roleNames[c.role]
	if c.role == propertyRole {
		as = string(cmp.Or(c.typ, c.seen, "empty"))
	}
	if c.role == propertyRole && !strings.Contains(c.heading, c.name) {
		as += " named " + c.name
	}
	for _, detail := range []struct {
		applies bool
		text    string
	}{
		{c.space != "", " in " + c.space},
		{c.numbers.currency != 0 && (c.role == weightRole || c.typ == floatType), " in " + string(c.numbers.currency)},
		{c.numbers.mark == second && (c.role == weightRole || c.typ == floatType), " (decimal comma)"},
		{c.times.unit != "" && (c.role == timeRole || c.typ == timeType), " (" + unitNames[c.times.unit] + ")"},
		{c.times.order == first && (c.role == timeRole || c.typ == timeType), " (day first)"},
		{c.times.order == second && (c.role == timeRole || c.typ == timeType), " (month first)"},
	} {
		if detail.applies {
			as += detail.text
		}
	}
	return ColumnReport{cmp.Or(strings.TrimPrefix(c.heading, propertyPrefix), "(unnamed)"), as}
}
