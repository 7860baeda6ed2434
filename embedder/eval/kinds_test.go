package eval

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// The future repeats some of a random past, and is otherwise random too. So only memory predicts anything.
func TestLinksByTimeReportNewPairsApart(t *testing.T) {
	edges := testgraph.Communities(1, 400, 5, 1)
	past := len(edges) * 4 / 5
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	edges = append(edges, edges[:len(edges)-past]...)
	for i := range edges {
		edges[i].Time = time.Unix(int64(min(i/past, 1)), 0)
	}
	db := testgraph.Open(t, nil, edges)
	rows := run(t, db, Links{Split: Split{ByTime: true, Train: 0.7}}, Options{})
	between(t, rows["edges in training"], 72, 78)
	between(t, rows["deepwalk"], 62, 80)
	between(t, rows["edges in training "+NewPairs], 50, 50)
	between(t, rows["deepwalk "+NewPairs], 40, 57)

	_, err := tryRun(t, planted(t, nil), Links{Split: Split{ByTime: true}}, Options{})
	testgraph.Fails(t, err, kv.ErrInvalid, "different times")
}

func TestLinksAreReportedByType(t *testing.T) {
	edges := testgraph.Communities(groups, groupSize, 5, 0)
	for _, edge := range testgraph.Communities(1, groups*groupSize, 2, 1) {
		edge.Type = "NOISE"
		edges = append(edges, edge)
	}
	rows := run(t, testgraph.Open(t, nil, edges), Links{Split: Split{Train: 0.7}}, Options{})
	between(t, rows["deepwalk type "+kv.DefaultType], 72, 95)
	between(t, rows["deepwalk type NOISE"], 35, 62)
	between(t, rows["common neighbours type NOISE"], 35, 62)
}

func TestAGivenSplitKeepsOnlyTheCopiesMarkedForTraining(t *testing.T) {
	edges := testgraph.Edges("a>b b>c c>d d>e e>f f>a")
	for _, c := range []struct{ list, part string }{{"a>c b>e", "test"}, {"c>a", "train"}, {"e>b", ""}} {
		for _, edge := range testgraph.Edges(c.list) {
			edge.Props = kv.Props{"split": c.part}
			edges = append(edges, edge)
		}
	}
	rows := run(t, testgraph.Open(t, nil, edges), Links{}, Options{})
	between(t, rows["edges in training"], 75, 75)
	between(t, rows["edges in training "+NewPairs], 50, 50)
}
