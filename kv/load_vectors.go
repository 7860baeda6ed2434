package kv

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
)

// DefineVectors is as [Tx.DefineVectors].
func (l *Loader) DefineVectors(property string, dim int, metric Metric) error {
	if err := l.ready(); err != nil {
		return err
	}
	return l.must(l.before.db.defineVectors(l.change, property, dim, metric))
}

func (l *Loader) putVector(property string, node uint32, vector []float32) error {
	space := l.before.db.columnFor(l.change, property, len(vector)).Space
	loaded := l.vectors[property]
	if loaded == nil {
		loaded = newNodeValues()
		l.vectors[property] = loaded
	}
	if loaded.find(node) == 0 && l.change.base.set(spaceSet(space)).Contains(node) {
		if stored, err := l.before.Vector(property, node); err != nil || slices.Equal(stored, vector) {
			return err
		}
	}
	if l.change.markVector(property, node, vector != nil) {
		l.updated.Add(node)
		return l.putValue(loaded, node, memory.Bytes(vector))
	}
	return nil
}

// ChangedVectors counts, for each vector property that the load has named so far, the vectors that it changes.
func (l *Loader) ChangedVectors() map[string]int {
	counts := map[string]int{}
	for property, loaded := range l.vectors {
		counts[property] = loaded.count
	}
	return counts
}

// Vectors returns all vectors of a property as they will be after the load, for building an index over them. They
// are valid until the load is next added to.
func (l *Loader) Vectors(property string) (VectorInfo, VectorSource, error) {
	column, exists := l.change.catalog.Columns[property]
	if !exists {
		_, err := l.before.column(property)
		return VectorInfo{}, nil, err
	}
	source := loadedVectors{l, property, l.change.set(spaceSet(column.Space)).ToArray(), column.Dim}
	l.lent = 4 * int64(len(source.nodes))
	if size := l.lent * int64(column.Dim); size < l.FreeMemory()/4 {
		l.lent += size
		data, err := source.Rows(0, len(source.nodes), new([]float32))
		return column.VectorInfo, Vectors{Nodes: source.nodes, Dim: column.Dim, Data: data}, err
	}
	return column.VectorInfo, source, nil
}

// loadedVectors reads each vector from the load, or if that leaves it alone, from the database.
type loadedVectors struct {
	load     *Loader
	property string
	nodes    []uint32
	dim      int
}

func (v loadedVectors) Shape() (nodes []uint32, dim int) { return v.nodes, v.dim }

func (v loadedVectors) Rows(from, to int, room *[]float32) ([]float32, error) {
	*room = slices.Grow((*room)[:0], (to-from)*v.dim)[:(to-from)*v.dim]
	rows, kept := Vectors{Nodes: v.nodes[from:to], Dim: v.dim, Data: *room}, roaring.New()
	loaded := cmp.Or(v.load.vectors[v.property], &nodeValues{})
	reader := valueReader{from: &v.load.values, ahead: min(readAhead, (to-from)*(sizeBytes+4*v.dim))}
	for i, node := range rows.Nodes {
		at := loaded.find(node)
		if at == 0 {
			kept.Add(node)
			continue
		}
		value, err := reader.value(at)
		if err != nil {
			return nil, err
		}
		copy(memory.Bytes(rows.Row(i)), value)
	}
	if kept.IsEmpty() {
		return rows.Data, nil
	}
	return rows.Data, v.load.before.ScanVectors(v.property, kept, func(node uint32, vector []float32) error {
		row, _ := slices.BinarySearch(rows.Nodes, node)
		copy(rows.Row(row), vector)
		return nil
	})
}

// DropIndex is as [Tx.DropIndex].
func (l *Loader) DropIndex(property string) {
	if l.ready() == nil {
		l.change.dropIndex(property)
	}
}

// SetIndex replaces the index over a property with one that describes the load so far.
func (l *Loader) SetIndex(property string, build IndexBuilder) error {
	if err := l.ready(); err != nil {
		return err
	}
	index, err := l.stage.writeIndex(build)
	if err == nil {
		l.change.setIndex(property, index, noNodes)
	}
	return l.must(err)
}

func (l *Loader) writeVectors(ctx context.Context) error {
	for property, loaded := range l.vectors {
		column, groups := l.change.catalog.Columns[property], loaded.sortedGroups()
		meter := progress.Start(l.options.Progress, "writing vectors", len(groups)*groupNodes)
		groupsPerTable := max(1, tableBytes/2/(groupNodes*4*column.Dim)*len(groups)*groupNodes/max(loaded.count, 1))
		err := parallel.Ranges(ctx, l.Threads(), len(groups), groupsPerTable, func(_, from, to int) error {
			defer meter.Add((to - from) * groupNodes)
			return l.stage.write(func(vectors sink) error {
				return loaded.write(vectors, &l.values, numberedKey(spacePrefix, column.Space), groups[from:to])
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
