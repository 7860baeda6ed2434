package eval

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const groups, groupSize = 4, 50

var (
	team = linalg.Team{Threads: 2}
	// quick trains in a few milliseconds.
	quick = Embedding{Record: embedder.Provenance{Method: "deepwalk", Settings: map[string]any{"dim": 16, "length": 20}}}
)

// planted returns a graph of communities, whose nodes have their community as "class" and whatever more adds.
func planted(tb testing.TB, more func(node int, props kv.Props)) *kv.DB {
	tb.Helper()
	nodes := make([]kv.Node, groups*groupSize)
	for i := range nodes {
		nodes[i] = kv.Node{ID: strconv.Itoa(i), Props: kv.Props{"class": i % groups}}
		if more != nil {
			more(i, nodes[i].Props)
		}
	}
	return testgraph.Open(tb, nodes, testgraph.Communities(groups, groupSize, 5, 0.05))
}

func tryRun(tb testing.TB, db *kv.DB, task Task, options Options) (result Result, err error) {
	tb.Helper()
	if options.Embeddings == nil {
		options.Embeddings = []Embedding{quick}
	}
	err = db.View(func(s *kv.Snapshot) error {
		result, err = Run(tb.Context(), s, task, options)
		return err
	})
	return result, err
}

// run returns the rows by name and part.
func run(tb testing.TB, db *kv.DB, task Task, options Options) map[string]Row {
	tb.Helper()
	result, err := tryRun(tb, db, task, options)
	testgraph.Must(tb, err)
	rows := map[string]Row{}
	for _, row := range result.Rows {
		rows[strings.TrimSpace(row.Name+" "+row.Part)] = row
	}
	return rows
}

func store(tb testing.TB, db *kv.DB, property string, method embedder.Method) {
	tb.Helper()
	_, err := embedder.Embed(tb.Context(), db, walkers.Resources{Threads: 2}, property, method, embedder.NoIndex())
	testgraph.Must(tb, err)
}

func between(tb testing.TB, row Row, low, high float64) {
	tb.Helper()
	if len(row.Scores) == 0 || !(row.Scores[0] >= low && row.Scores[0] <= high) {
		tb.Errorf("%q scores %v, want from %v to %v", row.Name, row.Scores, low, high)
	}
}

func near(tb testing.TB, what string, got, want, tolerance float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		tb.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// randomPoints returns points, and the same as a plain matrix.
func randomPoints(r *rand.Rand, rows, dense, sparse int) (points, [][]float64) {
	p, plain := points{linalg.Dense{Rows: rows}, linalg.NewSparse(sparse)}, make([][]float64, rows)
	if dense > 0 {
		p.dense = linalg.NewDense(rows, dense)
	}
	for row := range plain {
		plain[row] = make([]float64, dense+sparse)
		for column := range plain[row] {
			value := float32(r.NormFloat64())
			switch {
			case column < dense:
				p.dense.At(row)[column] = value
			case r.IntN(3) == 0:
				p.sparse.Add(uint32(column-dense), value)
			default:
				value = 0
			}
			plain[row][column] = float64(value)
		}
		p.sparse.EndRow()
	}
	return p, plain
}
