package embedder

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Structure stands, among a method's Features, for a node's counts and weight sums by edge type and direction.
const Structure = features.Structure

// importedFeatures is the property that an import of feature files fills.
const importedFeatures = "features"

// attributes is what the encoder methods start from.
type attributes struct {
	rows     linalg.Sparse
	encoding features.Encoding
	graph    *nn.Graph
	// known says which vertices have an attribute or an edge. Of the others, nothing can be learned.
	known []bool
}

func (j *job) attributes(ctx context.Context, properties []string) (a attributes, err error) {
	source := features.Source{Snapshot: j.snapshot, Nodes: make([]uint32, j.graph.Len()), Types: j.selection.Types, Hide: j.selection.Hide}
	for vertex := range source.Nodes {
		source.Nodes[vertex] = j.graph.Node(uint32(vertex))
	}
	if len(properties) == 0 {
		properties = []string{Structure}
		if j.snapshot.Stats().Properties[importedFeatures] > 0 || j.snapshot.HasVectors(importedFeatures) {
			properties = []string{importedFeatures}
		}
	}
	for _, property := range properties {
		if info, _ := j.snapshot.VectorInfo(property); j.selection.Hide != nil && info.Provenance != nil {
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

// A storedEncoder is what is kept beside the vectors of an encoder method.
type storedEncoder struct {
	Encoding features.Encoding `json:"encoding"`
	// Matrices is the maps that reduce the features, if there are any, and then the network's parameters in order.
	Matrices []storedMatrix `json:"matrices"`
}

type storedMatrix struct {
	Rows, Cols int
	Floats     []byte
}

// model returns the result of an encoder method.
func (a attributes) model(vectors linalg.Dense, n *network, projection ...linalg.Dense) (m *model, err error) {
	stored, matrices := storedEncoder{Encoding: a.encoding}, projection
	for _, w := range n.Values {
		matrices = append(matrices, w.Dense)
	}
	for _, matrix := range matrices {
		var floats []byte
		for row := range matrix.Rows {
			floats = append(floats, memory.Bytes(matrix.At(row))...)
		}
		stored.Matrices = append(stored.Matrices, storedMatrix{matrix.Rows, matrix.Cols, floats})
	}
	m = modelOf(vectors, a.known)
	m.stored, err = json.Marshal(stored)
	return m, err
}

// A Feature says how an embedding read one property.
type Feature struct {
	Property string `json:"property"`
	// Kind is "number", "category", "text", "vector", or for [Structure] "counts".
	Kind    string `json:"kind"`
	Columns int    `json:"columns"`
}

// FeaturesOf returns the features of the embedding in a property, or nil if its method uses none.
func FeaturesOf(s *kv.Snapshot, property string) ([]Feature, error) {
	encoded, err := s.Model(property)
	if err != nil || encoded == nil {
		return nil, err
	}
	var stored struct{ Encoding struct{ Blocks []Feature } }
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return nil, fmt.Errorf("%w: malformed model: %w", kv.ErrCorrupt, err)
	}
	return stored.Encoding.Blocks, nil
}
