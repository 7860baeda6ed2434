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
	"github.com/cairn/cairn/walkers"
)

// trained is a [model] by node, ready to be stored.
type trained struct {
	vectors kv.Vectors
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

// pack turns the model into vectors of the nodes in keep. It uses up the model.
func (m *model) pack(graph *walkers.Graph, keep func(node uint32) bool) (t *trained, err error) {
	t = &trained{metric: cmp.Or(m.metric, kv.Cosine), stored: m.stored}
	for _, s := range m.sides { // First, since a side may lie in the main rows' spare halves.
		vectors, err := s.rows.packInto(nil, graph, keep)
		if err != nil {
			return nil, err
		}
		t.sides = append(t.sides, trainedSide{s, vectors})
	}
	if t.vectors, err = m.packInto(m.data[:0], graph, keep); err != nil {
		return nil, err
	}
	distinct := false
	for i, node := range t.vectors.Nodes {
		distinct = distinct || !slices.Equal(t.vectors.Row(i), t.vectors.Row(0))
		if vertex, _ := m.rowOf(graph, node); m.groups != nil {
			t.groups = append(t.groups, int64(m.groups[vertex]))
		}
	}
	if count := len(t.vectors.Nodes); count > 2 && !distinct || count == 0 {
		return nil, ErrDiverged
	}
	return t, nil
}

func (m *model) packInto(room []float32, graph *walkers.Graph, keep func(node uint32) bool) (kv.Vectors, error) {
	vectors := kv.Vectors{Dim: m.dim, Data: room}
	for vertex, learned := range m.learned {
		node, row := m.node(graph, uint32(vertex)), m.row(uint32(vertex))
		if !learned || !keep(node) {
			continue
		}
		if length := float64(f32.SumOfSquares(row)); !(length < maxSquaredLength) {
			return kv.Vectors{}, ErrDiverged
		} else if length > 0 { // A factorisation can leave a vertex out.
			vectors.Nodes, vectors.Data = append(vectors.Nodes, node), append(vectors.Data, row...)
		}
	}
	return vectors, nil
}

func (r *request) store(ctx context.Context, draft *kv.Draft, property string, provenance Provenance, t *trained) error {
	record, err := json.Marshal(provenance)
	if err != nil {
		return err
	}
	info := kv.VectorInfo{Dim: t.vectors.Dim, Metric: cmp.Or(r.metric, t.metric), Provenance: record, Companion: r.companion}
	if err := r.storeColumn(ctx, draft, info, t.vectors, true); err != nil {
		return err
	}
	if err := cmp.Or(draft.SetCompanion(t.groups), draft.SetModel(t.stored)); err != nil {
		return err
	}
	for _, s := range t.sides {
		info := kv.VectorInfo{Dim: s.vectors.Dim, Metric: cmp.Or(s.rows.metric, kv.Cosine)}
		if err := r.storeColumn(ctx, draft.Side(sideProperty(property, s.name)), info, s.vectors, s.indexed); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) storeColumn(ctx context.Context, draft *kv.Draft, info kv.VectorInfo, vectors kv.Vectors, indexed bool) error {
	if err := draft.SetVectors(ctx, info, vectors, r.resources.Progress); err != nil || r.noIndex || !indexed || len(vectors.Nodes) == 0 {
		return err
	}
	work := index.Work{Threads: r.resources.Threads, Progress: r.resources.Progress}
	return draft.SetIndex(index.VectorBuilder(ctx, work, info.Metric, vectors))
}
