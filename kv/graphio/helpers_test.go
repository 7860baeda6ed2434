package graphio

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/kv"
)

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantText(t failer, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func wantMessage(t failer, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func openDB(tb testing.TB) *kv.DB {
	tb.Helper()
	db, err := kv.Open(tb.TempDir(), &kv.Options{Threads: 2})
	must(tb, err)
	tb.Cleanup(func() { must(tb, db.Close()) })
	return db
}

func writeFile(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	must(tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// with returns the file with the given content.
func (f File) with(content string) File {
	if f.Reader = strings.NewReader(content); f.Path == "" {
		f.Path = "input"
	}
	return f
}

type outcome struct {
	kv.LoadReport
	ImportReport
}

func load(db *kv.DB, loading kv.LoadOptions, options ImportOptions, files ...File) (result outcome, err error) {
	result.LoadReport, err = db.Load(context.Background(), loading, func(l *kv.Loader) (err error) {
		result.ImportReport, err = Import(context.Background(), l, files, options)
		return err
	})
	return result, err
}

func mustLoad(t failer, db *kv.DB, files ...File) outcome {
	t.Helper()
	result, err := load(db, kv.LoadOptions{}, ImportOptions{}, files...)
	must(t, err)
	return result
}

// A readCase is a file, and either the dump of its graph or a part of its error.
type readCase struct {
	name          string
	file          File
	content       string
	want, refusal string
}

func runCases(t *testing.T, kind Kind, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			db := openDB(t)
			c.file.Kind = kind
			_, err := load(db, kv.LoadOptions{}, ImportOptions{}, c.file.with(c.content))
			if c.refusal != "" {
				wantMessage(t, err, c.refusal)
			} else {
				must(t, err)
			}
			wantText(t, dump(t, db), c.want)
		})
	}
}

// dump spells a database in sorted lines. It leaves out the nodes that only their edges describe.
func dump(t failer, db *kv.DB) string {
	t.Helper()
	var lines []string
	must(t, db.View(func(s *kv.Snapshot) error {
		for node, err := range s.Nodes() {
			must(t, err)
			edges, err := s.Edges(node.ID, kv.Both)
			edges = slices.DeleteFunc(edges, func(e kv.Edge) bool { return e.Type == kv.MemberType })
			must(t, err)
			if len(edges) == 0 || len(node.Labels)+len(node.Props) > 0 {
				lines = append(lines, strings.Join(append([]string{node.ID}, node.Labels...), " :")+spellProps(node.Props))
			}
			for _, e := range edges {
				if e.From == node.ID {
					lines = append(lines, e.From+">"+e.To+spellLink(e.Type, e.Weight, e.Time, e.Props))
				}
			}
		}
		ids, err := s.IDs(s.NodeSet(kv.HyperedgeLabel))
		for _, id := range ids {
			h, err := s.Hyperedge(id)
			must(t, err)
			lines = append(lines, fmt.Sprint(slices.Sorted(slices.Values(h.Members)))+spellLink(h.Type, h.Weight, h.Time, h.Props))
		}
		must(t, err)
		return s.Check(context.Background(), nil)
	}))
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func spellLink(typ string, weight *float64, moment time.Time, props kv.Props) (text string) {
	if typ != kv.DefaultType && typ != "" {
		text += " :" + typ
	}
	if weight != nil {
		text += fmt.Sprint(" *", *weight)
	}
	if !moment.IsZero() {
		text += " @" + spell(moment)
	}
	return text + spellProps(props)
}

func spellProps(props kv.Props) (text string) {
	for _, name := range slices.Sorted(maps.Keys(props)) {
		text += " " + name + "=" + spell(props[name])
	}
	return text
}

func spell(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("%q", value)
	case float64:
		if value == math.Trunc(value) {
			return fmt.Sprintf("%.1f", value)
		}
	case time.Time:
		return strings.TrimSuffix(value.Format(time.RFC3339Nano), "T00:00:00Z")
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, spell(item))
		}
		return "(" + strings.Join(items, " ") + ")"
	}
	return fmt.Sprint(value)
}
