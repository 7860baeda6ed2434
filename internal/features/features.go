// Package features turns node properties into rows of numbers.
//
// Each property becomes a block of columns, in the way that suits its values. Each block of a row is scaled to unit
// length, so that properties count equally whatever their units. A node that lacks a property has zeros there.
package features

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Structure stands, in place of a property's name, for a node's counts and weight sums by edge type and direction.
const Structure = "_structure"

// Imported lists the property that an import of feature files fills, or is nil if no node has it.
func Imported(s *kv.Snapshot) []string {
	const property = "features"
	if s.Stats().Properties[property] > 0 || s.IsVectorProperty(property) {
		return []string{property}
	}
	return nil
}

// An Encoding is all that is needed to give another node its row.
type Encoding struct {
	Blocks []Block `json:"blocks"`
}

// A Block says how one property is encoded.
type Block struct {
	Property string `json:"property"`
	Kind     Kind   `json:"kind"`
	Columns  int    `json:"columns"`

	Knots      [][]float64 `json:"knots,omitempty"`      // for each number
	Categories []string    `json:"categories,omitempty"` // for Structure, the edge types
	Digests    []uint64    `json:"digests,omitempty"`    // of each category, whose text must not outlive an erased node
	Scales     []float32   `json:"scales,omitempty"`     // for each entry of a vector
	Means      []float32   `json:"means,omitempty"`      // for each entry of a dense vector
}

// A Kind is a way to encode values.
type Kind string

// The kinds.
const (
	Number   Kind = "number"   // and times: spread over the two nearest of a few quantiles
	Category Kind = "category" // a column for each value
	Text     Kind = "text"     // words, or the items of a list, hashed
	Vector   Kind = "vector"   // each entry divided by its usual size
	Counts   Kind = "counts"   // see Structure
)

// A Source is the nodes to encode.
type Source struct {
	Snapshot *kv.Snapshot
	Nodes    []uint32 // ascending
	// Types says which edges count for Structure, as in a walkers.Selection.
	Types []string
	// Extra, if set, gets a row from [Source.Apply] after the nodes.
	Extra *Node
}

// A Node is one that is not stored.
type Node struct {
	Props kv.Props
	Edges []Edge
}

// An Edge is one of a [Node].
type Edge struct {
	Type     string
	Weight   float64
	Incoming bool
}

// Columns returns the length of a row.
func (e Encoding) Columns() (columns int) {
	for _, block := range e.Blocks {
		columns += block.Columns
	}
	return columns
}

// Encode fits an encoding to the given properties, and returns a row for each node.
func (s Source) Encode(ctx context.Context, properties []string) (linalg.Sparse, Encoding, error) {
	var encoding Encoding
	for _, property := range properties {
		block, err := s.fit(ctx, property)
		if err != nil {
			return linalg.Sparse{}, Encoding{}, err
		}
		encoding.Blocks = append(encoding.Blocks, block)
	}
	rows, err := s.Apply(ctx, encoding)
	return rows, encoding, err
}

func (s Source) fit(ctx context.Context, property string) (Block, error) {
	if property == Structure {
		return s.fitStructure(ctx)
	}
	var seen survey
	if err := s.values(ctx, property, func(_ int, value any) { seen.add(value) }); err != nil {
		return Block{}, err
	}
	if seen.count == 0 {
		return Block{}, refusal.Errorf("none of the nodes has the property %q", property)
	}
	return seen.block(property)
}

// Apply returns a row for each node under an encoding that was fitted before.
func (s Source) Apply(ctx context.Context, encoding Encoding) (linalg.Sparse, error) {
	parts, count := make([]linalg.Sparse, len(encoding.Blocks)), len(s.Nodes)
	if s.Extra != nil {
		count++
	}
	for i, block := range encoding.Blocks {
		part, put := linalg.NewSparse(block.Columns), block.encoder()
		err := s.valuesOf(ctx, block, func(row int, value any) {
			for part.Rows() < row {
				part.EndRow()
			}
			put(&part, value)
			finishRow(&part)
		})
		if err != nil {
			return linalg.Sparse{}, err
		}
		for part.Rows() < count {
			part.EndRow()
		}
		parts[i] = part
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	rows := linalg.NewSparse(encoding.Columns())
	for row := range count {
		offset := uint32(0)
		for _, part := range parts {
			columns, values := part.Row(row)
			for i, column := range columns {
				rows.Add(offset+column, values[i])
			}
			offset += uint32(part.Cols)
		}
		rows.EndRow()
	}
	return rows, nil
}

func (s Source) valuesOf(ctx context.Context, block Block, visit func(row int, value any)) error {
	var extra any
	var err error
	if block.Kind == Counts {
		err = s.structure(ctx, block.Categories, func(row int, counts []float64) { visit(row, counts) })
		if s.Extra != nil {
			extra = s.Extra.structure(block.Categories)
		}
	} else if err = s.values(ctx, block.Property, visit); s.Extra != nil {
		extra = s.Extra.Props[block.Property]
	}
	if extra != nil {
		visit(len(s.Nodes), extra)
	}
	return err
}

// values visits, in order, the nodes that have a property.
func (s Source) values(ctx context.Context, property string, visit func(row int, value any)) error {
	row := 0
	each := func(node uint32, value any) error {
		row += slices.Index(s.Nodes[row:], node)
		visit(row, value)
		return ctx.Err()
	}
	if s.Snapshot.IsVectorProperty(property) {
		return s.Snapshot.ScanVectors(property, roaring.BitmapOf(s.Nodes...), func(node uint32, vector []float32) error { return each(node, vector) })
	}
	return s.Snapshot.PropertyValues(property, roaring.BitmapOf(s.Nodes...), each)
}

// finishRow sums the open row's entries that share a column, drops zeros, and scales it to unit length.
func finishRow(m *linalg.Sparse) {
	start := m.Starts[m.Rows()]
	entries := make([]uint64, len(m.Columns)-start)
	for i := range entries {
		entries[i] = uint64(m.Columns[start+i])<<32 | uint64(math.Float32bits(m.Values[start+i]))
	}
	slices.Sort(entries)
	m.Columns, m.Values = m.Columns[:start], m.Values[:start]
	for _, entry := range entries {
		column, value := uint32(entry>>32), math.Float32frombits(uint32(entry))
		if last := len(m.Columns) - 1; last >= start && m.Columns[last] == column {
			m.Values[last] += value
		} else if value != 0 {
			m.Add(column, value)
		}
	}
	linalg.Normalize(m.Values[start:])
	m.EndRow()
}
