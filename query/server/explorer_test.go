package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder/plot"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// explorerMarkup would add an element and ask for a picture, if it were ever taken for HTML.
const explorerMarkup = `"><img id=injected src=injected.png></title><script>document.title='injected'</script>&amp;`

func explorerDB(tb testing.TB, nodes []kv.Node, edges []kv.Edge) *cairn.DB {
	tb.Helper()
	db, err := cairn.Open(tb.TempDir(), nil)
	testgraph.Must(tb, err)
	tb.Cleanup(func() { testgraph.Must(tb, db.Close()) })
	_, err = db.Load(tb.Context(), cairn.LoadOptions{}, testgraph.Fill(nodes, edges))
	testgraph.Must(tb, err)
	return db
}

// explorerTowns has 130 towns in a row, whose vectors lie along an arc. All are joined to a hub without a vector. Beside
// the last town is a node whose every text is markup, and "alone" has no edge.
func explorerTowns(tb testing.TB) *cairn.DB {
	tb.Helper()
	along := func(i int) []float32 {
		y, x := math.Sincos(float64(i*i)/20_000 + float64(i)/100)
		return []float32{float32(x), float32(y), 0}
	}
	var nodes []kv.Node
	var edges []kv.Edge
	for i := range 130 {
		id := strconv.Itoa(i)
		props := kv.Props{"Name": "Town " + id, "side": []string{"east", "west"}[i%2], "size": i, "embedding": along(i)}
		nodes = append(nodes, kv.Node{ID: id, Labels: []string{"Town"}, Props: props})
		edges = append(edges, kv.Edge{From: "hub", To: id, Type: "AIR"})
		if i > 0 {
			edges = append(edges, kv.Edge{From: strconv.Itoa(i - 1), To: id, Type: "ROAD"})
		}
	}
	nodes[7].Props["Name"], nodes[7].Props["code"], nodes[7].Props["serial"] = "São Tomé", "TMS", 1<<53+1
	odd := kv.Props{"Name": explorerMarkup, "side": explorerMarkup, explorerMarkup: explorerMarkup, "embedding": along(130)}
	nodes = append(nodes, kv.Node{ID: explorerMarkup, Labels: []string{"Town", explorerMarkup}, Props: odd}, kv.Node{ID: "alone"})
	return explorerDB(tb, nodes, append(edges, kv.Edge{From: "129", To: explorerMarkup, Type: explorerMarkup}))
}

func explore[In, Out any](tb testing.TB, db *cairn.DB, answer func(context.Context, *cairn.Snapshot, In) (Out, error), in In) (out Out) {
	tb.Helper()
	testgraph.Must(tb, db.View(func(s *cairn.Snapshot) (err error) {
		out, err = answer(tb.Context(), s, in)
		return err
	}))
	return out
}

func TestExplorerFindsTheBestFitsFirst(t *testing.T) {
	var nodes []kv.Node
	for i, name := range []string{"Newport", "Port Said", "PORT", "Porto", "Zürich", "Old Port of Zurich"} {
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(i), Props: kv.Props{"title": name, "code": "C" + strconv.Itoa(i)}})
	}
	db := explorerDB(t, nodes, testgraph.Edges("3>port 3>1 3>0 0>1 0>2"))
	for text, want := range map[string]string{
		"port":        "port|PORT|Porto|Port Said|Old Port of Zurich|Newport",
		"zurich":      "Zürich|Old Port of Zurich",
		"ZÜRICH  old": "Old Port of Zurich",
		"c3":          "Porto code C3",
		"3":           "Porto",
		"nowhere":     "",
		" ":           "",
	} {
		var got []string
		for _, node := range explore(t, db, findNodes, struct{ Text string }{text}).Nodes {
			got = append(got, strings.TrimSpace(node.Name+" "+node.Property+" "+node.Value))
		}
		testgraph.Equal(t, text, strings.Join(got, "|"), want)
	}
}

func TestExplorerStartsFromHubsAndTellingColors(t *testing.T) {
	o := explore(t, explorerTowns(t), overviewOf, struct{}{})
	testgraph.Equal(t, "first start", fmt.Sprint(o.Starts[0].ID, " ", o.Starts[0].Degree), "hub 130")
	testgraph.Equal(t, "colours", o.Colors[:2], []string{"label", "side"})
	testgraph.Equal(t, "empty database", len(explore(t, explorerDB(t, nil, nil), overviewOf, struct{}{}).Starts), 0)
}

func TestExplorerSpellsValues(t *testing.T) {
	day := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	got := valueText([]any{int64(1<<53 + 1), 2500000.5, 1e300, true, day, day.Add(time.Hour), []any{"a"}})
	testgraph.Equal(t, "list", got, "[9007199254740993, 2500000.5, 1e+300, true, 2024-03-01, 2024-03-01T01:00:00Z, [a]]")
	testgraph.Equal(t, "long text", valueText(strings.Repeat("é", 1<<20)), strings.Repeat("é", maxValueRunes)+"…")
}

func TestExplorerPagesThroughAHub(t *testing.T) {
	db := explorerTowns(t)
	var seen []string
	for page := range uint32(3) {
		n := explore(t, db, neighborhoodOf, neighborhoodChoice{ID: "hub", Page: page})
		testgraph.Equal(t, "first, total, pages, links", []int{n.First, n.Total, n.Pages, len(n.Links)}, []int{len(seen), 130, 3, len(n.Neighbors) - 1})
		for _, other := range n.Neighbors {
			testgraph.Equal(t, "id", other.ID, strconv.Itoa(len(seen)))
			seen = append(seen, other.ID)
		}
	}
	testgraph.Equal(t, "neighbours", len(seen), 130)
}

func TestExplorerCountsParallelEdgesAndLoops(t *testing.T) {
	db := explorerDB(t, nil, append(testgraph.Edges("a>b a>b b>a a>a b>c c>b"), kv.Edge{From: "c", To: "a", Type: "OTHER"}))
	n := explore(t, db, neighborhoodOf, neighborhoodChoice{ID: "a", Page: 9})
	testgraph.Equal(t, "ties", fmt.Sprint(n.Ties, n.Neighbors[0].Ties, n.Links), "[{EDGE out 3} {EDGE in 2} {OTHER in 1}] [{EDGE out 2} {EDGE in 1}] [[0 1]]")
	n = explore(t, db, neighborhoodOf, neighborhoodChoice{ID: "a", Type: "OTHER", Direction: kv.In})
	testgraph.Equal(t, "of one type", fmt.Sprint(n.Total, " ", n.Neighbors[0].ID), "1 c")
}

func TestExplorerGivesRareSharedNeighborsAsReasons(t *testing.T) {
	found := explore(t, explorerTowns(t), lookalikesOf, lookalikeSearch{ID: "20", Property: "embedding", Where: "n.size > 20", Unlinked: true})
	first := found.Hits[0]
	testgraph.Equal(t, "hit and reasons", []string{first.Name, first.Why.Shared[0].Name, first.Why.Shared[1].Name}, []string{"Town 22", "Town 21", "hub"})
}

func TestExplorerKeepsAMapUntilItsVectorsChange(t *testing.T) {
	db, maps := explorerTowns(t), newAtlas(walkers.Resources{})
	film := func(stop error) (frames []mapFrame) {
		testgraph.Equal(t, "error", db.View(func(s *cairn.Snapshot) error {
			return maps.stream(t.Context(), s, "embedding", func(f mapFrame) error {
				if frames = append(frames, f); len(frames) == 3 {
					return stop
				}
				return nil
			})
		}), stop)
		return frames
	}
	set := func(id string, props kv.Props) {
		testgraph.Must(t, db.Update(func(tx *cairn.Tx) error { return tx.SetProps(id, props) }))
	}
	film(errors.New("the page was closed"))
	frames := film(nil)
	last := frames[len(frames)-1]
	testgraph.Equal(t, "nodes, then places alone", []int{len(frames[0].Nodes), len(last.Nodes), len(last.XY)}, []int{131, 0, 262})
	testgraph.Equal(t, "done", []float64{frames[0].Done, last.Done}, []float64{0, 1})

	set("0", kv.Props{"Name": "Renamed"})
	again := film(nil)
	testgraph.Equal(t, "after another write", []any{len(again), again[0].XY, again[0].Nodes[0].Name}, []any{1, last.XY, "Renamed"})
	for _, id := range []string{"0", "hub"} {
		set(id, kv.Props{"embedding": []float32{0, 0, 1}})
		testgraph.Equal(t, "frames after a new vector for "+id, len(film(nil)), len(frames))
	}
}

func TestExplorerShowsThePlaneWhileAnotherMapHasTheTurn(t *testing.T) {
	maps, frames := newAtlas(walkers.Resources{}), 0
	maps.turn <- struct{}{}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	err := explorerTowns(t).View(func(s *cairn.Snapshot) error {
		return maps.stream(ctx, s, "embedding", func(mapFrame) error {
			frames++
			leave()
			return nil
		})
	})
	testgraph.Fails(t, err, context.Canceled)
	testgraph.Equal(t, "frames", frames, 1)
}

func TestExplorerPlacesAbsentNodesAtTheirNearest(t *testing.T) {
	db := explorerTowns(t)
	rows := explore(t, db, standIns, standInSearch{"embedding", []uint32{10, 50, 90, 1 << 30}, []uint32{3, 55, 120, 1 << 31}})
	testgraph.Equal(t, "rows", rows, map[uint32]int{3: 0, 55: 1, 120: 2})
	for _, nodes := range [][]uint32{{2, 1}, slices.Repeat([]uint32{1}, plot.DefaultSample+1)} {
		testgraph.Fails(t, db.View(func(s *cairn.Snapshot) error {
			_, err := colorGroups(t.Context(), s, colorChoice{"side", nodes})
			return err
		}), kv.ErrInvalid, "ascending")
	}
}
