package embedder

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const (
	villages, villagers = 4, 50
	// The nodes from firstLate on arrive after training.
	firstLate = villages*villagers - 16
)

// village returns a graph of communities without its last nodes, and the call that adds those.
func village(tb testing.TB) (db *kv.DB, arrive func()) {
	tb.Helper()
	var nodes [2][]kv.Node
	var edges [2][]kv.Edge
	for number := range villages * villagers {
		node := kv.Node{ID: strconv.Itoa(number), Props: kv.Props{"features": fmt.Sprint("kind ", number%villages)}}
		nodes[min(number/firstLate, 1)] = append(nodes[min(number/firstLate, 1)], node)
	}
	for _, edge := range testgraph.Communities(villages, villagers, 5, 0.03) {
		from, _ := strconv.Atoi(edge.From)
		to, _ := strconv.Atoi(edge.To)
		edges[max(from, to)/firstLate] = append(edges[max(from, to)/firstLate], edge)
	}
	db = testgraph.Open(tb, nodes[0], edges[0])
	return db, func() {
		_, err := db.Load(tb.Context(), kv.LoadOptions{}, testgraph.Fill(nodes[1], edges[1]))
		testgraph.Must(tb, err)
	}
}

func brief(tb testing.TB, name string) Method {
	tb.Helper()
	settings := map[string]any{"dim": 16, "walks": 5, "length": 20, "epochs": 40, "samples": 300, "hidden": 16}
	known := SettingNames(methods[slices.IndexFunc(methods, func(m Method) bool { return m.Name() == name })])
	maps.DeleteFunc(settings, func(setting string, _ any) bool { return !slices.Contains(known, setting) })
	method, err := NewMethod(name, settings)
	testgraph.Must(tb, err)
	return method
}

func statsOf(tb testing.TB, db *kv.DB) (stats kv.VectorStats) {
	tb.Helper()
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error { stats = s.Stats().Vectors[property]; return nil }))
	return stats
}

func TestAnUpdatePlacesNewNodesAndLeavesTheRest(t *testing.T) {
	for _, name := range []string{"deepwalk", "node2vec", "line", "spectral", "netmf", "fastrp", "status", "community", "attributed", "gae", "vgae", "graphsage"} {
		t.Run(name, func(t *testing.T) {
			db, arrive := village(t)
			embed(t, db, brief(t, name))
			before := embed(t, db, nil, Seed(1)) // A retraining, so that the model has been rotated.
			arrive()
			after := embed(t, db, nil, Update())
			testgraph.Equal(t, "vectors", len(after), villages*villagers)
			late := map[string][]float32{}
			for id, vector := range after {
				if before[id] == nil {
					late[id] = vector
				} else {
					testgraph.Equal(t, "an old vector", vector, before[id])
				}
			}
			for id, vector := range late {
				before[id] = vector
				number, _ := strconv.Atoi(id)
				if like, _ := strconv.Atoi(nearest(before, id)); like%villages != number%villages {
					t.Errorf("%s is nearest to %d, of another community", id, like)
				}
				delete(before, id)
			}
		})
	}
}

func place(tb testing.TB, db *kv.DB, ids ...string) error {
	tb.Helper()
	return db.Update(func(tx *kv.Tx) error { return new(Placer).Place(tb.Context(), tx, property, ids...) })
}

func TestAForwardPassGivesTheTrainedVector(t *testing.T) {
	for encoder := range encoders {
		db := testgraph.Open(t, nil, testgraph.Edges("a>b a>c b>c c>d d>e e>f e>g f>h g>i i>j i>k"))
		embed(t, db, GAE{Dim: 8, Hidden: 8, Epochs: 5, Encoder: encoder})
		trained := embed(t, db, nil, Seed(3))
		testgraph.Must(t, place(t, db, slices.Collect(maps.Keys(trained))...))
		for id, vector := range stored(t, db) {
			if like := cosine(vector, trained[id]); like < 0.9999 && encoder != SageLSTM { // That reads neighbours in order.
				t.Errorf("%s: %s has a cosine of %v with its trained vector", encoder, id, like)
			}
		}
	}
}

func TestANewcomerTakesTheRoleAndStatusOfItsLike(t *testing.T) {
	var edges []kv.Edge
	star := func(hub, anchor string) {
		for leaf := range 12 {
			edges = append(edges, kv.Edge{From: hub, To: fmt.Sprint(hub, "-", leaf)})
		}
		edges = append(edges, kv.Edge{From: hub, To: anchor})
	}
	for hub := range 12 {
		star(fmt.Sprint("hub", hub), fmt.Sprint("hub", (hub+1)%12))
	}
	trainedOn := len(edges)
	star("new", "hub0")
	for _, method := range []Method{Struc2Vec{Dim: 16}, Status{Dim: 16}} {
		db := testgraph.Open(t, nil, edges[:trainedOn])
		embed(t, db, method)
		embed(t, db, nil, Seed(1))
		_, err := db.Load(t.Context(), kv.LoadOptions{}, testgraph.Fill(nil, edges[trainedOn:]))
		testgraph.Must(t, err)
		v := embed(t, db, nil, Update())
		if method.Name() == "status" && !(v["new"][0] > v["hub5-1"][0] && v["new-1"][0] < v["hub5"][0] && v["new"][0] > v["new-1"][0]) {
			t.Errorf("the new hub and leaf have the statuses %v and %v", v["new"][0], v["new-1"][0])
		}
		if method.Name() == "struc2vec" && (cosine(v["new"], v["hub5"]) <= cosine(v["new"], v["hub5-1"]) || cosine(v["new-1"], v["hub5-1"]) <= cosine(v["new-1"], v["hub5"])) {
			t.Error("the new hub and leaf do not have the roles of hub and leaf")
		}
	}
}

func addEdges(tb testing.TB, db *kv.DB, list string) {
	tb.Helper()
	testgraph.Must(tb, db.Update(func(tx *kv.Tx) (err error) {
		for _, edge := range testgraph.Edges(list) {
			_, err = tx.AddEdge(edge)
			testgraph.Must(tb, err)
		}
		return nil
	}))
}

func TestAnUpdateFollowsChainsAndReportsWhatItCannotReach(t *testing.T) {
	db, _ := village(t)
	embed(t, db, brief(t, "community"))
	addEdges(t, db, "z>y y>x x>0 far>off")
	report, err := tryEmbed(t, db, nil, Update())
	testgraph.Must(t, err)
	testgraph.Equal(t, "placed", report.Embedded, 3)
	testgraph.Equal(t, "skipped", report.Skipped, []string{"far", "off"})
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		z, err := s.Node("z")
		old, _ := s.Node("0")
		testgraph.Equal(t, "community", z.Props["embedding_community"], old.Props["embedding_community"])
		return err
	}))
	testgraph.Fails(t, place(t, db, "0", "far"), kv.ErrNoVector, `"far"`, "none of its edges")
	_, err = tryEmbed(t, db, nil, Update(), Seed(2))
	testgraph.Fails(t, err, kv.ErrInvalid, "takes none")
}

func TestARefreshMovesOnlyTheRewired(t *testing.T) {
	db, _ := village(t)
	addEdges(t, db, "mover>0")
	before := embed(t, db, brief(t, "deepwalk"))
	addEdges(t, db, "mover>1 mover>5 mover>9 mover>13")
	stats := statsOf(t, db)
	testgraph.Equal(t, "changed edges and stale nodes", []int64{stats.EdgesChanged, stats.Stale}, []int64{4, 5})
	after := embed(t, db, nil, Refresh())
	if cosine(after["mover"], after["17"]) <= cosine(after["mover"], after["4"]) {
		t.Error("the mover has not followed its edges")
	}
	testgraph.Equal(t, "a bystander", after["0"], before["0"])
	testgraph.Equal(t, "stale nodes", statsOf(t, db).Stale, 0)
}

func TestAVectorForAStrangerIsTheOneThatItWouldGet(t *testing.T) {
	props := kv.Props{"features": "red"}
	for _, name := range []string{"deepwalk", "gae", "struc2vec"} {
		db := testgraph.Open(t, []kv.Node{{ID: "a", Props: props}, {ID: "f", Props: kv.Props{"features": "blue"}}}, testgraph.Edges("a>b a>c b>c c>d d>e e>f e>g f>h"))
		embed(t, db, brief(t, name))
		var guessed []float32
		testgraph.Must(t, db.View(func(s *kv.Snapshot) (err error) {
			_, err = new(Placer).VectorFor(t.Context(), s, property, kv.Node{ID: "new"}, testgraph.Edges("a>b"))
			testgraph.Fails(t, err, kv.ErrInvalid, "does not start or end")
			guessed, err = new(Placer).VectorFor(t.Context(), s, property, kv.Node{ID: "new", Props: props}, testgraph.Edges("new>a h>new"))
			return err
		}))
		addEdges(t, db, "new>a h>new")
		testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.SetProps("new", props) }))
		testgraph.Must(t, place(t, db, "new"))
		if like := cosine(guessed, stored(t, db)["new"]); like < 0.99 {
			t.Errorf("%s: the two have a cosine of %v", name, like)
		}
	}
}

func meanCosine(a, b map[string][]float32) (mean float64) {
	for id := range a {
		mean += cosine(a[id], b[id]) / float64(len(a))
	}
	return mean
}

func TestARetrainingLandsInTheSameSpace(t *testing.T) {
	for _, name := range []string{"deepwalk", "netmf", "gae"} {
		db, arrive := village(t)
		before := embed(t, db, brief(t, name))
		arrive()
		if like := meanCosine(before, embed(t, db, nil, Seed(1))); like < 0.85 {
			t.Errorf("%s: old and new vectors have a mean cosine of %v", name, like)
		}
		if like := meanCosine(before, embed(t, db, nil, Seed(2), Fresh())); like > 0.6 && name != "netmf" {
			t.Errorf("%s: a fresh start has a mean cosine of %v with the old", name, like)
		}
	}
}

func TestANodePlacedDuringTrainingIsPlacedAgainByTheNewModel(t *testing.T) {
	db, _ := village(t)
	embed(t, db, brief(t, "deepwalk"))
	placed := false
	_, err := Embed(t.Context(), db, walkers.Resources{Threads: 1}, property, nil, Seed(1), Fresh(), Progress(func(string, int64, int64) {
		if !placed {
			placed = true
			addEdges(t, db, "new>0")
			testgraph.Must(t, place(t, db, "new"))
		}
	}))
	testgraph.Must(t, err)
	if v := stored(t, db); v["new"] == nil || cosine(v["new"], v["0"]) < 0.999 {
		t.Error("the new node is not beside its only neighbour")
	}
	stats := statsOf(t, db)
	testgraph.Equal(t, "changed edges and stale nodes", []int64{stats.EdgesChanged, stats.Stale}, []int64{1, 1})
}
