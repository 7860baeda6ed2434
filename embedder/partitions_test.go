package embedder

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

func inPartitions(count int) Option { return func(r *request) { r.partitions = count } }

func TestTrainingFromDiskKeepsQualityAndRepeats(t *testing.T) {
	const groups = 7
	edges := testgraph.Communities(groups, 60, 4, 0.1)
	for _, method := range []Method{DeepWalk{Dim: 16, Length: 30}, Node2Vec{Dim: 16, Length: 30, Q: 0.5}, LINE{Dim: 16, Samples: 600}} {
		db := testgraph.Open(t, []kv.Node{{ID: "alone"}}, edges)
		whole := embed(t, db, method)
		parted := embed(t, db, method, Replace(), inPartitions(3))
		testgraph.Equal(t, "nodes", slices.Sorted(maps.Keys(parted)), slices.Sorted(maps.Keys(whole)))
		if got, want := purity(parted, groups), purity(whole, groups); got < want-0.03 {
			t.Errorf("%s: purity is %v from disk and %v in memory", method.Name(), got, want)
		}
		report, err := Embed(t.Context(), db, walkers.Resources{Threads: 1}, property, method, Replace(), inPartitions(3))
		testgraph.Must(t, err)
		testgraph.Equal(t, "partitions", report.Partitions, 3)
		testgraph.Equal(t, "vectors on one thread", stored(t, db), parted)
		if like := meanCosine(parted, embed(t, db, nil, Seed(1), inPartitions(2))); like < 0.8 {
			t.Errorf("%s: a retraining from disk has a mean cosine of %v", method.Name(), like)
		}
	}
}

// Over all pairs of partitions, the steps must be those of the walks, each once.
func TestPartitionsShareOutEveryPair(t *testing.T) {
	const vertices, partitions = 300, 4
	walk := []uint32{50}
	for range walk[0] {
		walk = append(walk, rand.New(new(random.New(uint64(len(walk))))).Uint32N(vertices))
	}
	want, got := map[[2]uint32]int{}, map[[2]uint32]int{}
	for i := 2; i < len(walk); i++ {
		want[[2]uint32{walk[i-1], walk[i]}]++
		want[[2]uint32{walk[i], walk[i-1]}]++
	}
	rows := uint32(shelfRows(vertices, partitions))
	for pair := range partitions * partitions {
		steps := stepTasks{window: 1}
		vertexOf := map[uint32]uint32{}
		for i, s := range []**shelf{&steps.centers, &steps.contexts} {
			*s = &shelf{job: &job{partitions: partitions}, firstRow: uint32(i) * rows, starts: make([]uint32, stripesOf(vertices))}
			testgraph.Must(t, (*s).hold(t.Context(), nil, -1))
			testgraph.Must(t, (*s).hold(t.Context(), nil, []int{pair / partitions, pair % partitions}[i]))
			for vertex := range uint32(vertices) {
				if start := (*s).starts[vertex>>stripeBits]; start != absent {
					vertexOf[start+vertex%stripeVertices] = vertex
				}
			}
		}
		for picked := steps.pick(nil, &picker{piece: walk}, 0); len(picked) > 0; picked = picked[2+picked[0]:] {
			for _, row := range picked[2 : 2+picked[0]] {
				got[[2]uint32{vertexOf[picked[1]], vertexOf[row]}]++
			}
		}
	}
	testgraph.Equal(t, "pairs", got, want)
}

func TestSmoothingFromDiskMatchesMemory(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Communities(3, 100, 3, 0.2))
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		r := request{partitions: 6}
		defer r.close()
		testgraph.Must(t, r.open(t.Context(), s, DeepWalk{}))
		onDisk, err := r.job.newDiskModel(5)
		testgraph.Must(t, err)
		var results [2]kv.Vectors
		for i, m := range []*model{onDisk, {dim: 5, stride: 5, data: make([]float32, 1500), learned: onDisk.learned}} {
			for vertex := range m.learned {
				m.learned[vertex] = vertex%7 != 0
			}
			testgraph.Must(t, m.randomize(t.Context(), r.job, 1))
			testgraph.Must(t, m.smooth(t.Context(), r.job.graph, 0.5))
			packed, err := m.pack(t.Context(), r.job)
			testgraph.Must(t, err)
			results[i].Nodes, _ = packed.source().Shape()
			results[i].Data, err = packed.source().Rows(0, len(results[i].Nodes), new([]float32))
			testgraph.Must(t, err)
		}
		testgraph.Equal(t, "nodes", results[0].Nodes, results[1].Nodes)
		if !slices.EqualFunc(results[0].Data, results[1].Data, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
			t.Error("the vectors differ")
		}
		return nil
	}))
}

func TestTheBudgetDecidesBeforeTraining(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Communities(40, 100, 3, 0.1))
	try := func(method Method, memory int64) (Report, error) {
		return Embed(t.Context(), db, walkers.Resources{MemoryBytes: memory}, property, method, DryRun())
	}
	roomy, err := try(DeepWalk{Dim: 2048}, 1<<30)
	testgraph.Must(t, err)
	tight, err := try(DeepWalk{Dim: 2048}, roomy.Needs.Memory*2/3)
	testgraph.Must(t, err)
	if roomy.Partitions != 0 || tight.Partitions < 2 || tight.Needs.Disk <= roomy.Needs.Disk || roomy.Needs.Memory < 4000*2048*8 {
		t.Errorf("the plans are %+v in %d partitions and %+v in %d", roomy.Needs, roomy.Partitions, tight.Needs, tight.Partitions)
	}
	_, err = try(FastRP{Dim: 2048}, 40<<20)
	testgraph.Fails(t, err, kv.ErrInvalid, "fastrp needs a memory budget of at least", "has 40 MiB")
	testgraph.Equal(t, "vectors after dry runs", len(stored(t, db)), 0)
}

func checkpoints(tb testing.TB, db *kv.DB) (all []Checkpoint) {
	tb.Helper()
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) (err error) {
		all, err = Checkpoints(s)
		return err
	}))
	return all
}

// interrupt runs a training, with a checkpoint at every chance, until it has saved one.
func interrupt(t *testing.T, db *kv.DB, method Method, options ...Option) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options = append(options, func(r *request) { r.checkpointInterval = 0 }, Progress(func(stage string, _, _ int64) {
		if strings.HasPrefix(stage, "training") && len(checkpoints(t, db)) > 0 {
			cancel()
		}
	}))
	_, err := Embed(ctx, db, walkers.Resources{Threads: 2}, property, method, options...)
	testgraph.Fails(t, err, context.Canceled)
}

func TestAnInterruptedTrainingResumes(t *testing.T) {
	edges := testgraph.Communities(10, 100, 4, 0.1)
	for _, c := range []struct {
		method     Method
		partitions int
	}{{DeepWalk{Dim: 8, Walks: 25, Window: 2}, 0}, {DeepWalk{Dim: 8, Walks: 3, Length: 10}, 3}, {LINE{Dim: 8, Order: FirstOrder, Samples: 3000}, 0}} {
		t.Run(fmt.Sprint(c.method.Name(), c.partitions), func(t *testing.T) {
			db := testgraph.Open(t, nil, edges)
			want := embed(t, db, c.method, inPartitions(c.partitions))
			interrupt(t, db, c.method, Replace(), inPartitions(c.partitions))
			if left := checkpoints(t, db); len(left) != 1 || left[0].Method != c.method.Name() || left[0].Done <= 0 || left[0].Done >= 1 {
				t.Fatalf("the checkpoints are %+v", left)
			}
			report, err := tryEmbed(t, db, c.method, Replace(), inPartitions(c.partitions))
			testgraph.Must(t, err)
			testgraph.Equal(t, "resumed", report.Resumed, true)
			testgraph.Equal(t, "vectors", stored(t, db), want)
			testgraph.Equal(t, "checkpoints", len(checkpoints(t, db)), 0)
		})
	}
}

func TestACheckpointServesOnlyTheSameTrainingOnNearlyTheSameGraph(t *testing.T) {
	method := DeepWalk{Dim: 8, Walks: 3, Length: 20}
	for change, resumes := range map[string]bool{"few edges": true, "many edges": false, "seed": false} {
		db := testgraph.Open(t, nil, testgraph.Communities(5, 100, 5, 0.02))
		interrupt(t, db, method, inPartitions(2))
		options := []Option{inPartitions(2)}
		switch change {
		case "few edges":
			testgraph.Must(t, db.Update(func(tx *kv.Tx) error { return tx.DeleteNode("3") }))
			addEdges(t, db, "500>0")
		case "many edges":
			addEdges(t, db, strings.Repeat("0>5 ", 100))
		default:
			options = append(options, Seed(1))
		}
		report, err := tryEmbed(t, db, method, options...)
		testgraph.Must(t, err)
		testgraph.Equal(t, "resumed after a change of "+change, report.Resumed, resumes)
		if got := purity(stored(t, db), 5); got < 0.95 {
			t.Errorf("purity is %v after a change of %s", got, change)
		}
	}
}

func TestACheckpointDoesNotServeASelectionThatLabelsHaveChanged(t *testing.T) {
	db := testgraph.Open(t, nil, testgraph.Communities(5, 100, 5, 0.02))
	label := func(nodes int) {
		testgraph.Must(t, db.Update(func(tx *kv.Tx) (err error) {
			for node := 0; node < nodes && err == nil; node++ {
				err = tx.PutNode(kv.Node{ID: fmt.Sprint(node), Labels: []string{"User"}})
			}
			return err
		}))
	}
	method, options := DeepWalk{Dim: 8, Walks: 3, Length: 20}, []Option{Labels("User"), inPartitions(2)}
	label(250)
	interrupt(t, db, method, options...)
	label(500)
	report, err := tryEmbed(t, db, method, options...)
	testgraph.Must(t, err)
	testgraph.Equal(t, "resumed", report.Resumed, false)
}

func BenchmarkQuarterBudget(b *testing.B) {
	db := testgraph.Open(b, nil, testgraph.Communities(2000, 100, 10, 0.2))
	for _, method := range []Method{DeepWalk{Walks: 1}, LINE{Samples: 200}} {
		planned, err := tryEmbed(b, db, method, Replace(), DryRun())
		testgraph.Must(b, err)
		for _, share := range []int64{1, 4} {
			b.Run(fmt.Sprintf("%s/1 in %d", method.Name(), share), func(b *testing.B) {
				for b.Loop() {
					_, err := Embed(b.Context(), db, walkers.Resources{Threads: 2, MemoryBytes: planned.Needs.Memory / share}, property, method, Replace(), NoIndex())
					testgraph.Must(b, err)
				}
			})
		}
	}
}
