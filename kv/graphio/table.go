package graphio

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/sheet"
	"github.com/cairn/cairn/kv"
)

// A table is a delimited text file whose columns are known.
type table struct {
	*source
	layout *layout
}

type layout struct{ names []string }

type row struct{ cells []string }

const idRole = "id"

func (l *layout) text(r row, name string) string {
	if at := slices.Index(l.names, name); at >= 0 {
		return sheet.Unescape(r.cells[at])
	}
	return ""
}

func (s *source) openTable() (*table, error) { return &table{s, &layout{}}, nil }

func (t *table) each(visit func(line int, cells []string) error) error {
	cutter := splitter{delimiter: ','}
	t.layout.names = nil
	return t.eachLine(func(number int, line string) error {
		cells, err := cutter.split(line, noMoreLines)
		switch {
		case err != nil:
			return err
		case t.layout.names == nil:
			t.layout.names = slices.Clone(cells)
			return nil
		case len(cells) != len(t.layout.names):
			return fmt.Errorf("the row has %d cells, and the header has %d", len(cells), len(t.layout.names))
		}
		return visit(number, cells)
	})
}

func (r *reading) importTable() error {
	t, err := r.openTable()
	if err != nil {
		return err
	}
	notInt, notFloat := map[int]bool{}, map[int]bool{}
	err = t.each(func(_ int, cells []string) error {
		if len(cells) == 2 && r.Kind == Edges {
			return errEnough
		}
		for i, cell := range cells {
			if n, err := strconv.Atoi(cell); cell != "" && (err != nil || strconv.Itoa(n) != cell) {
				notInt[i], notFloat[i] = true, notFloat[i] || err == nil || isNotNumber(cell)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.each(func(_ int, cells []string) error {
		r.report.Rows++
		var e kv.Edge
		text := func(name string) string { return t.layout.text(row{cells}, name) }
		for i, name := range t.layout.names {
			if cells[i] == "" || slices.Contains([]string{"id", "label", "src", "dst", "type", "members"}, name) {
				continue
			}
			number, err := strconv.ParseFloat(cells[i], 64)
			if e.Props == nil {
				e.Props = kv.Props{}
			}
			switch {
			case r.Kind != Nodes && (name == "weight" || name == "time") && err != nil:
				return fmt.Errorf("the %s %q is not a number", name, cells[i])
			case r.Kind != Nodes && name == "weight":
				e.Weight = &number
			case r.Kind != Nodes && name == "time":
				e.Time = time.UnixMicro(int64(number * 1e6))
			case !notInt[i]:
				e.Props[name], _ = strconv.Atoi(cells[i])
			case !notFloat[i]:
				e.Props[name] = number
			default:
				e.Props[name] = sheet.Unescape(cells[i])
			}
		}
		switch r.Kind {
		case Nodes:
			return r.addNode(kv.Node{ID: inSpace(r.IDSpace, text("id")), Labels: strings.Fields(text("label")), Props: e.Props})
		case Hyperedges:
			return r.loader.AddHyperedge(kv.Hyperedge{Members: strings.Split(text("members"), "|"), Type: text("type"), Weight: e.Weight, Time: e.Time, Props: e.Props})
		}
		e.From, e.To, e.Type = inSpace(r.FromSpace, text("src")), inSpace(r.ToSpace, text("dst")), text("type")
		return r.addEdge(e)
	})
}
