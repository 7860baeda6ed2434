package embedder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/kv"
)

// trained is a [model] by node, ready to be stored.
type trained struct {
	vectors kv.Vectors
	onDisk  *keptRows // in place of vectors
	metric  kv.Metric
	stored  []byte
	groups  []int64
	sides   []trainedSide
	aligned bool
}

type trainedSide struct {
	side
	vectors kv.Vectors
}

// sideProperty is where a side of the embedding in property is stored.
func sideProperty(property, side string) string { return property + "_" + side }

// ErrDiverged is a training run whose vectors have grown without bound, or are all the same. The old embedding stays.
var ErrDiverged = errors.New("training diverged or collapsed; try a lower learning rate")

// maxSquaredLength is far beyond any vector that has converged.
const maxSquaredLength = 1e8

// pack turns the model into vectors by node, without those of hyperedges. It uses up the model.
func (m *model) pack(ctx context.Context, j *job) (t *trained, err error) {
	t = &trained{metric: cmp.Or(m.metric, kv.Cosine), stored: m.stored}
	for _, s := range m.sides { // First, since a side may lie in the main rows' spare halves.
		kept, err := s.rows.sift(ctx, j)
		if err != nil {
			return nil, err
		}
		t.sides = append(t.sides, trainedSide{s, kept.into(make([]float32, 0, len(kept.nodes)*s.rows.dim))})
		t.sides[len(t.sides)-1].rows = &model{metric: s.rows.metric}
	}
	kept, err := m.sift(ctx, j)
	if err != nil {
		return nil, err
	}
	if count := len(kept.nodes); count > 2 && !kept.distinct || count == 0 {
		return nil, ErrDiverged
	}
	for i := 0; i < len(kept.vertices) && m.groups != nil; i++ {
		t.groups = append(t.groups, int64(m.groups[kept.vertices[i]]))
	}
	if m.file != nil {
		t.onDisk = kept
	} else {
		t.vectors = kept.into(m.data[:0])
	}
	return t, nil
}

// sift returns the rows that are worth storing, and fails if any has diverged.
func (m *model) sift(ctx context.Context, j *job) (*keptRows, error) {
	count, isNode, size := len(m.learned), j.snapshot.NodeSet().Contains, max(1, blockBytes/4/m.dim)
	kept := &keptRows{model: m, nodes: make([]uint32, 0, count), vertices: make([]uint32, 0, count)}
	var room, first []float32
	for from := 0; from < count; from += size {
		b, err := m.block(from, min(from+size, count), &room)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for vertex := b.first; vertex < b.end; vertex++ {
			if !m.learned[vertex] || !isNode(m.node(j.graph, vertex)) {
				continue
			}
			if length := float64(f32.SumOfSquares(b.row(vertex))); !(length < maxSquaredLength) {
				return nil, ErrDiverged
			} else if length == 0 { // A factorisation can leave a vertex out.
				continue
			}
			if first == nil {
				first = slices.Clone(b.row(vertex))
			}
			kept.distinct = kept.distinct || !slices.Equal(first, b.row(vertex))
			kept.nodes, kept.vertices = append(kept.nodes, m.node(j.graph, vertex)), append(kept.vertices, vertex)
		}
	}
	return kept, nil
}

// into appends the rows of a model in memory to room, which may be the model's own.
func (k *keptRows) into(room []float32) kv.Vectors {
	for _, vertex := range k.vertices {
		room = append(room, k.model.row(vertex)...)
	}
	return kv.Vectors{Nodes: k.nodes, Dim: k.model.dim, Data: room}
}

func (t *trained) source() kv.VectorSource {
	if t.onDisk != nil {
		return t.onDisk
	}
	return t.vectors
}

// bytes is the memory that it holds.
func (t *trained) bytes() int64 {
	nodes, _ := t.source().Shape()
	held := 4*int64(cap(t.vectors.Data)) + vertexBytes*int64(len(nodes))
	for _, s := range t.sides {
		held += 4 * int64(cap(s.vectors.Data))
	}
	return held
}

func (r *request) store(ctx context.Context, draft *kv.Draft, property string, provenance Provenance, t *trained) error {
	record, err := json.Marshal(provenance)
	if err != nil {
		return err
	}
	r.job.reclaim()
	_, dim := t.source().Shape()
	work := index.Work{Threads: r.job.threads, MemoryBytes: r.job.memory - t.bytes(), Scratch: draft.Scratch, Progress: r.job.progress}
	info := kv.VectorInfo{Dim: dim, Metric: cmp.Or(r.metric, t.metric), Provenance: record, Companion: r.companion}
	if err := storeColumn(ctx, draft, work, info, t.source(), !r.noIndex); err != nil {
		return err
	}
	if err := cmp.Or(draft.SetCompanion(t.groups), draft.SetModel(t.stored)); err != nil {
		return err
	}
	for _, s := range t.sides {
		info := kv.VectorInfo{Dim: s.vectors.Dim, Metric: cmp.Or(s.rows.metric, kv.Cosine)}
		if err := storeColumn(ctx, draft.Side(sideProperty(property, s.name)), work, info, s.vectors, s.indexed && !r.noIndex); err != nil {
			return err
		}
	}
	return nil
}

func storeColumn(ctx context.Context, draft *kv.Draft, work index.Work, info kv.VectorInfo, vectors kv.VectorSource, indexed bool) error {
	nodes, _ := vectors.Shape()
	if err := draft.SetVectors(ctx, info, vectors, work.Progress); err != nil || !indexed || len(nodes) == 0 {
		return err
	}
	// A training is not to be lost to an estimate that was a little low.
	work.MemoryBytes = max(work.MemoryBytes, index.VectorNeeds(len(nodes), info.Dim).Least)
	return draft.SetIndex(index.VectorBuilder(ctx, work, info.Metric, vectors))
}
