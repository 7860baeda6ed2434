package plot

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const minNodes = 3

// A sample is the nodes to draw, ascending, with a row of vectors for each.
type sample struct {
	name    string
	nodes   []uint32
	vectors linalg.Dense
	total   int
}

// choose samples those of the holders that have the map's labels.
func (m Map) choose(s *kv.Snapshot, name string, holders *roaring.Bitmap, dim int) (*sample, error) {
	nodes := roaring.And(holders, s.NodeSet(m.Labels...)).ToArray()
	total := len(nodes)
	if total < minNodes {
		return nil, refusal.Errorf("a map needs at least %d nodes, and %s covers %d of those selected", minNodes, name, total)
	}
	if total > m.Sample {
		rand.New(new(random.New(m.Seed, sampleStream))).Shuffle(total, func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		nodes = nodes[:m.Sample]
		slices.Sort(nodes)
	}
	return &sample{name, nodes, linalg.NewDense(len(nodes), max(dim, 2)), total}, nil
}

// put sets a node's vector, if it is in the sample.
func (s *sample) put(node uint32, vector []float32, metric kv.Metric) {
	if row, found := slices.BinarySearch(s.nodes, node); found {
		if copy(s.vectors.At(row), vector); metric != kv.Euclidean {
			linalg.Normalize(s.vectors.At(row))
		}
	}
}

func (m Map) read(ctx context.Context, s *kv.Snapshot, resources walkers.Resources) (*sample, error) {
	switch {
	case m.Record != nil:
		return m.train(ctx, s, resources)
	case len(m.Features) > 0:
		return m.reduceFeatures(ctx, s, linalg.Team{Threads: resources.Threads})
	}
	info, err := s.VectorInfo(m.Property)
	if err != nil {
		return nil, err
	}
	chosen, err := m.choose(s, m.Property, s.VectorSet(m.Property), info.Dim)
	if err != nil {
		return nil, err
	}
	return chosen, s.ScanVectors(m.Property, roaring.BitmapOf(chosen.nodes...), func(node uint32, vector []float32) error {
		chosen.put(node, vector, info.Metric)
		return ctx.Err()
	})
}

func (m Map) train(ctx context.Context, s *kv.Snapshot, resources walkers.Resources) (*sample, error) {
	vectors, err := embedder.Train(ctx, s, resources, *m.Record)
	if err != nil {
		return nil, err
	}
	chosen, err := m.choose(s, m.Record.Method, roaring.BitmapOf(vectors.Nodes...), vectors.Dim)
	if err != nil {
		return nil, err
	}
	for row, node := range vectors.Nodes {
		chosen.put(node, vectors.Row(row), kv.Cosine)
	}
	return chosen, nil
}

// reduceFeatures projects the features on their leading singular vectors, as is usual before t-SNE.
func (m Map) reduceFeatures(ctx context.Context, s *kv.Snapshot, team linalg.Team) (*sample, error) {
	const dim, iterations = 50, 4
	chosen, err := m.choose(s, strings.Join(m.Features, ", "), s.NodeSet(), dim)
	if err != nil {
		return nil, err
	}
	encoded, _, err := features.Source{Snapshot: s, Nodes: chosen.nodes}.Encode(ctx, m.Features)
	if err != nil {
		return nil, err
	}
	basis, _, err := team.RightSingular(ctx, encoded, dim, iterations, random.New(m.Seed, featureStream))
	if err != nil {
		return nil, err
	}
	team.MulSparse(chosen.vectors, encoded, basis)
	team.Normalize(chosen.vectors)
	return chosen, nil
}
