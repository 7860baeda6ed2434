package graphio

import (
	"io"
	"strings"

	"github.com/cairn/cairn/internal/sheet"
)

// A csvDialect is plain CSV, which spreadsheets open, or that of neo4j-admin.
type csvDialect struct{ neo4j bool }

var plainCSV, neo4jCSV = csvDialect{}, csvDialect{neo4j: true}

// fitsCSV leaves out carriage returns, which readers take for part of a line's end.
func fitsCSV(text string) bool { return !strings.ContainsAny(text, "\r\x00") }

func (d csvDialect) appendText(to []byte, what, text string) ([]byte, error) {
	if !fitsCSV(text) {
		return nil, cannotHold("CSV", what, text)
	}
	if !d.neo4j {
		text = sheet.Escape(text)
	}
	return appendCell(to, text), nil
}

// appendCell quotes more than encoding/csv does: also what would be trimmed, or taken for a comment.
func appendCell(to []byte, text string) []byte {
	if !strings.ContainsAny(text, ",\"\n\t;") && !isMarked(text) && text == trimBlanks(text) {
		return append(to, text...)
	}
	return append(append(append(to, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// writeCSV gives a type in the header only where an import would find another.
func writeCSV(w io.Writer, t *outTable) error {
	headings := t.headings()
	for i, c := range t.columns {
		typ, found := c.typeIn(awkwardInCSV, false), c.typ
		switch {
		case namesCodes(c.name):
			found = stringType
		case typ == stringType:
			found = c.guess.best()
		case typ == vectorType || typ == jsonType:
			found = ""
		}
		if c.role == propertyRole && (typ != found || strings.Contains(c.name, ":")) {
			headings[i] += ":" + string(typ)
		}
	}
	return plainCSV.write(w, t, headings)
}

var (
	neo4jRoles = map[role]string{
		idRole: "id:ID", labelRole: ":LABEL", fromRole: ":START_ID", toRole: ":END_ID", typeRole: ":TYPE",
		weightRole: "weight:double", timeRole: "time:datetime",
	}
	// neo4j-admin passes over options that it does not know.
	neo4jTypes = strings.NewReplacer(
		string(intType), "long", string(floatType), "double", string(boolType), "boolean",
		string(vectorType), "float[]{"+typeOption+string(vectorType)+"}", string(jsonType), "string{"+typeOption+string(jsonType)+"}",
	)
)

func writeNeo4j(w io.Writer, t *outTable) error {
	headings := make([]string, len(t.columns))
	for i, c := range t.columns {
		if headings[i] = neo4jRoles[c.role]; c.role != propertyRole {
			continue
		}
		if strings.ContainsAny(c.name, "{}") {
			return cannotHold("neo4j-admin", "property name", c.name)
		}
		if headings[i] = c.name + ":" + neo4jTypes.Replace(string(c.typeIn(awkwardInCSV, true))); strings.HasPrefix(c.name, propertyPrefix) {
			headings[i] = propertyPrefix + headings[i]
		}
	}
	return neo4jCSV.write(w, t, headings)
}

func (d csvDialect) write(w io.Writer, t *outTable, headings []string) error {
	var line []byte
	writeLine := func(appendColumn func(i int) error) error {
		line = line[:0]
		for i := range t.columns {
			if err := appendColumn(i); err != nil {
				return err
			}
			line = append(line, ',')
		}
		if line[len(line)-1] = '\n'; len(line) > MaxRowBytes {
			return errLongRow
		}
		_, err := w.Write(line)
		return err
	}
	err := writeLine(func(i int) (err error) {
		line, err = d.appendText(line, "property name", headings[i])
		return err
	})
	if err != nil {
		return err
	}
	return t.each(func(values []any) error {
		return writeLine(func(i int) (err error) {
			if values[i] != nil {
				line, err = d.appendValue(line, t.columns[i], values[i])
			}
			return err
		})
	})
}

func (d csvDialect) appendValue(to []byte, c *outColumn, value any) (_ []byte, err error) {
	var text []byte
	switch typ := c.typeIn(awkwardInCSV, d.neo4j); {
	case c.role == labelRole || c.role == membersRole:
		list, err := joined("CSV", c, value)
		if err != nil {
			return nil, err
		}
		return d.appendText(to, roleNames[c.role], list)
	case typ == stringType:
		return d.appendText(to, roleNames[c.role], textOf(value))
	case typ == vectorType && d.neo4j:
		return appendVector(to, value.([]float32), ';'), nil
	case typ.isList():
		for _, item := range value.([]any) {
			if text, err = appendAs(text, "", item); err != nil {
				return nil, err
			}
			text = append(text, ';')
		}
		text = text[:len(text)-1]
	default:
		text, err = appendAs(nil, typ, value)
	}
	return appendCell(to, string(text)), err
}
