package kv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestIDTableAgreesWithAMap(t *testing.T) {
	var created idList
	r, table, reference := rand.New(rand.NewPCG(1, 1)), newIDTable(&created, 10_000), map[string]uint32{}
	for node := range uint32(30_000) {
		id := fmt.Sprint(r.IntN(1 + r.IntN(1<<r.IntN(30))))
		if r.IntN(3) == 0 {
			id = []string{"", "0", "\x00", "/", ":", "\xFF"}[r.IntN(6)] + id + strings.Repeat(":", r.IntN(3))
		}
		want, known := reference[id]
		got, found := table.find(id, table.key(id))
		if wantEqual(t, "found "+id, found, known); known {
			wantEqual(t, "node of "+id, got, want)
		} else {
			if table.eighthsFull() >= 6 {
				table.grow(table.key(id))
			}
			table.add(id, table.key(id), node, created.add(id))
			reference[id] = node
		}
	}
}

// describeGraph spells all nodes and edges, whatever their numbers.
func describeGraph(tb testing.TB, db *DB) []string {
	tb.Helper()
	must(tb, check(tb, db))
	return read(tb, db, func(s *Snapshot) (lines []string, _ error) {
		for node, err := range s.Nodes() {
			must(tb, err)
			edges, err := s.Edges(node.ID, Out)
			must(tb, err)
			hyperedges, err := s.Hyperedges(node.ID)
			must(tb, err)
			lines = append(lines, fmt.Sprint(node, len(hyperedges)))
			for _, e := range edges {
				weight := "none"
				if e.Weight != nil {
					weight = fmt.Sprint(*e.Weight)
				}
				lines = append(lines, fmt.Sprint(e.From, e.To, e.Type, weight, e.Time.Unix(), e.Props))
			}
		}
		slices.Sort(lines)
		return lines, nil
	})
}

// randomLoad lists nodes of every label and edges of every type, so that a sync with it covers the whole database.
func randomLoad(seed uint64, keyed bool) func(*Loader) error {
	return func(l *Loader) error {
		r := rand.New(rand.NewPCG(seed, 2))
		var ids []string
		for i, number := range r.Perm(2000)[:1200] {
			ids = append(ids, fmt.Sprint("n", number))
			labels := [][]string{{"A"}, {"B"}, {"A", "B"}, nil}[i%4]
			_ = l.AddNode(Node{ID: ids[i], Labels: labels, Props: Props{"v": []float32{float32(number)}}}) // Load reports it.
		}
		slices.Sort(ids)
		for i, key := range r.Perm(3000)[:2000] {
			edge := Edge{From: ids[r.IntN(1+r.IntN(30))], To: ids[r.IntN(1+r.IntN(len(ids)))/100], Type: []string{"S", "T"}[i%2], Props: Props{"key": nil}}
			if r.IntN(2) == 0 {
				edge.Weight = new(float64(r.IntN(2)))
			}
			if r.IntN(2) == 0 {
				edge.Time = time.Unix(r.Int64N(2), 0)
			}
			if keyed && i%5 > 0 {
				edge.Props["key"] = key
				_ = l.AddKeyedEdge(edge, "key")
			} else {
				_ = l.AddEdge(edge)
			}
		}
		return l.AddHyperedge(Hyperedge{Members: []string{ids[0], ids[r.IntN(len(ids))]}})
	}
}

func TestSyncGivesWhatAFreshLoadWould(t *testing.T) {
	synced := openTest(t)
	for seed := range uint64(6) {
		fill, fresh := randomLoad(seed, seed%3 > 0), openTest(t)
		_, err := fresh.Load(background, LoadOptions{}, fill)
		must(t, err)
		before := describeGraph(t, synced)
		foreseen, err := synced.Load(background, LoadOptions{Sync: true, DryRun: true}, fill)
		must(t, err)
		wantEqual(t, "graph after a dry run", describeGraph(t, synced), before)

		counts := stats(t, synced)
		report, err := synced.Load(background, LoadOptions{Sync: true}, fill)
		must(t, err)
		wantEqual(t, "report", report, foreseen)
		wantEqual(t, "graph", describeGraph(t, synced), describeGraph(t, fresh))
		wantEqual(t, "nodes", counts.Nodes+report.Nodes.Added-report.Nodes.Removed, 1200)
		wantEqual(t, "edges", counts.Edges+report.Edges.Added-report.Edges.Removed, 2000)

		again, err := synced.Load(background, LoadOptions{Sync: true}, fill)
		must(t, err)
		wantEqual(t, "second report", again,
			LoadReport{Nodes: Counts{Unchanged: 1200}, Edges: Counts{Unchanged: 2000}, Hyperedges: Counts{Unchanged: 1}})
	}
}

func TestSyncLeavesOtherLabelsAndTypes(t *testing.T) {
	db := openTest(t)
	must(t, db.Update(func(tx *Tx) error {
		for id, label := range map[string]string{"ana": "User", "bo": "User", "dune": "Book"} {
			must(t, tx.AddNode(Node{ID: id, Labels: []string{label}}))
		}
		_, err := tx.AddHyperedge(Hyperedge{Members: []string{"ana", "bo"}, Type: "CLUB"})
		return err
	}))
	addEdges(t, db, Edge{From: "ana", To: "dune", Type: "READ"}, Edge{From: "bo", To: "dune", Type: "READ"},
		Edge{From: "ana", To: "dune", Type: "BOUGHT"}, Edge{From: "ana", To: "bare", Type: "SAW"})
	report, err := db.Load(background, LoadOptions{Sync: true}, func(l *Loader) error {
		must(t, l.AddNode(Node{ID: "ana", Labels: []string{"User"}}))
		must(t, l.AddHyperedge(Hyperedge{Members: []string{"ana"}, Type: "TEAM"}))
		return l.AddEdge(Edge{From: "ana", To: "emma", Type: "BOUGHT"})
	})
	must(t, err)
	wantEqual(t, "report", report, LoadReport{
		Nodes: Counts{Added: 1, Unchanged: 1, Removed: 1}, Edges: Counts{Added: 1, Removed: 2}, Hyperedges: Counts{Added: 1},
	})
	wantEqual(t, "types", stats(t, db).Types, map[string]int64{"READ": 1, "BOUGHT": 1, "SAW": 1})
}

func TestKeysFollowAnEdgeAndMustBeUnique(t *testing.T) {
	db := openTest(t)
	order := func(number int, to string, at int64) Edge {
		return Edge{From: "ana", To: to, Time: time.Unix(at, 0), Props: Props{"order": number}}
	}
	loadKeyed := func(edges ...Edge) (LoadReport, error) {
		return db.Load(background, LoadOptions{}, func(l *Loader) error {
			for _, edge := range edges {
				_ = l.AddKeyedEdge(edge, "order") // Load reports it.
			}
			return nil
		})
	}
	_, err := loadKeyed(order(1, "dune", 5), order(2, "dune", 5), order(3, "dune", 5))
	must(t, err)
	report, err := loadKeyed(order(4, "dune", 5), order(3, "emma", 5), order(2, "dune", 6), order(1, "dune", 5))
	must(t, err)
	wantEqual(t, "edges", report.Edges, Counts{Added: 2, Updated: 1, Unchanged: 1, Removed: 1})

	_, err = loadKeyed(order(9, "dune", 5), order(9, "emma", 5))
	wantError(t, err, ErrExists)
	addEdges(t, db, order(1, "emma", 5))
	_, err = loadKeyed(order(1, "dune", 5))
	wantError(t, err, ErrInvalid)
}

func TestAKeyMatchesItsStoredForm(t *testing.T) {
	for _, key := range []any{time.Unix(5, 0).In(time.FixedZone("east", 3600)), float32(0.1), time.Second} {
		db := openTest(t)
		for _, want := range []Counts{{Added: 1}, {Unchanged: 1}} {
			report, err := db.Load(background, LoadOptions{}, func(l *Loader) error {
				return l.AddKeyedEdge(Edge{From: "ana", To: "dune", Props: Props{"order": key}}, "order")
			})
			must(t, err)
			wantEqual(t, fmt.Sprintf("edges with a %T for a key", key), report.Edges, want)
		}
	}
}
