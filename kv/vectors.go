package kv

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/memory"
)

// A Metric says how alike two vectors are.
type Metric string

// The metrics.
const (
	Cosine    Metric = "cosine"
	Dot       Metric = "dot"
	Euclidean Metric = "euclidean"
)

// Check returns [ErrInvalid] unless m is one of the metrics.
func (m Metric) Check() error {
	if m != Cosine && m != Dot && m != Euclidean {
		return invalid("the metric must be cosine, dot or euclidean, not %q", string(m))
	}
	return nil
}

// VectorInfo describes a vector property. Among nodes, a property holds either dense vectors of one dimension or
// ordinary values, never both.
type VectorInfo struct {
	Dim    int    `json:"dim"`
	Metric Metric `json:"metric"` // empty means Cosine
	// Provenance is the embedder's record of how the vectors were made. It is empty for an application's own.
	Provenance json.RawMessage `json:"provenance,omitempty"`
	// Companion names an ordinary property that was made with the vectors, such as their communities. It is theirs:
	// it goes when they are replaced or dropped.
	Companion string `json:"companion,omitempty"`
	// SideOf names the vector property that this one belongs to, if any; see [Draft.Side].
	SideOf string `json:"side_of,omitempty"`
}

// VectorInfo describes a vector property, or returns [ErrNoVector].
func (s *Snapshot) VectorInfo(property string) (VectorInfo, error) {
	column, err := s.column(property)
	return column.VectorInfo, err
}

// IsVectorProperty reports whether a property is a vector property.
func (s *Snapshot) IsVectorProperty(property string) bool {
	_, exists := s.state.catalog.Columns[property]
	return exists
}

func (s *Snapshot) column(property string) (column, error) {
	columns := s.state.catalog.Columns
	if found, ok := columns[property]; ok {
		return found, nil
	}
	if len(columns) == 0 {
		return column{}, fmt.Errorf("%w property %q: embed the graph or store vectors first", ErrNoVector, property)
	}
	others := strings.Join(slices.Sorted(maps.Keys(columns)), ", ")
	return column{}, fmt.Errorf("%w property %q: the database has %s", ErrNoVector, property, others)
}

// VectorSet returns the numbers of the nodes that have a vector in property. The caller may modify the set.
func (s *Snapshot) VectorSet(property string) *roaring.Bitmap {
	return s.state.set(spaceSet(s.state.catalog.Columns[property].Space)).Clone() // No space has the number 0.
}

// Vector returns the vector of the node with the given number, or [ErrNoVector].
func (s *Snapshot) Vector(property string, node uint32) ([]float32, error) {
	column, err := s.column(property)
	if err != nil {
		return nil, err
	}
	vector := make([]float32, column.Dim)
	found, err := s.get(vectorKey(column.Space, node), func(value []byte) error { return decodeVector(vector, value) })
	if err != nil || found {
		return vector, err
	}
	id, err := s.ID(node)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("node %q has %w in %q", id, ErrNoVector, property)
}

// Vectors reads all vectors of a property into memory.
func (s *Snapshot) Vectors(ctx context.Context, property string) (Vectors, error) {
	holders, dim := s.VectorSet(property), s.state.catalog.Columns[property].Dim
	count := int(holders.GetCardinality())
	all := Vectors{Nodes: make([]uint32, 0, count), Dim: dim, Data: make([]float32, 0, count*dim)}
	err := s.ScanVectors(property, holders, func(node uint32, vector []float32) error {
		all.Nodes, all.Data = append(all.Nodes, node), append(all.Data, vector...)
		return ctx.Err()
	})
	return all, err
}

// ScanVectors passes to visit, in order, the vector of each of nodes that has one. visit must not keep the slice.
func (s *Snapshot) ScanVectors(property string, nodes *roaring.Bitmap, visit func(node uint32, vector []float32) error) error {
	column, err := s.column(property)
	if err != nil {
		return err
	}
	vector := make([]float32, column.Dim)
	return s.scanNodes(numberedKey(spacePrefix, column.Space), nodes, func(node uint32, value []byte) error {
		if err := decodeVector(vector, value); err != nil {
			return err
		}
		return visit(node, vector)
	})
}

func decodeVector(into []float32, value []byte) error {
	if len(value) != 4*len(into) {
		return corrupt("a vector of %d dimensions has %d bytes", len(into), len(value))
	}
	copy(memory.Bytes(into), value)
	return nil
}

// checkVectorName reports why property could not hold vectors.
func (s *state) checkVectorName(property string) error {
	if key, known := s.catalog.Keys.numbers[property]; property == idProperty || known && s.holders.of(key) > 0 {
		return invalid("property %q holds values that are not vectors; choose another name", property)
	}
	return checkName("the property name", property)
}

func (s *state) checkVectorInfo(property string, info VectorInfo) error {
	return cmp.Or(s.checkVectorName(property), s.checkCompanion(property, info.Companion), checkDimensions(info.Dim), cmp.Or(info.Metric, Cosine).Check())
}

func (c *change) checkColumnTakes(property string, vector []float32) error {
	if err := checkVector(vector); err != nil {
		return fmt.Errorf("property %q: %w", property, err)
	}
	column, exists := c.catalog.Columns[property]
	if !exists {
		return c.checkVectorName(property)
	}
	if len(vector) != column.Dim {
		return invalid("property %q holds vectors of %d dimensions, not %d", property, column.Dim, len(vector))
	}
	return nil
}

// setColumn records a vector property. An index that was built for what it held before is dropped.
func (c *change) setColumn(property string, to column) {
	to.Metric = cmp.Or(to.Metric, Cosine)
	c.dropIndex(property)
	c.editCatalog().Columns[strings.Clone(property)] = to
}

// columnFor returns the column of a vector property, and starts one if need be. A new one has an empty index, so
// that its vectors are in the journal until there are enough to build one from.
func (db *DB) columnFor(c *change, property string, dim int) column {
	if _, exists := c.catalog.Columns[property]; !exists {
		c.setColumn(property, column{VectorInfo: VectorInfo{Dim: dim}, Space: db.newSpace()})
		c.setIndex(strings.Clone(property), indexRecord{Space: db.newSpace()}, noNodes)
	}
	return c.catalog.Columns[property]
}

func (db *DB) defineVectors(c *change, property string, dim int, metric Metric) error {
	if err := c.checkVectorInfo(property, VectorInfo{Dim: dim, Metric: metric}); err != nil {
		return err
	}
	column := db.columnFor(c, property, dim)
	if column.Dim != dim {
		return invalid("property %q holds vectors of %d dimensions, not %d", property, column.Dim, dim)
	}
	if metric != "" && metric != column.Metric {
		_, indexed := c.catalog.Indexes[property]
		column.Metric = metric
		if c.setColumn(property, column); indexed {
			c.setIndex(property, indexRecord{Space: db.newSpace()}, c.set(spaceSet(column.Space)))
		}
	}
	return nil
}

// DefineVectors starts a vector property, or changes the metric of one; an empty metric changes nothing. Without it,
// the first vector written to a property sets its dimension, and its metric is [Cosine].
func (tx *Tx) DefineVectors(property string, dim int, metric Metric) error {
	if err := tx.ready(); err != nil {
		return err
	}
	return tx.db.defineVectors(tx.change, property, dim, metric)
}

// DropVectors removes a vector property from every node, with its index, companion and sides, or returns [ErrNoVector].
func (tx *Tx) DropVectors(property string) error {
	_, err := tx.column(property)
	if err := cmp.Or(tx.ready(), err, tx.change.checkOwner(property, "")); err != nil {
		return err
	}
	if err := tx.replaceCompanion(context.Background(), property, "", noNodes, nil); err != nil {
		return err
	}
	for _, name := range append(tx.Sides(property), property) {
		tx.change.dropColumn(name)
	}
	return nil
}

func (c *change) dropColumn(property string) {
	if column, exists := c.catalog.Columns[property]; exists {
		c.editSet(spaceSet(column.Space)).Clear()
		c.editSet(rewiredSet(column.Space)).Clear()
		c.dropIndex(property)
		delete(c.editCatalog().Columns, property)
	}
}

// writeVector stores a checked vector, or removes the node's if vector is nil.
func (tx *Tx) writeVector(property string, node uint32, vector []float32) error {
	space := tx.db.columnFor(tx.change, property, len(vector)).Space
	if !tx.change.markVector(property, node, vector != nil) {
		return nil
	}
	return setOrDelete(tx.sink(), vectorKey(space, node), memory.Bytes(vector))
}

// markVector keeps the books for a vector that is written or removed. It returns false if there was none to remove.
func (c *change) markVector(property string, node uint32, present bool) bool {
	holders := spaceSet(c.catalog.Columns[property].Space)
	switch {
	case present && !c.set(holders).Contains(node):
		c.editSet(holders).Add(node)
	case !present && !c.set(holders).Contains(node):
		return false
	case !present:
		c.editSet(holders).Remove(node)
	}
	c.touch(property, node)
	return true
}
