package graphio

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/cairn/cairn/internal/jsonvalue"
)

// writeJSONLines writes a line such as {"kind":"node","id":"ana","labels":["User"],"properties":{"age":31}}.
func writeJSONLines(w io.Writer, tables []*outTable) error {
	var line []byte
	for _, t := range tables {
		keys := make([][]byte, len(t.columns))
		for i, c := range t.columns {
			keys[i], _ = json.Marshal(c.name) // A string always encodes.
		}
		err := t.each(func(values []any) (err error) {
			line = fmt.Appendf(line[:0], `{%q:%q`, kindKey, recordNames[t.kind])
			end := "}\n"
			for i, value := range values {
				if value == nil {
					continue
				}
				if line = append(line, ','); t.columns[i].role == propertyRole && end == "}\n" {
					line, end = append(line, `"properties":{`...), "}}\n"
				}
				if line = append(append(line, keys[i]...), ':'); t.columns[i].role == timeRole {
					line, err = appendAs(append(line, '"'), timeType, value)
					line = append(line, '"')
				} else {
					line, err = jsonvalue.Append(line, value)
				}
				if err != nil {
					return err
				}
			}
			if len(line) > MaxRowBytes {
				return errLongRow
			}
			_, err = w.Write(append(line, end...))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
