package eval

import (
	"context"
	"strconv"
	"testing"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

var tasks = []Task{Classify{Split: Split{Repeats: 2}}, Cluster{Clusters: 9, Repeats: 2}, Links{}, Recommend{}}

func TestOneSeedGivesOneResult(t *testing.T) {
	nodes := make([]kv.Node, 1200)
	for i := range nodes {
		nodes[i] = kv.Node{ID: strconv.Itoa(i), Props: kv.Props{"class": i % 5}}
	}
	db := testgraph.Open(t, nodes, testgraph.Communities(5, 240, 3, 0.5))
	for _, task := range tasks {
		with := func(seed uint64, threads int) map[string]Row {
			return run(t, db, task, Options{Seed: seed, Resources: walkers.Resources{Threads: threads}})
		}
		first := with(1, 1)
		testgraph.Equal(t, "the result on three threads", with(1, 3), first)
		if with(2, 2)["deepwalk"].Scores[0] == first["deepwalk"].Scores[0] {
			t.Errorf("%T does not use the seed", task)
		}
	}
}

func TestASweepRetrainsFromTheRecord(t *testing.T) {
	db := planted(t, func(node int, props kv.Props) { props["own"] = []float32{float32(node), 1} })
	store(t, db, "stored", embedder.DeepWalk{Dim: 8, Walks: 2, Length: 10})
	options := Options{Embeddings: []Embedding{{Property: "stored"}, {Property: "own"}}, NoBaselines: true}
	plain := run(t, db, Classify{}, options)
	options.Sweep = Sweep{"dim", []any{2, 8}}
	result, err := tryRun(t, db, Classify{}, options)
	testgraph.Must(t, err)
	atEight := plain["stored"]
	atEight.Value = 8
	testgraph.Equal(t, "the rows after the first", result.Rows[1:], []Row{atEight, plain["own"]})
	between(t, result.Rows[0], 0, atEight.Scores[0]-1)
}

func TestCancelling(t *testing.T) {
	db := planted(t, nil)
	for i, stage := range []string{"classifying", "clustering", "reading the graph", "deepwalk: ranking"} {
		ctx, cancel := context.WithCancel(t.Context())
		resources := walkers.Resources{Progress: func(now string, _, _ int64) {
			if now == stage {
				cancel()
			}
		}}
		testgraph.Fails(t, db.View(func(s *kv.Snapshot) error {
			_, err := Run(ctx, s, tasks[i], Options{Embeddings: []Embedding{quick}, Resources: resources})
			return err
		}), context.Canceled)
		cancel()
	}
}

func TestRefusals(t *testing.T) {
	db := planted(t, func(node int, props kv.Props) {
		props["own"], props["price"], props["same"], props["tags"] = []float32{float32(node), 1}, 0.5, "x", "a|b"
		props["untrained"] = "test"
	})
	store(t, db, "trained", embedder.DeepWalk{Dim: 4, Walks: 1})
	store(t, db, "informed", embedder.GAE{Features: []string{"class"}, Dim: 4, Hidden: 4, Epochs: 1})
	own := []Embedding{{Property: "own"}}
	basedOn := func(property string) []Embedding {
		return []Embedding{{Record: embedder.Provenance{Method: "attributed", Settings: map[string]any{"base": property}}}}
	}
	for _, c := range []struct {
		task    Task
		options Options
		words   string
	}{
		{Links{}, Options{Embeddings: own}, "may have seen them"},
		{Links{}, Options{Embeddings: basedOn("own")}, "may have seen them"},
		{Links{}, Options{Features: []string{"trained"}}, "trained on the edges"},
		{Classify{}, Options{Embeddings: []Embedding{{Property: "informed"}}}, `informed is trained on "class"`},
		{Cluster{}, Options{Embeddings: basedOn("informed")}, `attributed is trained on "class"`},
		{Recommend{}, Options{Embeddings: own}, "may have seen them"},
		{Classify{}, Options{Embeddings: own, Sweep: Sweep{"dim", []any{4}}}, `with the setting "dim"`},
		{Classify{}, Options{Sweep: Sweep{"dim", []any{4, 4}}}, "twice"},
		{Classify{}, Options{Sweep: Sweep{"dim", []any{4, 1}}}, "dim must be from"},
		{Classify{}, Options{Embeddings: []Embedding{quick, quick}}, "two of the embeddings"},
		{Classify{}, Options{Features: []string{"class"}}, "cannot go into the features"},
		{Classify{Target: "topic"}, Options{}, "there are class, price"},
		{Classify{Target: "price"}, Options{}, "not a class"},
		{Classify{Target: "same"}, Options{}, "at least two"},
		{Classify{Labels: []string{"Book"}}, Options{}, "no node has the label"},
		{Classify{Split: Split{Property: "same"}}, Options{}, `"same" = "test"`},
		{Classify{Split: Split{Property: "untrained"}}, Options{}, `marks 0 as "train"`},
		{Classify{Split: Split{Property: "same", Train: 0.5}}, Options{}, "either given"},
		{Classify{Split: Split{Train: 1}}, Options{}, "below 1"},
		{Classify{Split: Split{Train: 0.001}}, Options{}, "too few"},
		{Cluster{Target: "tags"}, Options{}, "several classes"},
		{Cluster{Clusters: 500}, Options{}, "too few"},
		{Cluster{Repeats: -1}, Options{}, "repeats must be"},
		{Links{Types: []string{"LIKES"}}, Options{}, "no edge has the type"},
		{Links{Split: Split{Property: "fold"}}, Options{}, `no edge has "fold"`},
		{Links{Metric: kv.Euclidean}, Options{}, "cosine or dot"},
		{Recommend{Top: -1}, Options{}, "a list must have"},
	} {
		_, err := tryRun(t, db, c.task, c.options)
		testgraph.Fails(t, err, kv.ErrInvalid, c.words)
	}
}
