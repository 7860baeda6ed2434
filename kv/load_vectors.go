package kv

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/progress"
)

// loadedVectors is the vectors of one property that a load changes. A nil vector is a removal.
type loadedVectors struct {
	byNode map[uint32][]float32
	slab   []float32 // where the next copies go, so that a million vectors are not a million allocations
}

const slabFloats = 1 << 20

func (v *loadedVectors) put(node uint32, vector []float32) {
	if vector != nil {
		if len(v.slab) < len(vector) {
			v.slab = make([]float32, min(slabFloats, (len(v.byNode)+1)*len(vector)))
		}
		copy(v.slab, vector)
		vector, v.slab = v.slab[:len(vector):len(vector)], v.slab[len(vector):]
	}
	v.byNode[node] = vector
}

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
		loaded = &loadedVectors{byNode: map[uint32][]float32{}}
		l.vectors[property] = loaded
	}
	if _, again := loaded.byNode[node]; !again && l.change.base.set(spaceSet(space)).Contains(node) {
		if stored, err := l.before.Vector(property, node); err != nil || slices.Equal(stored, vector) {
			return err
		}
	}
	if l.change.markVector(property, node, vector != nil) {
		loaded.put(node, vector)
		l.updated.Add(node)
	}
	return nil
}

// ChangedVectors counts, for each vector property that the load has named so far, the vectors that it changes.
func (l *Loader) ChangedVectors() map[string]int {
	counts := map[string]int{}
	for property, loaded := range l.vectors {
		counts[property] = len(loaded.byNode)
	}
	return counts
}

// Vectors returns all vectors of a property as they will be after the load, for building an index over them.
func (l *Loader) Vectors(property string) (VectorInfo, Vectors, error) {
	column, exists := l.change.catalog.Columns[property]
	if !exists {
		_, err := l.before.column(property)
		return VectorInfo{}, Vectors{}, err
	}
	holders := l.change.set(spaceSet(column.Space))
	all := Vectors{Nodes: holders.ToArray(), Dim: column.Dim}
	all.Data = make([]float32, len(all.Nodes)*all.Dim)
	kept := roaring.New()
	for i, node := range all.Nodes {
		if loaded := l.vectors[property]; loaded == nil || copy(all.Row(i), loaded.byNode[node]) == 0 {
			kept.Add(node)
		}
	}
	if kept.IsEmpty() {
		return column.VectorInfo, all, nil
	}
	return column.VectorInfo, all, l.before.ScanVectors(property, kept, func(node uint32, vector []float32) error {
		row, _ := slices.BinarySearch(all.Nodes, node)
		copy(all.Row(row), vector)
		return nil
	})
}

// DropIndex is as [Tx.DropIndex].
func (l *Loader) DropIndex(property string) { l.change.dropIndex(property) }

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
		column, nodes := l.change.catalog.Columns[property], slices.Sorted(maps.Keys(loaded.byNode))
		meter := progress.Start(l.options.Progress, "writing vectors", len(nodes))
		err := l.stage.writeVectors(ctx, column.Space, len(nodes), column.Dim, meter, func(i int) (uint32, []float32) {
			return nodes[i], loaded.byNode[nodes[i]]
		})
		if err != nil {
			return err
		}
	}
	return nil
}
