package kv

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A model is the graph as plainly as it can be held.
type model struct {
	nodes map[string]Node
	edges []Edge // oldest first
}

func (m model) clone() model { return model{maps.Clone(m.nodes), slices.Clone(m.edges)} }

func mergedProps(old, patch Props) Props {
	merged := Props{}
	maps.Copy(merged, old)
	maps.Copy(merged, patch)
	if maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil }); len(merged) == 0 {
		return nil
	}
	return merged
}

func (m *model) putNode(node Node) {
	old := m.nodes[node.ID]
	labels := slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Labels, node.Labels))))
	m.nodes[node.ID] = Node{node.ID, labels, mergedProps(old.Props, node.Props)}
}

func (m *model) addEdge(edge Edge) {
	m.putNode(Node{ID: edge.From})
	m.putNode(Node{ID: edge.To})
	edge.Props = mergedProps(nil, edge.Props)
	m.edges = append(m.edges, edge)
}

// loadEdges matches each row with the oldest equal edge that is not yet matched.
func (m *model) loadEdges(rows []Edge, appending bool) (counts Counts) {
	matched := make([]bool, len(m.edges))
rows:
	for _, row := range rows {
		for i := range matched {
			old := m.edges[i]
			if appending || matched[i] || old.From != row.From || old.To != row.To || old.Type != row.Type || old.Time != row.Time {
				continue
			}
			matched[i], m.edges[i].Props = true, mergedProps(old.Props, row.Props)
			if row.Weight != nil {
				m.edges[i].Weight = row.Weight
			}
			if describe(old) == describe(m.edges[i]) {
				counts.Unchanged++
			} else {
				counts.Updated++
			}
			continue rows
		}
		m.addEdge(row)
		counts.Added++
	}
	return counts
}

func describe(e Edge) string {
	weight := "none"
	if e.Weight != nil {
		weight = fmt.Sprint(*e.Weight)
	}
	return fmt.Sprint(e.From, "→", e.To, " ", e.Type, " ", weight, " ", e.Time, e.Props)
}

func (m model) compare(t *testing.T, s *Snapshot) {
	t.Helper()
	stored := map[string]Node{}
	for node, err := range s.Nodes() {
		must(t, err)
		stored[node.ID] = node
	}
	wantEqual(t, "nodes", stored, m.nodes)
	wantEqual(t, "edge count", s.Stats().Edges, int64(len(m.edges)))
	for id := range m.nodes {
		for _, direction := range []Direction{Both, Out, In} {
			for _, types := range [][]string{nil, {"A"}} {
				m.compareEdges(t, s, id, direction, types)
			}
		}
	}
}

func (m model) compareEdges(t *testing.T, s *Snapshot, id string, direction Direction, types []string) {
	t.Helper()
	var want, wantNeighbors, got []string
	for _, edge := range m.edges {
		out, in := edge.From == id && direction != In, edge.To == id && direction != Out
		if !out && !in || types != nil && edge.Type != types[0] {
			continue
		}
		if want = append(want, describe(edge)); out {
			wantNeighbors = append(wantNeighbors, edge.To)
		} else {
			wantNeighbors = append(wantNeighbors, edge.From)
		}
	}
	edges, err := s.Edges(id, direction, types...)
	must(t, err)
	for _, edge := range edges {
		got = append(got, describe(edge))
	}
	neighbors, err := s.Neighbors(id, direction, types...)
	must(t, err)
	sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	wantEqual(t, "edges of "+id, sorted(got), sorted(want))
	wantEqual(t, "neighbours of "+id, sorted(neighbors), slices.Compact(sorted(wantNeighbors)))
}

// A simulation applies the same random operations to a database and a model.
type simulation struct {
	*rand.Rand
	t     *testing.T
	nodes int
}

func pick[T any](r simulation, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r simulation) id() string { return fmt.Sprint("n", r.IntN(1+r.IntN(r.nodes))) }

func (r simulation) props() Props {
	props := Props{}
	for range r.IntN(3) {
		props[pick(r, "p", "q", "r")] = pick[any](r, nil, nil, true, int64(r.IntN(3)), 0.1, "Zoë", []any{"a", int64(1)},
			time.Unix(5, 7).UTC(), Sparse{[]uint32{0, 9}, []float32{1, 2}})
	}
	return props
}

func (r simulation) node() Node {
	node := Node{ID: r.id(), Labels: pick(r, nil, []string{"X"}, []string{"Y", "X"}), Props: r.props()}
	if r.IntN(3) == 0 {
		node.Props["v"] = []float32{float32(r.IntN(3)), 1}
	} else if r.IntN(5) == 0 {
		node.Props["v"] = nil
	}
	return node
}

func (r simulation) edge() Edge {
	return Edge{
		From: r.id(), To: r.id(), Type: pick(r, "A", "A", "A", "B"), Props: pick(r, nil, nil, r.props()),
		Weight: pick(r, nil, nil, new(0.0), new(1.0), new(-2.5)),
		Time:   pick(r, time.Time{}, time.Time{}, time.Unix(0, 0).UTC(), time.UnixMicro(-7).UTC()),
	}
}

// storedEdge picks an edge of the model, and finds its handle by its position among its parallels.
func (r simulation) storedEdge(tx *Tx, m *model) (int, Edge) {
	at, position := r.IntN(len(m.edges)), 0
	chosen := m.edges[at]
	parallel := func(e Edge) bool { return e.From == chosen.From && e.To == chosen.To && e.Type == chosen.Type }
	for _, earlier := range m.edges[:at] {
		if parallel(earlier) {
			position++
		}
	}
	edges, err := tx.Edges(chosen.From, Out, chosen.Type)
	must(r.t, err)
	edge, err := tx.Edge(slices.DeleteFunc(edges, func(e Edge) bool { return !parallel(e) })[position].ID)
	must(r.t, err)
	wantEqual(r.t, "edge", describe(edge), describe(chosen))
	return at, edge
}

func (r simulation) write(tx *Tx, m *model) {
	t, id := r.t, r.id()
	old, exists := m.nodes[id]
	switch choice := r.IntN(100); {
	case choice < 20:
		node := r.node()
		must(t, tx.PutNode(node))
		m.putNode(node)
	case choice < 25 && exists:
		must(t, tx.RemoveLabels(id, "X"))
		old.Labels = slices.Collect(slices.Values(slices.DeleteFunc(slices.Clone(old.Labels), func(l string) bool { return l == "X" })))
		m.nodes[id] = old
	case choice == 25 && exists:
		must(t, tx.DeleteNode(id))
		delete(m.nodes, id)
		m.edges = slices.DeleteFunc(m.edges, func(e Edge) bool { return e.From == id || e.To == id })
	case choice <= 25:
		wantError(t, tx.DeleteNode(id), ErrNoNode)
	case choice < 40 && len(m.edges) > 0:
		at, edge := r.storedEdge(tx, m)
		must(t, tx.DeleteEdge(edge.ID))
		wantError(t, tx.DeleteEdge(edge.ID), ErrNoEdge)
		m.edges = slices.Delete(m.edges, at, at+1)
	case choice < 55 && len(m.edges) > 0:
		at, edge := r.storedEdge(tx, m)
		fresh := r.edge()
		edge.Weight, edge.Time, edge.Props = fresh.Weight, fresh.Time, mergedProps(nil, fresh.Props)
		must(t, tx.UpdateEdge(edge))
		m.edges[at] = edge
	default:
		edge := r.edge()
		_, err := tx.AddEdge(edge)
		must(t, err)
		m.addEdge(edge)
	}
}

func (r simulation) load(db *DB, m *model, size int) {
	options, rows := LoadOptions{Append: r.IntN(3) == 0}, make([]Edge, r.IntN(size))
	report, err := db.Load(background, options, func(l *Loader) error {
		for range r.IntN(10) {
			node := r.node()
			must(r.t, l.PutNode(node))
			m.putNode(node)
		}
		for i := range rows {
			rows[i] = r.edge()
			must(r.t, l.AddEdge(rows[i]))
		}
		return nil
	})
	must(r.t, err)
	wantEqual(r.t, "edge report", report.Edges, m.loadEdges(rows, options.Append))
}

func (r simulation) run(rounds, loadSize int) {
	t, disk, m := r.t, vfs.NewCrashableMem(), model{nodes: map[string]Node{}}
	db, errAbort := openOn(t, disk), errors.New("abort")
	for range rounds {
		before := m.clone()
		must(t, db.View(func(old *Snapshot) error {
			abort := r.IntN(5) == 0
			if r.IntN(3) == 0 {
				r.load(db, &m, loadSize)
			} else if err := db.Update(func(tx *Tx) error {
				for range r.IntN(25) {
					r.write(tx, &m)
				}
				if m.compare(t, tx.Snapshot); abort {
					return errAbort
				}
				return nil
			}); abort {
				wantError(t, err, errAbort)
				m = before
			} else {
				must(t, err)
			}
			before.compare(t, old)
			return nil
		}))
		if r.IntN(5) == 0 { // Cut the power: whatever was not synced is lost.
			disk = disk.CrashClone(vfs.CrashCloneCfg{})
			must(t, db.Close())
			db = openOn(t, disk)
		}
		must(t, check(t, db))
	}
	must(t, db.View(func(s *Snapshot) error { m.compare(t, s); return nil }))
}

func TestRandomOperationsMatchModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("sparse/", seed), func(t *testing.T) {
			simulation{rand.New(rand.NewPCG(seed, 0)), t, 150}.run(20, 100)
		})
	}
	t.Run("lists longer than a chunk", func(t *testing.T) {
		simulation{rand.New(rand.NewPCG(1, 1)), t, 3}.run(15, 3000)
	})
}
