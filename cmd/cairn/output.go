package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/cairn/cairn/internal/outfile"
	"github.com/cairn/cairn/internal/sheet"
)

const (
	tableFormat = "table"
	csvFormat   = "csv"
	jsonFormat  = "json"
)

// addRow takes one value for each column. Text and scores may come as pointers, which spares millions of allocations.
type addRow func(values ...any) error

// output has write fill the file out, in the format of its extension, or if out is empty standard output.
func (a *app) output(out string, write func(w io.Writer, format string) error) error {
	if out == "" {
		return a.print(func(w io.Writer) error { return write(w, a.format) })
	}
	format := map[string]string{".txt": tableFormat, ".csv": csvFormat, ".json": jsonFormat}[outfile.Extension(out)]
	if format == "" {
		return fmt.Errorf("--out %s: the name must end in .csv, .json or .txt", out)
	}
	return outfile.Write(out, func(w io.Writer) error { return write(w, format) })
}

// printRows outputs the rows that produce adds.
func (a *app) printRows(out string, columns []string, produce func(addRow) error) error {
	return a.output(out, func(w io.Writer, format string) error { return rowWriters[format](w, columns, produce) })
}

// printRecord prints whole as JSON, and in the other formats the rows that produce adds.
func (a *app) printRecord(whole any, columns []string, produce func(addRow) error) error {
	if a.format != jsonFormat {
		return a.printRows("", columns, produce)
	}
	return a.print(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(whole)
	})
}

// print lends write a buffered standard output.
func (a *app) print(write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(clearingWriter{a}, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// clearingWriter takes the progress bar off the screen before a result goes there.
type clearingWriter struct{ *app }

func (w clearingWriter) Write(p []byte) (int, error) {
	w.bars.clear()
	return w.stdout.Write(p)
}

var rowWriters = map[string]func(io.Writer, []string, func(addRow) error) error{
	tableFormat: writeTable,
	csvFormat:   writeCSV,
	jsonFormat:  writeJSON,
}

func writeTable(w io.Writer, columns []string, produce func(addRow) error) error {
	table, cells := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), make([]string, len(columns))
	lines := 0
	line := func() error {
		const alignedLines = 10_000 // They wait in memory for their widths.
		_, err := io.WriteString(table, strings.TrimRight(strings.Join(cells, "\t"), "\t")+"\n")
		if lines++; err == nil && lines%alignedLines == 0 {
			return table.Flush()
		}
		return err
	}
	for i, column := range columns {
		cells[i] = printable(column)
	}
	if err := line(); err != nil {
		return err
	}
	err := produce(func(values ...any) error {
		for i, value := range values {
			value = pointedAt(value)
			if score, isScore := value.(float32); isScore {
				cells[i] = strconv.FormatFloat(float64(score), 'f', 4, 32)
			} else {
				cells[i] = printable(cellText(value))
			}
		}
		return line()
	})
	if err != nil {
		return err
	}
	return table.Flush()
}

func pointedAt(value any) any {
	switch value := value.(type) {
	case *string:
		return *value
	case *float32:
		return *value
	}
	return value
}

// writeCSV builds its lines itself, since encoding/csv would need a string for each of millions of scores.
func writeCSV(w io.Writer, columns []string, produce func(addRow) error) error {
	var line []byte
	add := func(values ...any) error {
		line = line[:0]
		for _, value := range values {
			switch value := value.(type) {
			case string:
				line = appendCell(line, sheet.Escape(value))
			case float32:
				line = strconv.AppendFloat(line, float64(value), 'g', -1, 32)
			case *string:
				line = appendCell(line, sheet.Escape(*value))
			case *float32:
				line = strconv.AppendFloat(line, float64(*value), 'g', -1, 32)
			default:
				line = appendCell(line, cellText(value))
			}
			line = append(line, ',')
		}
		line[len(line)-1] = '\n'
		_, err := w.Write(line)
		return err
	}
	header := make([]any, len(columns))
	for i, column := range columns {
		header[i] = column
	}
	if err := add(header...); err != nil {
		return err
	}
	return produce(add)
}

func appendCell(line []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c == ',' || c == '"' || c < ' ' || c == ' ' && (i == 0 || i == len(text)-1) {
			return append(append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
		}
	}
	return append(line, text...)
}

// writeJSON writes an array with an object a line, whose members keep the order of the columns.
func writeJSON(w io.Writer, columns []string, produce func(addRow) error) error {
	before := "[\n"
	err := produce(func(values ...any) error {
		members := make([]string, len(values))
		for i, value := range values {
			name, _ := json.Marshal(columns[i]) // A string always encodes.
			encoded, err := json.Marshal(value)
			if err != nil {
				return err
			}
			members[i] = string(name) + ": " + string(encoded)
		}
		_, err := fmt.Fprintf(w, "%s  {%s}", before, strings.Join(members, ", "))
		before = ",\n"
		return err
	})
	if err != nil {
		return err
	}
	if before == "[\n" {
		_, err = io.WriteString(w, "[]\n")
	} else {
		_, err = io.WriteString(w, "\n]\n")
	}
	return err
}

func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case float32:
		return strconv.FormatFloat(float64(value), 'g', -1, 32)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	encoded, _ := json.Marshal(value) // Stored values are finite, so they always encode.
	return string(encoded)
}

// printable quotes text that holds control characters, which would break a table or steer the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
