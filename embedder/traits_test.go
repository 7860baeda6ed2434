package embedder

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

func TestTraitsNameTheKindOfGraph(t *testing.T) {
	ring := func(size int, change func(i int, edge *kv.Edge)) (edges []kv.Edge) {
		for i := range size {
			edges = append(edges, kv.Edge{From: strconv.Itoa(i % 3000), To: strconv.Itoa((i + 1 + i/3000*2) % min(size, 3000))})
			change(i, &edges[i])
		}
		return edges
	}
	labelled := func(count int, labels ...string) (nodes []kv.Node) {
		for i := range count {
			nodes = append(nodes, kv.Node{ID: strconv.Itoa(i), Labels: []string{labels[i%len(labels)]}})
		}
		return nodes
	}
	plain, toItems := func(int, *kv.Edge) {}, func(_ int, e *kv.Edge) { e.To = "item" + e.To }
	typed := func(i int, e *kv.Edge) { e.Type = fmt.Sprint("T", i%2) }
	rated := func(i int, e *kv.Edge) { e.Weight, e.Time = new(float64(i%4-1)), time.Unix(int64(i), 0) }
	const large = 2*sampleRuns*runArcs + 1
	for _, c := range []struct {
		nodes     []kv.Node
		edges     []kv.Edge
		selection walkers.Selection
		want      string
		notes     int // for deepwalk
	}{
		{nil, ring(12, plain), walkers.Selection{}, "plain", 0},
		{nil, ring(large, plain), walkers.Selection{}, "plain", 0},
		{nil, ring(large, toItems), walkers.Selection{}, "two sides", 1},
		{labelled(12, "User", "Book"), ring(12, plain), walkers.Selection{}, "labels, two sides", 1},
		{labelled(12, "A", "B", "C"), ring(12, func(i int, e *kv.Edge) { e.Type = fmt.Sprint("T", i%3) }), walkers.Selection{}, "labels", 1},
		{labelled(12, "A", "A", "A", "B", "B", "B"), ring(12, plain), walkers.Selection{}, "plain", 0},
		{nil, ring(13, typed), walkers.Selection{}, "types", 1},
		{nil, ring(13, typed), walkers.Selection{Types: []string{"T0"}}, "plain", 0},
		{nil, ring(12, rated), walkers.Selection{}, "signs, times", 1},
		{[]kv.Node{{ID: "0", Props: kv.Props{"age": 3}}, {ID: "1", Props: kv.Props{"age": 4}}}, ring(3, plain), walkers.Selection{}, "attributes", 0},
	} {
		testgraph.Must(t, testgraph.Open(t, c.nodes, c.edges).View(func(s *kv.Snapshot) error {
			traits, err := Traits(t.Context(), s, c.selection)
			testgraph.Must(t, err)
			var names []string
			for _, trait := range traits {
				names = append(names, trait.Name)
				notes, err := Overlooked(t.Context(), s, trait.Methods[0], c.selection)
				testgraph.Must(t, err)
				testgraph.Equal(t, "its own method is warned of "+trait.Name, strings.Contains(fmt.Sprint(notes), trait.Detail), false)
			}
			testgraph.Equal(t, "traits", strings.Join(names, ", "), c.want)
			notes, err := Overlooked(t.Context(), s, "deepwalk", c.selection)
			testgraph.Equal(t, fmt.Sprint("notes ", notes), len(notes), c.notes)
			return err
		}))
	}
}
