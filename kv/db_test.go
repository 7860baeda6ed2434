package kv

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestOpenRefuses(t *testing.T) {
	folderWith := func(name, text string) string {
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return folder
	}
	for name, test := range map[string]struct {
		path string
		want error
	}{
		"a folder of other files": {folderWith("000001.log", "mine"), ErrNotDatabase},
		"a newer format":          {folderWith(formatFile, fmt.Sprintf(formatLine, FormatVersion+1)), ErrNewerFormat},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Open(test.path, nil)
			wantError(t, err, test.want)
			files, err := os.ReadDir(test.path)
			must(t, err)
			wantEqual(t, "files in the folder", len(files), 1)
		})
	}
	t.Run("a file", func(t *testing.T) {
		_, err := Open(filepath.Join(folderWith("edges.csv", "a,b"), "edges.csv"), nil)
		wantError(t, err, ErrNotDatabase)
	})
	t.Run("to create when reading", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "typo")
		_, err := Open(path, &Options{ReadOnly: true})
		wantError(t, err, fs.ErrNotExist)
		_, err = os.Stat(path)
		wantError(t, err, fs.ErrNotExist)
	})
	t.Run("a database in use", func(t *testing.T) {
		path := t.TempDir()
		db, err := Open(path, nil)
		must(t, err)
		_, err = Open(path+"/.", &Options{ReadOnly: true})
		wantError(t, err, ErrInUse)
		must(t, db.Close())
		db, err = Open(path, &Options{ReadOnly: true})
		must(t, err)
		wantError(t, db.Update(func(*Tx) error { return nil }), ErrReadOnly)
		must(t, db.Close())
	})
}

func TestUseAfterTheEndIsAnError(t *testing.T) {
	db := openTest(t)
	var keptTx *Tx
	must(t, db.Update(func(tx *Tx) error { keptTx = tx; return tx.AddNode(Node{ID: "a"}) }))
	wantError(t, keptTx.PutNode(Node{ID: "b"}), ErrClosed)
	_, err := read(t, db, func(s *Snapshot) (*Snapshot, error) { return s, nil }).Node("a")
	wantError(t, err, ErrClosed)

	wantError(t, db.View(func(s *Snapshot) error {
		return db.Update(func(tx *Tx) error {
			must(t, tx.AddNode(Node{ID: "b"}))
			must(t, db.Close())
			_, err := s.Node("a")
			wantError(t, err, ErrClosed)
			return nil
		})
	}), ErrClosed)
	wantError(t, db.View(func(*Snapshot) error { return nil }), ErrClosed)
	wantError(t, db.Update(func(*Tx) error { return nil }), ErrClosed)
}

func TestPanicRollsBack(t *testing.T) {
	db := openTest(t)
	func() {
		defer func() { wantEqual(t, "panic", recover(), any("boom")) }()
		_ = db.Update(func(tx *Tx) error {
			must(t, tx.AddNode(Node{ID: "lost"}))
			panic("boom")
		})
	}()
	addEdges(t, db, Edge{From: "a", To: "b"})
	wantEqual(t, "nodes", stats(t, db).Nodes, 2)
}

func TestIDsAndValuesSurvive(t *testing.T) {
	db := openTest(t)
	type age uint8
	moment := time.Date(1492, 10, 12, 2, 0, 0, 123, time.FixedZone("", 3600))
	ids := []string{"007", "7", "a b", "9007199254740993", "Zoë"}
	must(t, db.Update(func(tx *Tx) error {
		for _, id := range ids {
			must(t, tx.AddNode(Node{ID: id, Props: Props{"age": age(7), "tags": []string{id}, "at": moment, "x": []float64{0.1}}}))
		}
		wantError(t, tx.AddNode(Node{ID: "7"}), ErrExists)
		return nil
	}))
	for _, id := range ids {
		want := Node{ID: id, Props: Props{"age": int64(7), "tags": []any{id}, "at": moment.UTC(), "x": []any{0.1}}}
		wantEqual(t, "node", read(t, db, func(s *Snapshot) (Node, error) { return s.Node(id) }), want)
	}
}

func TestInvalidWritesChangeNothing(t *testing.T) {
	db := openTest(t)
	loop := []any{nil}
	loop[0] = loop
	must(t, db.Update(func(tx *Tx) error {
		must(t, tx.AddNode(Node{ID: "a", Props: Props{"v": []float32{1, 2}, "name": "A"}}))
		for _, props := range []Props{
			{"id": "x"}, {"": 1}, {"p": math.NaN()}, {"p": uint64(math.MaxUint64)}, {"p": "\xff"}, {"p": struct{}{}},
			{"p": loop}, {"p": []any{nil}}, {"p": Sparse{[]uint32{2, 1}, []float32{1, 1}}}, {"w": []float32{}},
			{"v": []float32{1}}, {"v": "text"}, {"name": []float32{1}}, {"v": []float32{1, float32(math.Inf(1))}},
		} {
			wantError(t, tx.PutNode(Node{ID: "b", Props: props}), ErrInvalid)
		}
		wantError(t, tx.PutNode(Node{ID: strings.Repeat("x", MaxIDBytes+1)}), ErrInvalid)
		wantError(t, tx.PutNode(Node{ID: "b", Labels: []string{HyperedgeLabel}}), ErrInvalid)
		for _, edge := range []Edge{
			{From: "b"}, {From: "b", To: "c", Weight: new(math.NaN())}, {From: "b", To: "c", Type: MemberType},
			{From: "b", To: "c", Props: Props{"weight": 2}},
		} {
			_, err := tx.AddEdge(edge)
			wantError(t, err, ErrInvalid)
		}
		_, err := tx.AddHyperedge(Hyperedge{Members: []string{"b", ""}})
		wantError(t, err, ErrInvalid)
		return nil
	}))
	got := stats(t, db)
	wantEqual(t, "nodes, edges and hyperedges", []int64{got.Nodes, got.Edges, got.Hyperedges}, []int64{1, 0, 0})
}

func TestEdgeHandlesAreNeverReused(t *testing.T) {
	db := openTest(t)
	old := addEdges(t, db, Edge{From: "a", To: "b"})[0]
	var parsed EdgeID
	must(t, parsed.UnmarshalText([]byte(old.String())))
	must(t, db.Update(func(tx *Tx) error { return tx.DeleteEdge(parsed) }))
	addEdges(t, db, Edge{From: "a", To: "b"})
	loadEdges(t, db, LoadOptions{Append: true}, Edge{From: "a", To: "b"})
	wantError(t, db.Update(func(tx *Tx) error { return tx.DeleteEdge(old) }), ErrNoEdge)
}

func TestAnEdgeToAHubRewritesLittle(t *testing.T) {
	db := openTest(t)
	star := make([]Edge, 100_000)
	for i := range star {
		star[i] = Edge{From: fmt.Sprint(i), To: "hub"}
	}
	loadEdges(t, db, LoadOptions{}, star...)
	must(t, db.Update(func(tx *Tx) error {
		_, err := tx.AddEdge(Edge{From: "50000", To: "hub"})
		must(t, err)
		must(t, tx.settleAll())
		if written := tx.batch.Len(); written > 4096 {
			t.Errorf("one edge wrote %d bytes", written)
		}
		return nil
	}))
}

func TestHyperedges(t *testing.T) {
	db := openTest(t)
	meeting := Hyperedge{Members: []string{"a", "b", "b"}, Type: "MET", Weight: new(2.0), Props: Props{"room": "1"}}
	load := func(options LoadOptions) Counts {
		report, err := db.Load(background, options, func(l *Loader) error {
			must(t, l.AddHyperedge(meeting))
			return l.AddHyperedge(meeting)
		})
		must(t, err)
		return report.Hyperedges
	}
	wantEqual(t, "first load", load(LoadOptions{}), Counts{Added: 2})
	wantEqual(t, "second load", load(LoadOptions{}), Counts{Unchanged: 2})
	meeting.Weight = new(3.0)
	wantEqual(t, "load with a new weight", load(LoadOptions{}), Counts{Updated: 2})
	wantEqual(t, "appending load", load(LoadOptions{Append: true}), Counts{Added: 2})
	must(t, db.Update(func(tx *Tx) (err error) {
		meeting.ID, err = tx.AddHyperedge(meeting)
		return err
	}))
	wantEqual(t, "hyperedge", read(t, db, func(s *Snapshot) (Hyperedge, error) { return s.Hyperedge(meeting.ID) }), meeting)
	member := read(t, db, func(s *Snapshot) ([]Edge, error) { return s.Edges(meeting.ID, Out, MemberType) })[0]
	wantEqual(t, "deleting a membership", errors.Is(db.Update(func(tx *Tx) error { return tx.DeleteEdge(member.ID) }), ErrInvalid), true)
	must(t, db.Update(func(tx *Tx) error { return tx.DeleteNode(meeting.ID) }))
	wantEqual(t, "memberships", len(read(t, db, func(s *Snapshot) ([]string, error) { return s.Hyperedges("b") })), 4)
	got := stats(t, db)
	wantEqual(t, "nodes, edges and hyperedges", []int64{got.Nodes, got.Edges, got.Hyperedges}, []int64{2, 0, 4})
}

func TestConcurrentUpdatesAreSerial(t *testing.T) {
	const writers, each = 4, 50
	db := openTest(t)
	count := func(s *Snapshot) (int64, error) {
		value, err := s.Property(0, "count")
		return value.(int64), err
	}
	must(t, db.Update(func(tx *Tx) error { return tx.AddNode(Node{ID: "hub", Props: Props{"count": 0}}) }))
	increment := func(tx *Tx) error {
		n, err := count(tx.Snapshot)
		if err != nil {
			return err
		}
		if _, err := tx.AddEdge(Edge{From: "hub", To: fmt.Sprint(n)}); err != nil {
			return err
		}
		return tx.SetProps("hub", Props{"count": n + 1})
	}
	consistent := func(s *Snapshot) error {
		n, err := count(s)
		if neighbors, _ := s.Neighbors("hub", Out); int64(len(neighbors)) != n {
			return fmt.Errorf("count %d beside %d neighbours", n, len(neighbors))
		}
		return err
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				if err := errors.Join(db.Update(increment), db.View(consistent)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	wantEqual(t, "count", read(t, db, count), writers*each)
}
