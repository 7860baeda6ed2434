package embedder

import (
	"context"
	"runtime/debug"

	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/refusal"
)

// Structure stands, among a method's Features, for a node's counts and weight sums by edge type and direction.
const Structure = features.Structure

// attributes is what the encoder methods start from.
type attributes struct {
	rows     linalg.Sparse
	encoding features.Encoding
	graph    *nn.Graph
	// known says which vertices have an attribute or an edge. Of the others, nothing can be learned.
	known []bool
}

func (j *job) attributes(ctx context.Context, properties []string) (a attributes, err error) {
	source := features.Source{Snapshot: j.snapshot, Nodes: make([]uint32, j.graph.Len()), Types: j.selection.Types}
	for vertex := range source.Nodes {
		source.Nodes[vertex] = j.graph.Node(uint32(vertex))
	}
	if len(properties) == 0 {
		if properties = features.Imported(j.snapshot); properties == nil {
			properties = []string{Structure}
		}
	}
	for _, property := range properties {
		if info, _ := j.snapshot.VectorInfo(property); j.snapshot.HidesEdges() && info.Provenance != nil {
			return a, refusal.Errorf("the feature %q was trained on the edges that are to be hidden", property)
		}
	}
	if a.rows, a.encoding, err = source.Encode(ctx, properties); err != nil {
		return a, err
	}
	adjacency, err := j.graph.Matrix(ctx)
	if err != nil {
		return a, err
	}
	a.graph, a.known = nn.NewGraph(adjacency), make([]bool, j.graph.Len())
	for vertex := range a.known {
		a.known[vertex] = j.graph.Degree(uint32(vertex)) > 0 || a.rows.Starts[vertex+1] > a.rows.Starts[vertex]
	}
	a.rows = markEmptyRows(a.rows)
	return a, nil
}

// reclaim frees the last stage's matrices before the next makes its own. The collector would let the heap double first.
func (j *job) reclaim() {
	const largeGraph = 100_000
	if j.graph.Len() > largeGraph {
		debug.FreeOSMemory()
	}
}

// markEmptyRows adds a column that says "no attributes", so that such a node is not zero to an encoder.
func markEmptyRows(rows linalg.Sparse) linalg.Sparse {
	empty := 0
	for row := range rows.Rows() {
		if rows.Starts[row] == rows.Starts[row+1] {
			empty++
		}
	}
	if rows.Cols++; empty == 0 {
		return rows
	}
	marked := linalg.NewSparse(rows.Cols)
	for row := range rows.Rows() {
		if marked.AddRow(rows.Row(row)); rows.Starts[row] == rows.Starts[row+1] {
			marked.Add(uint32(rows.Cols-1), 0.1) // Faintly, so that neighbours' attributes outweigh it.
		}
		marked.EndRow()
	}
	return marked
}
