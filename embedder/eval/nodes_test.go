package eval

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestClassifyFindsPlantedClassesAndNotRandomOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	db := planted(t, func(node int, props kv.Props) {
		props["features"] = kv.Sparse{Indexes: []uint32{uint32(node % 2)}, Values: []float32{1}}
		props["noise"] = r.IntN(groups)
	})
	rows := run(t, db, Classify{}, Options{})
	between(t, rows["deepwalk"], 97, 100)
	between(t, rows["deepwalk + features"], 97, 100)
	between(t, rows["label propagation"], 97, 100)
	between(t, rows["features"], 35, 55)
	between(t, rows["degree"], 10, 35)
	between(t, rows["majority class"], 10, 25)
	for _, row := range run(t, db, Classify{Target: "noise"}, Options{}) {
		between(t, row, 10, 40)
	}
}

func TestTheClassesOfTestNodesAreNeverLearned(t *testing.T) {
	db := planted(t, func(node int, props kv.Props) {
		if props["split"] = []string{"train", "val", "test", "test", "test"}[node%5]; props["split"] == "test" {
			props["class"] = (node + 1) % groups
		}
	})
	rows := run(t, db, Classify{}, Options{})
	between(t, rows["deepwalk"], 0, 3)
	between(t, rows["label propagation"], 0, 3)
}

func TestClassifyWithSeveralClassesANode(t *testing.T) {
	db := planted(t, func(node int, props kv.Props) {
		props["class"] = fmt.Sprintf("group %d|half %d", node%groups, node%2)
		props["list"] = []string{fmt.Sprint("group ", node%groups), fmt.Sprint("half ", node%2)}
	})
	joined, err := tryRun(t, db, Classify{}, Options{})
	testgraph.Must(t, err)
	testgraph.Equal(t, "metrics", joined.Metrics, []string{"micro_f1", "macro_f1"})
	between(t, joined.Rows[0], 97, 100)
	listed, err := tryRun(t, db, Classify{Target: "list"}, Options{})
	testgraph.Must(t, err)
	testgraph.Equal(t, "the result for lists", listed, joined)
}

func TestClusterFindsPlantedGroups(t *testing.T) {
	rows := run(t, planted(t, nil), Cluster{}, Options{})
	between(t, rows["deepwalk"], 95, 100)
	between(t, rows["label propagation"], 80, 100)
	between(t, rows["random"], 0, 5)

	unlabelled := testgraph.Open(t, nil, testgraph.Communities(groups, groupSize, 5, 0.05))
	between(t, run(t, unlabelled, Cluster{Clusters: groups}, Options{})["deepwalk"], 68, 75) // modularity
}

func TestEmbeddingsAreComparedOnTheNodesThatTheyShare(t *testing.T) {
	db := planted(t, func(node int, props kv.Props) {
		vector := make([]float32, groups)
		if vector[node%groups] = 1; node < groups*groupSize/2 {
			props["half"] = vector
		}
	})
	options := Options{Embeddings: []Embedding{{Property: "half"}, quick}}
	rows := run(t, db, Classify{}, options)
	between(t, rows["half"], 100, 100)
	testgraph.Equal(t, "coverage", [2]float64{rows["half"].Coverage, rows["deepwalk"].Coverage}, [2]float64{50, 100})
	options.AllNodes = true
	between(t, run(t, db, Classify{}, options)["half"], 50, 72)
}

func TestIdenticalVectorsScoreAsChance(t *testing.T) {
	db := planted(t, func(_ int, props kv.Props) { props["same"] = []float32{1, 2} })
	options := Options{Embeddings: []Embedding{{Property: "same"}}}
	between(t, run(t, db, Classify{}, options)["same"], 10, 30)
	between(t, run(t, db, Cluster{}, options)["same"], 0, 1e-6)
}
