package embedder

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/walkers"
)

// base returns the first stage of [Attributed] in unit rows, from a method or a stored property. A vertex that it has
// no vector for gets zeros.
func (j *job) base(ctx context.Context, name string, centered bool) (rows linalg.Dense, err error) {
	var has []bool
	put := func(node uint32, vector []float32) error {
		if has == nil {
			rows, has = linalg.NewDense(j.graph.Len(), len(vector)), make([]bool, j.graph.Len())
		}
		if vertex, selected := j.graph.Vertex(node); selected {
			copy(rows.At(int(vertex)), vector)
			has[vertex] = true
		}
		return ctx.Err()
	}
	if err := j.eachBaseVector(ctx, name, put); err != nil {
		return rows, err
	}
	if !slices.Contains(has, true) {
		return rows, refusal.Errorf("none of the selected nodes has a vector in %q", name)
	}
	if j.team().Normalize(rows); centered {
		j.team().Center(rows)
		for vertex := range has {
			if !has[vertex] {
				clear(rows.At(vertex))
			}
		}
		j.team().Normalize(rows)
	}
	return rows, nil
}

func (j *job) eachBaseVector(ctx context.Context, name string, visit func(node uint32, vector []float32) error) error {
	record := &Provenance{Method: name, Selection: j.selection, Seed: j.seed}
	if !slices.ContainsFunc(methods, func(m Method) bool { return m.Name() == name }) {
		info, err := j.snapshot.VectorInfo(name)
		if err != nil {
			return refusal.Errorf("the base %q is neither a method nor a vector property", name)
		}
		if record, err = ProvenanceOf(info); err != nil {
			return err
		}
		if record == nil || !j.snapshot.HidesEdges() { // Otherwise the stored vectors have seen the hidden edges.
			return j.snapshot.ScanVectors(name, j.snapshot.VectorSet(name), visit)
		}
	}
	if record.Method == (Attributed{}).Name() {
		return refusal.Errorf("the base of %s cannot be trained by %[1]s itself", record.Method)
	}
	t, err := trainRecord(ctx, j.snapshot, walkers.Resources{Threads: j.threads, MemoryBytes: j.memory, Progress: j.progress}, *record, j.keeper)
	for i := 0; err == nil && i < len(t.vectors.Nodes); i++ {
		err = visit(t.vectors.Nodes[i], t.vectors.Row(i))
	}
	return err
}
