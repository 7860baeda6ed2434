package embedder

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// worded returns nodes with sparse features. Half of node i's words are of topic(i), and the others of any topic.
func worded(count, topics, words int, topic func(node int) int) (nodes []kv.Node) {
	const vocabulary = 20 // of a topic
	r := rand.New(rand.NewPCG(1, 1))
	for node := range count {
		var indexes []uint32
		for range words / 2 {
			indexes = append(indexes, uint32(topic(node)*vocabulary+r.IntN(vocabulary)), uint32(r.IntN(topics*vocabulary)))
		}
		indexes = slices.Compact(slices.Sorted(slices.Values(indexes)))
		features := kv.Sparse{Indexes: indexes, Values: slices.Repeat([]float32{1}, len(indexes))}
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(node), Props: kv.Props{"features": features}})
	}
	return nodes
}

const topics = 5

func topicOf(node int) int { return node % topics }

// separation is the mean cosine of some pairs of nodes in one group, less that of pairs in two.
func separation(vectors map[string][]float32, group func(node int) int) float64 {
	var sums, counts [2]float64
	for a := range 100 {
		for b := range a {
			apart := min(1, max(group(a), group(b))-min(group(a), group(b)))
			sums[apart] += cosine(vectors[strconv.Itoa(a)], vectors[strconv.Itoa(b)])
			counts[apart]++
		}
	}
	return sums[0]/counts[0] - sums[1]/counts[1]
}

func TestEveryEncoderAndObjectiveLearnsTopics(t *testing.T) {
	db := testgraph.Open(t, worded(200, topics, 6, topicOf), testgraph.Communities(topics, 40, 3, 0.3))
	embed(t, db, DeepWalk{Dim: 16, Walks: 4})
	untrained := separation(embedAs(t, db, "other", GAE{Dim: 16, Hidden: 16, Epochs: 1, Rate: 1e-9}), topicOf)
	methods := []Method{Attributed{Form: PaperForm, Base: property}, GAE{}, VGAE{}, GraphSAGE{}}
	for _, name := range encoderNames() {
		methods = append(methods, Attributed{Encoder: Encoder(name), Form: PaperForm, Alpha: new(1.0), Base: property})
	}
	for _, method := range methods {
		small, err := overlay(method, method, GAE{Dim: 16, Hidden: 16, Rate: 0.02, Epochs: 60})
		testgraph.Must(t, err)
		if got := separation(embedAs(t, db, "other", small), topicOf); got < untrained+0.1 {
			t.Errorf("%s %+v parts the topics by %.2f, and an untrained encoder by %.2f", small.Name(), small, got, untrained)
		}
	}
}

func embedAs(tb testing.TB, db *kv.DB, name string, method Method) map[string][]float32 {
	tb.Helper()
	_, err := Embed(tb.Context(), db, walkers.Resources{Threads: 2}, name, method, Replace(), NoIndex())
	testgraph.Must(tb, err)
	vectors := map[string][]float32{}
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error {
		return s.ScanVectors(name, s.NodeSet(), func(node uint32, vector []float32) error {
			id, err := s.ID(node)
			vectors[id] = slices.Clone(vector)
			return err
		})
	}))
	return vectors
}

// Here the words have nothing to do with the communities.
func TestAlphaWeighsTopologyAgainstAttributes(t *testing.T) {
	byWords := func(node int) int { return node / topics % topics }
	db := testgraph.Open(t, worded(200, topics, 12, byWords), testgraph.Communities(topics, 40, 2, 0.1))
	for _, form := range []Form{ResidualForm, PaperForm} {
		at := func(alpha float64) map[string][]float32 {
			return embed(t, db, Attributed{Alpha: &alpha, Form: form, Hops: new(0), Dim: 16, Hidden: 64, Encoder: SageMean, Rate: 0.02}, Replace())
		}
		if low, high := at(0), at(1); separation(low, byWords) < separation(high, byWords)+0.1 || separation(high, topicOf) < separation(low, topicOf)+0.1 {
			t.Errorf("%s: by words %.2f and %.2f, by edges %.2f and %.2f", form,
				separation(low, byWords), separation(high, byWords), separation(low, topicOf), separation(high, topicOf))
		}
	}
}

func TestBlendHasTheProductsOfBothTargets(t *testing.T) {
	const vertices, alpha, dim = 40, 0.3, 12
	team := linalg.Team{Threads: 2}
	narrow := func(cols int, seed random.Stream) linalg.Dense { // Of half the rank, so that nothing has to be left out.
		m := linalg.NewDense(vertices, cols)
		team.Mul(m, team.Random(vertices, dim/2, 1, seed), team.Random(dim/2, cols, 1, seed+1))
		return m
	}
	attributes, topology := narrow(dim, 1), narrow(20, 3)
	blended, part, err := blend(team, attributes, topology, alpha, func(vertex uint32) int { return int(vertex) })
	testgraph.Must(t, err)
	say := func(degree int) float64 { return math.Sqrt(float64(degree) / float64(degree+4)) }
	dot := func(m linalg.Dense, a, b int) float64 { return float64(f32.DotProduct(m.At(a), m.At(b))) }
	mapped := attributes.Clone()
	team.Transform(mapped, part.Dense)
	for a := range vertices {
		for b := range a + 1 {
			if want := (1-alpha)*dot(attributes, a, b) + alpha*say(a)*say(b)*dot(topology, a, b); math.Abs(dot(blended, a, b)-want) > 1e-3 {
				t.Fatalf("rows %d and %d have the product %v, want %v", a, b, dot(blended, a, b), want)
			}
		}
		if whole := f32.EuclideanDistance(mapped.At(a), blended.At(a)) < 1e-4; whole != (a == 0) {
			t.Errorf("with %d edges, that the attributes' part is the whole row is %v", a, whole)
		}
	}
}

// These words say nothing, so no encoder over them could learn what the edges say.
func TestTopologyMakesUpForWeakAttributes(t *testing.T) {
	db := testgraph.Open(t, worded(500, 2, 2, func(int) int { return 0 }), testgraph.Communities(topics, 100, 6, 0.2))
	alone := separation(embedAs(t, db, "base", DeepWalk{Dim: 8}), topicOf)
	method := Attributed{Alpha: new(0.5), Base: "base", Hops: new(0), Dim: 32, Hidden: 4}
	if got := separation(embed(t, db, method), topicOf); got < 0.4*alone {
		t.Errorf("the communities are parted by %.2f, and by topology alone by %.2f", got, alone)
	}
}

func TestAWideBaseIsReducedWithLittleLoss(t *testing.T) {
	db := testgraph.Open(t, worded(200, 2, 2, func(int) int { return 0 }), testgraph.Communities(topics, 40, 6, 0.2))
	alone := separation(embedAs(t, db, "base", DeepWalk{Dim: 1024, Walks: 4}), topicOf)
	if got := separation(embed(t, db, Attributed{Alpha: new(1.0), Base: "base", Hops: new(0), Dim: 8, Epochs: 1}), topicOf); got < 0.8*alone {
		t.Errorf("the communities are parted by %.2f, and in the base by %.2f", got, alone)
	}
}

func TestRoundingInLikeAttributesIsNotSmoothedIntoSomething(t *testing.T) {
	rows, spread, team := linalg.NewSparse(1), linalg.NewSparse(300), linalg.Team{Threads: 1}
	for row := range uint32(spread.Cols) {
		rows.Add(0, 1-float32(row%2)*0x1p-24)
		spread.Add(row, 1)
		rows.EndRow()
		spread.EndRow()
	}
	s := &smoother{Basis: storedMatrix{team.Random(1, 4, 1, 1)}, Hops: 2}
	testgraph.Equal(t, "the largest entry", f32.MaxAbs(s.apply(t.Context(), team, rows, spread).Data), 0)
}

func TestLargeGraphsTrainInBatches(t *testing.T) {
	count := wholeBatches*encoders[GCN].batch/topics*topics + topics
	db := testgraph.Open(t, worded(count, topics, 6, topicOf), testgraph.Communities(topics, count/topics, 2, 0.2))
	untrained := separation(embed(t, db, GAE{Dim: 16, Hidden: 16, Epochs: 1, Rate: 1e-9}), topicOf)
	for _, method := range []Method{
		Attributed{Alpha: new(0.0), Dim: 16, Hidden: 16, Epochs: 20, Rate: 0.03},
		VGAE{Dim: 16, Hidden: 16, Epochs: 40, Rate: 0.03},
		GraphSAGE{Dim: 16, Hidden: 16, Epochs: 40, Rate: 0.03},
	} {
		if got := separation(embed(t, db, method, Replace()), topicOf); got < untrained+0.3 {
			t.Errorf("%s parts the topics by %.2f, and an untrained encoder by %.2f", method.Name(), got, untrained)
		}
	}
}

func TestAwkwardAttributesGiveFiniteDistinctVectors(t *testing.T) {
	nodes := []kv.Node{{ID: "lone", Props: kv.Props{"size": 3, "zero": []float32{0, 0}}}, {ID: "nothing"}}
	for node := range 30 { // Nodes 30 to 39 have edges but no attributes.
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(node), Props: kv.Props{"size": math.Pow(10, float64(10*node-150)), "zero": []float32{0, 0}}})
	}
	db := testgraph.Open(t, nodes, testgraph.Communities(2, 20, 2, 0.1))
	for _, features := range [][]string{{"size"}, {"zero"}, {"size", "zero", Structure}} {
		for _, method := range []Method{Attributed{Features: features, Layers: 7, Dim: 8, Hidden: 32}, GAE{Features: features, Dim: 8, Hidden: 32}} {
			report, err := tryEmbed(t, db, method, Replace())
			testgraph.Must(t, err)
			skipped, distinct := []string{"nothing"}, map[string]bool{}
			if len(features) == 1 && features[0] == "zero" {
				skipped = []string{"lone", "nothing"}
			}
			for _, vector := range stored(t, db) {
				distinct[fmt.Sprint(vector)] = true
			}
			testgraph.Equal(t, fmt.Sprint(method, "skipped, and most vectors differ"), []any{report.Skipped, len(distinct) > 35}, []any{skipped, true})
		}
	}
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		features, err := FeaturesOf(s, property)
		testgraph.Equal(t, "features", features, []Feature{{"size", "number", 8}, {"zero", "vector", 2}, {Structure, "counts", 32}})
		return err
	}))
}

func TestAStoredBaseDoesNotLeakHiddenEdges(t *testing.T) {
	edges := testgraph.Communities(topics, 20, 3, 0.1)
	vectorsWith := func(extra ...kv.Edge) (vectors kv.Vectors) {
		db := testgraph.Open(t, worded(100, topics, 6, topicOf), slices.Concat(edges, extra))
		embed(t, db, DeepWalk{Dim: 8, Walks: 2})
		record := Provenance{Method: "attributed", Settings: map[string]any{"base": property, "dim": 8, "epochs": 5, "features": []string{"features", Structure}}}
		hide := func(owner uint32, arc kv.Arc) bool { from, to := arc.Ends(owner); return from == 0 && to == 1 }
		testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
			return s.Without(hide, func(s *kv.Snapshot) (err error) {
				vectors, err = Train(t.Context(), s, walkers.Resources{}, record)
				return err
			})
		}))
		return vectors
	}
	testgraph.Equal(t, "vectors", vectorsWith(kv.Edge{From: "0", To: "1"}), vectorsWith())
}

func BenchmarkAttributed(b *testing.B) {
	for _, count := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(count, " nodes"), func(b *testing.B) {
			const groups = 100
			db := testgraph.Open(b, worded(count, groups, 30, func(node int) int { return node % groups }), testgraph.Communities(groups, count/groups, 10, 0.3))
			for b.Loop() {
				_, err := tryEmbed(b, db, Attributed{}, Replace())
				testgraph.Must(b, err)
			}
		})
	}
}

// BenchmarkEpoch is the paper's form on a graph of Cora's size, with a stored first stage.
func BenchmarkEpoch(b *testing.B) {
	const groups, size, epochs = 71, 38, 500
	db := testgraph.Open(b, worded(groups*size, groups, 18, func(node int) int { return node % groups }), testgraph.Communities(groups, size, 2, 0.3))
	embed(b, db, DeepWalk{})
	for b.Loop() {
		embedAs(b, db, "other", Attributed{Form: PaperForm, Base: property, Hidden: 256, Dim: 64, Epochs: epochs, Patience: new(0)})
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/epochs/float64(b.N), "ms/epoch")
}
