package graphio

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/jsonvalue"
)

// An outColumn knows what its values ask of a format.
type outColumn struct {
	name  string
	role  role
	field int
	typ   valueType // empty if there are no values; jsonType if they differ in type, or nothing simpler holds them

	awkward awkwardness
	reader  column // what an import would make of the column as text
	guess   guess
}

// awkwardness is what makes a format fall back on JSON for a column.
type awkwardness uint8

const (
	awkwardInCSV awkwardness = 1 << iota
	awkwardInXML
	awkwardInParquet
)

func typeOf(value any) valueType {
	switch value := value.(type) {
	case string:
		return stringType
	case int64:
		return intType
	case float64:
		return floatType
	case bool:
		return boolType
	case time.Time:
		return timeType
	case []float32:
		return vectorType
	case []any:
		if len(value) > 0 && !slices.ContainsFunc(value, func(item any) bool { return typeOf(item) != typeOf(value[0]) }) {
			if element := typeOf(value[0]); !element.isList() && element != vectorType && element != jsonType {
				return element + listSuffix
			}
		}
	}
	return jsonType
}

func (c *outColumn) add(value any) {
	if typ := typeOf(value); c.typ == "" {
		c.typ = typ
	} else if typ != c.typ {
		c.typ = jsonType
	}
	if text, is := value.(string); is && !c.guess.isText() {
		c.guess.add(&c.reader, text, 0)
	}
	c.awkward |= awkwardnessOf(value)
}

func awkwardnessOf(value any) (found awkwardness) {
	switch value := value.(type) {
	case string:
		if value == "" || value == `\N` || !fitsCSV(value) {
			found |= awkwardInCSV
		}
		if !fitsXML(value) {
			found |= awkwardInXML
		}
	case time.Time:
		if !time.UnixMicro(value.UnixMicro()).Equal(value) {
			found |= awkwardInParquet
		}
	case []any:
		for _, item := range value {
			if text, is := item.(string); is && (strings.Contains(text, ";") || isMissing(text)) {
				found |= awkwardInCSV
			}
			found |= awkwardnessOf(item)
		}
	}
	return found
}

// typeIn returns the column's type in a format that has lists or not, and finds some values awkward.
func (c *outColumn) typeIn(awkward awkwardness, hasLists bool) valueType {
	switch {
	case c.role == labelRole || c.role == membersRole:
		return stringType + listSuffix
	case c.typ == "":
		return stringType
	case c.role == propertyRole && (c.awkward&awkward != 0 || c.typ.isList() && !hasLists):
		return jsonType
	}
	return c.typ
}

// appendAs spells a value of a type that has a plain text.
func appendAs(to []byte, typ valueType, value any) ([]byte, error) {
	if typ == jsonType {
		return jsonvalue.Append(to, value)
	}
	switch value := value.(type) {
	case string:
		return append(to, value...), nil
	case float64:
		return jsonvalue.AppendFloat(to, value), nil
	case time.Time:
		text, err := value.AppendText(to)
		if err != nil {
			return nil, fmt.Errorf("the time %v is outside the years 0 to 9999; export to .parquet", value)
		}
		return text, nil
	case []float32:
		return append(appendVector(append(to, '['), value, ','), ']'), nil
	}
	return fmt.Append(to, value), nil
}

// joined spells labels or members.
func joined(format string, c *outColumn, list any) (string, error) {
	what, separators := "label", labelSeparators
	if c.role == membersRole {
		what, separators = "member", memberSeparators
	}
	var texts []string
	items, _ := list.([]any)
	for _, item := range items {
		text := textOf(item)
		if strings.ContainsAny(text, separators) || text != trimBlanks(text) {
			return "", cannotHold(format, what, text)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, separators[:1]), nil
}
