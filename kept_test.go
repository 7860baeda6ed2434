package cairn_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

var keep = flag.Bool("keep-format", false, "write the kept database of the current format, if there is none")

var keptMethods = map[string]embedder.Method{
	"walked":  embedder.DeepWalk{Dim: 4, Walks: 2, Length: 10},
	"layered": embedder.Multiplex{Dim: 4, Walks: 2},
	"grouped": embedder.Community{Dim: 4, Communities: new(2)},
	"encoded": embedder.GraphSAGE{Dim: 4, Hidden: 4, Epochs: 2, Features: []string{"size", "kind"}},
}

// Each archive has a database as a power cut left it, its backup stream, and a listing of its contents. Once a format
// is released, its archive never changes.
func TestDatabasesOfEveryFormatOpen(t *testing.T) {
	if *keep {
		writeKept(t)
	}
	for format := 1; format <= kv.FormatVersion; format++ {
		archive, err := zip.OpenReader(keptPath(format))
		testgraph.Must(t, err)
		folder := t.TempDir()
		testgraph.Must(t, errors.Join(os.CopyFS(folder, archive), archive.Close()))
		want, wantErr := os.ReadFile(filepath.Join(folder, "contents"))
		stream, err := os.ReadFile(filepath.Join(folder, "db.backup"))
		testgraph.Must(t, errors.Join(wantErr, err, cairn.Restore(t.Context(), filepath.Join(folder, "restored"), bytes.NewReader(stream))))
		for _, name := range []string{"db", "restored"} {
			db, err := cairn.Open(filepath.Join(folder, name), nil)
			testgraph.Must(t, err)
			testgraph.Must(t, holdsOneOf(db, []string{string(want)}))
			useKept(t, db)
			testgraph.Must(t, errors.Join(checkAll(db), db.Close()))
		}
	}
}

func keptPath(format int) string { return fmt.Sprintf("testdata/format-%d.zip", format) }

// useKept needs the indexes and the models.
func useKept(t *testing.T, db *cairn.DB) {
	hits, err := db.Similar(t.Context(), query.Like("3").In("own").Where("n.size > 3 AND n.size < 7", nil))
	testgraph.Must(t, err)
	testgraph.Equal(t, "hits, and the first", []any{len(hits), hits[0].ID}, []any{3, "4"})
	testgraph.Must(t, db.Update(func(tx *cairn.Tx) error {
		_, err := tx.AddEdge(cairn.Edge{From: "newcomer", To: "1"})
		for property := range keptMethods {
			testgraph.Must(t, errors.Join(err, tx.Place(t.Context(), property, "newcomer")))
			hits, err := tx.Similar(t.Context(), query.Like("newcomer").In(property).Top(3))
			testgraph.Must(t, err)
			testgraph.Equal(t, "hits in "+property, len(hits), 3)
			_, err = tx.Score(t.Context(), property, cairn.Pair("1", "2"))
			testgraph.Must(t, err)
		}
		return nil
	}))
}

func writeKept(t *testing.T) {
	memory := vfs.NewCrashableMem()
	r := &runner{ctx: t.Context(), disk: memory}
	testgraph.Must(t, r.open())
	nodes := []cairn.Node{{ID: "Zoë", Labels: []string{"A", "B"}, Props: cairn.Props{
		"no": false, "yes": true, "integer": -7, "float": 0.1, "text": "a b", "time": time.Unix(5, 7),
		"list": []any{"a", []any{1}, []float32{1, 2}}, "sparse": kv.Sparse{Indexes: []uint32{0, 9}, Values: []float32{1, 2}},
	}}}
	edges := append(testgraph.Communities(2, 15, 3, 0.1),
		cairn.Edge{From: "Zoë", To: "Zoë", Type: "T", Weight: new(2.5), Time: time.UnixMicro(-7), Props: cairn.Props{"note": "loop"}})
	for i := range 30 {
		props := cairn.Props{"size": i, "kind": strconv.Itoa(i % 2), "own": []float32{1, float32(i)}}
		nodes = append(nodes, cairn.Node{ID: strconv.Itoa(i), Props: props})
	}
	for range 600 { // More than one chunk holds.
		edges = append(edges, cairn.Edge{From: "Zoë", To: "hub", Type: "T"})
	}
	_, err := r.db.Load(r.ctx, cairn.LoadOptions{}, testgraph.Fill(nodes, edges))
	testgraph.Must(t, errors.Join(err, buildIndex("size")(r)))
	for property, method := range keptMethods {
		_, err := r.db.Embed(r.ctx, property, method)
		testgraph.Must(t, err)
	}
	testgraph.Must(t, errors.Join(r.close(), r.open()))
	testgraph.Must(t, r.db.Update(func(tx *cairn.Tx) error { // This stays in the log.
		_, err := tx.AddHyperedge(cairn.Hyperedge{Members: []string{"1", "2", "Zoë"}, Type: "MET", Weight: new(2.0)})
		return errors.Join(err, tx.DeleteNode("20"), tx.DefineVectors("empty", 3, kv.Dot), tx.SetProps("9", cairn.Props{"size": 99}))
	}))
	folder := t.TempDir()
	_, cloneErr := vfs.Clone(memory.CrashClone(vfs.CrashCloneCfg{}), vfs.Default, faultyPath, filepath.Join(folder, "db"))
	var stream bytes.Buffer
	listing, err := contents(r.db)
	testgraph.Must(t, errors.Join(cloneErr, err, r.db.WriteBackup(r.ctx, &stream, nil), r.close(),
		os.WriteFile(filepath.Join(folder, "contents"), []byte(listing), 0o600),
		os.WriteFile(filepath.Join(folder, "db.backup"), stream.Bytes(), 0o600)))
	file, err := os.OpenFile(keptPath(kv.FormatVersion), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	testgraph.Must(t, err)
	archive := zip.NewWriter(file)
	testgraph.Must(t, errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close(), file.Close()))
}
