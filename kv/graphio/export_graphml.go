package graphio

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

func fitsXML(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// An xmlLine builds one line of XML, and keeps its first error.
type xmlLine struct {
	bytes.Buffer
	err error
}

// add writes escaped text between two pieces of markup.
func (l *xmlLine) add(before, text, after string) {
	if !fitsXML(text) {
		l.err = cmp.Or(l.err, cannotHold("GraphML", "text", text))
	}
	l.WriteString(before)
	_ = xml.EscapeText(l, []byte(text)) // A buffer takes everything.
	l.WriteString(after)
}

func (l *xmlLine) writeTo(w io.Writer) error {
	if l.Len() > MaxRowBytes {
		return errLongRow
	}
	_, err := l.WriteTo(w)
	return cmp.Or(l.err, err)
}

var graphMLTypes = map[valueType]string{stringType: "string", intType: "long", floatType: "double", boolType: "boolean"}

func graphMLKeyID(t *outTable, column int) string { return fmt.Sprintf("%.1s%d", t.kind, column) }

func writeGraphML(w io.Writer, tables []*outTable) error {
	var line xmlLine
	line.add(xml.Header+`<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:cairn="`, graphMLSpace, "\">\n")
	for _, t := range tables {
		for i, heading := range t.headings() {
			c := t.columns[i]
			if c.role == idRole || c.role == fromRole || c.role == toRole || c.role == membersRole {
				continue
			}
			typ := c.typeIn(awkwardInXML, false)
			line.add(`<key id="`+graphMLKeyID(t, i)+`" for="`+recordNames[t.kind]+`" attr.name="`, heading, `"`)
			if line.add(` attr.type="`, cmp.Or(graphMLTypes[typ], "string"), `"`); graphMLTypes[typ] == "" && c.role != labelRole {
				line.add(` cairn:type="`, string(typ), `"`)
			}
			line.WriteString("/>\n")
		}
	}
	line.WriteString("<graph edgedefault=\"directed\">\n")
	for _, t := range tables {
		err := t.each(func(values []any) error {
			line.addItem(t, values)
			return line.writeTo(w)
		})
		if err != nil {
			return err
		}
	}
	line.WriteString("</graph>\n</graphml>\n")
	return line.writeTo(w)
}

func (l *xmlLine) addItem(t *outTable, values []any) {
	for i, c := range t.columns {
		var text string
		var err error
		switch value := values[i]; {
		case value == nil:
			continue
		case c.role == idRole:
			l.add(`<node id="`, textOf(value), `">`)
			continue
		case c.role == fromRole:
			l.add(`<edge source="`, textOf(value), `"`)
			continue
		case c.role == toRole:
			l.add(` target="`, textOf(value), `">`)
			continue
		case c.role == membersRole:
			l.WriteString("<hyperedge>")
			for _, member := range value.([]any) {
				l.add(`<endpoint node="`, textOf(member), `"/>`)
			}
			continue
		case c.role == labelRole:
			if text, err = joined("GraphML", c, value); strings.HasPrefix(text, ":") {
				err = cannotHold("GraphML", "label", text)
			}
		default:
			var spelled []byte
			spelled, err = appendAs(nil, c.typeIn(awkwardInXML, false), value)
			text = string(spelled)
		}
		l.add(`<data key="`+graphMLKeyID(t, i)+`">`, text, "</data>")
		l.err = cmp.Or(l.err, err)
	}
	l.add("</", recordNames[t.kind], ">\n")
}
