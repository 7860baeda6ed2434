package embedder

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
)

// warmStart points the starting rows of a training at the old vectors, if they have the same dimension. Two trainings
// from random rows differ by more than a rotation. The rows stay short, so that all is still learned from the graph.
func (j *job) warmStart(ctx context.Context, models ...*model) error {
	const length = 1
	if info, _ := j.snapshot.VectorInfo(j.former); j.former == "" || j.repeats || info.Dim != models[0].dim {
		return nil
	}
	for _, m := range models {
		err := m.edit(ctx, j, func(_ int, b block) error {
			nodes := roaring.New()
			for vertex := b.first; vertex < b.end; vertex++ {
				nodes.Add(j.graph.Node(vertex))
			}
			return j.snapshot.ScanVectors(j.former, nodes, func(node uint32, old []float32) error {
				if vertex, _ := j.graph.Vertex(node); b.has(vertex) && linalg.Normalize(old) > 0 {
					f32.Scale(b.row(vertex), old, length)
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// align rotates a model into the space of the embedding that it replaces. No distance or product within it changes.
func (j *job) align(ctx context.Context, m *model) (aligned bool, err error) {
	now, then, err := j.anchors(ctx, m, j.former)
	if err != nil || now.Rows == 0 {
		return false, err
	}
	if slices.Equal(now.Data, then.Data) { // The same training again, which rounding should not disturb.
		return false, nil
	}
	rotation, found := procrustes(j.team().Gram(now, then), m.fixedAxes)
	if !found {
		return false, nil
	}
	turned := []*model{m}
	for _, s := range m.sides {
		if !s.fixed && s.rows.dim == m.dim {
			turned = append(turned, s.rows)
		}
	}
	for _, rows := range turned {
		if err := rows.rotate(ctx, j, rotation); err != nil {
			return false, err
		}
	}
	if m.turn != nil {
		m.stored = m.turn(rotation)
	}
	return true, nil
}

// anchors returns the new and old vectors, at unit length, of an even sample of the nodes that have both.
func (j *job) anchors(ctx context.Context, m *model, property string) (now, then linalg.Dense, err error) {
	if info, err := j.snapshot.VectorInfo(property); err != nil || info.Dim != m.dim {
		return now, then, err
	}
	var nodes []uint32
	for node := range roaring.Values(j.snapshot.VectorSet(property)) {
		if vertex, selected := m.rowOf(j.graph, node); selected && m.learned[vertex] {
			nodes = append(nodes, node)
		}
	}
	const anchorFloats = 2 << 20
	nodes = evenly(nodes, max(anchorFloats/m.dim, 2*m.dim))
	now, then = linalg.NewDense(len(nodes), m.dim), linalg.NewDense(len(nodes), m.dim)
	var room []float32
	row := 0
	err = j.snapshot.ScanVectors(property, roaring.BitmapOf(nodes...), func(node uint32, vector []float32) error {
		vertex, _ := m.rowOf(j.graph, node)
		b, err := m.block(int(vertex), int(vertex)+1, &room)
		if err != nil {
			return err
		}
		copy(now.At(row), b.row(vertex))
		copy(then.At(row), vector)
		row++
		return ctx.Err()
	})
	j.team().Normalize(now)
	j.team().Normalize(then)
	return now, then, err
}

// procrustes returns the orthogonal R that maximises tr(Rᵀ·cross) and leaves the first axes alone (Schönemann 1966).
func procrustes(cross linalg.Dense, fixedAxes int) (rotation linalg.Dense, found bool) {
	dim := cross.Cols
	if sum := f32.Sum(cross.Data); sum-sum != 0 { // Packing reports a model that has diverged.
		return rotation, false
	}
	var svd mat.SVD
	if !svd.Factorize(cross.Gonum().Slice(fixedAxes, dim, fixedAxes, dim), mat.SVDFull) {
		return rotation, false
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	whole := mat.NewDense(dim, dim, nil)
	for axis := range fixedAxes {
		whole.Set(axis, axis, 1)
	}
	whole.Slice(fixedAxes, dim, fixedAxes, dim).(*mat.Dense).Mul(&u, v.T())
	return linalg.FromGonum(whole), true
}

func (m *model) rotate(ctx context.Context, j *job, rotation linalg.Dense) error {
	const taskRows = 256
	rooms := make([]linalg.Dense, j.threads)
	return m.edit(ctx, j, func(worker int, b block) error {
		if rooms[worker].Rows == 0 {
			rooms[worker] = linalg.NewDense(2*taskRows, m.dim)
		}
		for first := b.first; first < b.end; first += taskRows {
			count := int(min(taskRows, b.end-first))
			before, after := rooms[worker].Slice(0, count), rooms[worker].Slice(taskRows, taskRows+count)
			for i := range count {
				copy(before.At(i), b.row(first+uint32(i)))
			}
			linalg.Team{Threads: 1}.Mul(after, before, rotation)
			for i := range count {
				if m.learned[int(first)+i] { // The others may be a side's.
					copy(b.row(first+uint32(i)), after.At(i))
				}
			}
		}
		return nil
	})
}
