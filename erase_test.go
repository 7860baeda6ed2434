package cairn_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// secret sorts after all other ids, so that it is the bound of its tables, which the manifest records.
const secret = "~Wq7Zk3Xv9"

// traces lists the files under path that hold marker, as they are or once a table's blocks are decoded.
func traces(t *testing.T, disk vfs.FS, path string, marker []byte) (found []string) {
	t.Helper()
	info, err := disk.Stat(path)
	if errors.Is(err, fs.ErrNotExist) { // A compaction has just removed it.
		return nil
	}
	testgraph.Must(t, err)
	if info.IsDir() {
		names, err := disk.List(path)
		testgraph.Must(t, err)
		for _, name := range names {
			found = append(found, traces(t, disk, disk.PathJoin(path, name), marker)...)
		}
		return found
	}
	file, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	testgraph.Must(t, err)
	data, err := io.ReadAll(file)
	testgraph.Must(t, errors.Join(err, file.Close()))
	if bytes.Contains(data, marker) || strings.HasSuffix(path, ".sst") && bytes.Contains(decodeTable(t, data), marker) {
		return []string{path}
	}
	return nil
}

// decodeTable returns all keys and values, hidden and deleted ones too. A table that is not finished gives none.
func decodeTable(t *testing.T, data []byte) (decoded []byte) {
	t.Helper()
	options := &pebble.Options{}
	options.EnsureDefaults()
	reader, err := sstable.NewMemReader(data, options.MakeReaderOptions())
	if pebble.IsCorruptionError(err) {
		return nil
	}
	testgraph.Must(t, err)
	records, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	testgraph.Must(t, err)
	for record := records.First(); record != nil; record = records.Next() {
		value, _, err := record.Value(nil)
		testgraph.Must(t, err)
		decoded = append(append(decoded, record.K.UserKey...), value...)
	}
	testgraph.Must(t, errors.Join(records.Close(), reader.Close()))
	return decoded
}

// openWithSecret returns a database in which the secret node has an id, properties, edges and vectors of both kinds.
func openWithSecret(t *testing.T) (db *cairn.DB, path string) {
	t.Helper()
	path = t.TempDir()
	db, err := cairn.Open(path, &cairn.Options{Threads: 2})
	testgraph.Must(t, err)
	t.Cleanup(func() { testgraph.Must(t, db.Close()) })
	nodes := []cairn.Node{{ID: secret, Props: cairn.Props{"name": "name" + secret, "own": []float32{1.2345, 6.789, 0.1112}}}}
	for i := range 40 {
		nodes = append(nodes, cairn.Node{ID: strconv.Itoa(i), Props: cairn.Props{"name": strconv.Itoa(i % 3), "own": []float32{float32(i), 1, 2}}})
	}
	edges := append(testgraph.Communities(2, 20, 3, 0.1), cairn.Edge{From: "1", To: secret, Props: cairn.Props{"note": secret}})
	_, err = db.Load(t.Context(), cairn.LoadOptions{}, testgraph.Fill(nodes, edges))
	testgraph.Must(t, errors.Join(err, db.Index(t.Context(), "name", nil)))
	return db, path
}

func TestEraseLeavesNoTrace(t *testing.T) {
	db, path := openWithSecret(t)
	_, err := db.Embed(t.Context(), "embedding", embedder.DeepWalk{Dim: 8, Walks: 1, Length: 10})
	testgraph.Must(t, err)
	_, err = db.Embed(t.Context(), "encoded", embedder.GraphSAGE{Dim: 4, Epochs: 1, Features: []string{"name"}})
	testgraph.Must(t, err)
	markers := map[string][]byte{"text": []byte(secret)}
	testgraph.Must(t, db.Update(func(tx *cairn.Tx) error {
		node, err := tx.Node(secret)
		for property := range tx.Stats().Vectors {
			markers[property] = memory.Bytes(node.Props[property].([]float32))
		}
		_, hyperedgeErr := tx.AddHyperedge(cairn.Hyperedge{Members: []string{"2", secret}})
		return errors.Join(err, hyperedgeErr, tx.SetProps(secret, cairn.Props{"later": secret}))
	}))
	checkpoints := filepath.Join(path, "checkpoints")
	testgraph.Must(t, errors.Join(os.MkdirAll(checkpoints, 0o700), os.WriteFile(filepath.Join(checkpoints, "left"), markers["embedding"], 0o600)))
	for what, marker := range markers {
		testgraph.Equal(t, "before, the files hold "+what, len(traces(t, vfs.Default, path, marker)) > 0, true)
	}

	testgraph.Fails(t, db.Erase(t.Context(), []string{secret, "nobody"}, nil), cairn.ErrNoNode, "nobody")
	testgraph.Must(t, db.Erase(t.Context(), []string{secret, secret}, nil))
	for what, marker := range markers {
		testgraph.Equal(t, "files that hold "+what, traces(t, vfs.Default, path, marker), nil)
	}
	for property := range markers {
		if property != "text" && !strings.Contains(property, "_") {
			hits, err := db.Similar(t.Context(), query.Like("1").In(property).Top(100))
			testgraph.Must(t, err)
			testgraph.Equal(t, "hits in "+property, len(hits), 39)
		}
	}
	testgraph.Must(t, db.View(func(s *cairn.Snapshot) error {
		for _, property := range s.IndexedProperties() { // Its codes are not searched for, so see that it was built without it.
			index, _ := s.Index(property)
			testgraph.Equal(t, "changes that the index over "+property+" has missed", len(index.Journal), 0)
		}
		return s.Check(t.Context(), nil)
	}))
}

func TestEraseWaitsForReadersAndTraining(t *testing.T) {
	db, path := openWithSecret(t)
	erased := make(chan error)
	waiting := map[string]chan bool{"waiting for training and indexing": make(chan bool), "waiting for readers": make(chan bool)}
	startErasing := sync.OnceFunc(func() {
		go func() {
			erased <- db.Erase(t.Context(), []string{secret}, func(stage string, done, _ int64) {
				if waiting[stage] != nil && done == 0 {
					close(waiting[stage])
				}
			})
		}()
		<-waiting["waiting for training and indexing"]
	})
	testgraph.Must(t, db.View(func(old *cairn.Snapshot) error {
		_, err := db.Embed(t.Context(), "embedding", embedder.DeepWalk{Dim: 8, Walks: 1, Length: 10}, embedder.Progress(func(string, int64, int64) { startErasing() }))
		testgraph.Must(t, err)
		<-waiting["waiting for readers"]
		node, err := old.Node(secret)
		testgraph.Equal(t, "what an old snapshot reads", node.Props["name"], any("name"+secret))
		return errors.Join(err, old.Check(t.Context(), nil), db.Update(func(tx *cairn.Tx) error { return tx.AddNode(cairn.Node{ID: "late"}) }))
	}))
	testgraph.Must(t, errors.Join(<-erased, checkAll(db)))
	testgraph.Equal(t, "files that hold it", traces(t, vfs.Default, path, []byte(secret)), nil)
}

func TestAnInterruptedErasureCanBeFinished(t *testing.T) {
	for _, at := range []string{"copying", "waiting for readers"} {
		db, path := openWithSecret(t)
		ctx, cancel := context.WithCancel(t.Context())
		testgraph.Fails(t, db.View(func(*cairn.Snapshot) error {
			return db.Erase(ctx, []string{secret}, func(stage string, _, _ int64) {
				if stage == at {
					cancel()
				}
			})
		}), kv.ErrNotErased)
		cancel()
		testgraph.Must(t, errors.Join(db.Erase(t.Context(), nil, nil), checkAll(db)))
		testgraph.Equal(t, "files that hold it", traces(t, vfs.Default, path, []byte(secret)), nil)
	}
}
