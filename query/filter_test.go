package query

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

var sampleValues = []any{
	nil, nil, true, false, int64(0), math.Copysign(0, -1), int64(-3), -2.5, int64(7), 7.0, "", "a", "ab", "b", "é",
	int64(1<<53 + 1), float64(1 << 53), int64(math.MaxInt64), float64(1 << 63), int64(math.MinInt64), int64(-1<<53 - 1),
	time.Unix(-5, 1).UTC(), time.Unix(5, 0).UTC(), []any{int64(7)},
}

const sampleNodes = 60

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomCondition(r *rand.Rand, depth int) string {
	value := func() string { return fmt.Sprint("$", r.IntN(len(sampleValues))) }
	subject, id := pick(r, "n.p", "n.p", "n.q"), fmt.Sprintf("'%d'", r.IntN(sampleNodes+1))
	comparison := pick(r, "=", "<>", "<", "<=", ">", ">=", "STARTS WITH", "CONTAINS")
	if depth > 0 && r.IntN(4) > 0 {
		return fmt.Sprintf("%s(%s %s %s)", pick(r, "", "NOT "), randomCondition(r, depth-1), pick(r, "AND", "OR", "OR", "XOR"), randomCondition(r, depth-1))
	}
	arrow := pick(r, "-[%s]-", "-[%s]->", "<-[%s]-")
	return pick(r, "", "NOT ") + pick(r,
		fmt.Sprint(subject, " ", comparison, " ", value()),
		fmt.Sprint(subject, " ", comparison, " ", value()),
		fmt.Sprint(value(), " ", comparison, " ", subject),
		fmt.Sprint(subject, " IN [", value(), ", ", value(), "]"),
		pick(r, subject+" IS NULL", "n.p = n.q", "n:L", "n.id = "+id, "n.id > "+id, "null"),
		"(n)"+fmt.Sprintf(arrow, pick(r, "", ":T")+pick(r, "", "*1..2", "*..3", "*1..4", "*0..2"))+"({id: "+id+"})",
		"(n)"+fmt.Sprintf(arrow, ":T")+"()",
	)
}

func TestConditionsMatchPlainEvaluationWithAndWithoutIndexes(t *testing.T) {
	r, params := rand.New(rand.NewPCG(1, 1)), Params{}
	for i, value := range sampleValues {
		params[strconv.Itoa(i)] = value
	}
	var nodes []kv.Node
	var edges []kv.Edge
	for i := range sampleNodes {
		props := kv.Props{"p": sampleValues[i%len(sampleValues)], "q": pick(r, sampleValues...), "embedding": []float32{1, float32(i)}}
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(i), Labels: pick(r, nil, []string{"L"}), Props: props})
		for range 2 { // Near ends make self-loops, parallel edges and short cycles.
			edges = append(edges, kv.Edge{From: strconv.Itoa(i), To: strconv.Itoa((i + sampleNodes - 3 + r.IntN(7)) % sampleNodes), Type: pick(r, "T", "U")})
		}
	}
	plain, indexed := newFixture(t, nodes, edges), newFixture(t, nodes, edges)
	indexed.index("p", "q")
	const tries = 1000
	matched, judge := 0, newReference(plain)
	for try := range tries {
		condition := randomCondition(r, try%3)
		expr, err := cypher.ParseCondition(condition, candidate.Name, params)
		testgraph.Must(t, err)
		var want []string
		for number, node := range judge.nodes {
			if judge.env.Set(candidate, cypher.Node(number)); judge.holds(expr) {
				want = append(want, node.ID)
			}
		}
		matched += len(want)
		search := Near([]float32{1, 0}).Top(sampleNodes).Where(condition, params)
		testgraph.Equal(t, condition, plain.find(search), strings.Join(want, " "))
		testgraph.Equal(t, "indexed "+condition, indexed.find(search), strings.Join(want, " "))
	}
	if share := float64(matched) / tries / sampleNodes; share < 0.2 || share > 0.8 {
		t.Errorf("the conditions match %.2f of the nodes, so they test little", share)
	}
}

// catalogue has clustered vectors. "spread" is independent of them, and "cluster" is not; both are even from 0 to 1.
func catalogue(count, dim int) (nodes []kv.Node, near func(cluster int) []float32) {
	const clusters, latent = 200, 16
	r := rand.New(rand.NewPCG(1, 1))
	normals := func(rows, columns int) (matrix [][]float32) {
		for range rows {
			row := make([]float32, columns)
			for k := range row {
				row[k] = float32(r.NormFloat64())
			}
			matrix = append(matrix, row)
		}
		return matrix
	}
	centers, axes := normals(clusters, latent), normals(latent, dim)
	near = func(cluster int) []float32 {
		vector := normals(1, dim)[0]
		for i, axis := range axes {
			weight := centers[cluster][i] + 0.5*float32(r.NormFloat64())
			for k, x := range axis {
				vector[k] += 3 * weight * x
			}
		}
		return vector
	}
	for i := range count {
		cluster := i * clusters / count
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(i), Props: kv.Props{"embedding": near(cluster), "spread": r.Float64(), "cluster": float64(i) / float64(count)}})
	}
	r.Shuffle(count, func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return nodes, near
}

// recall compares the hits of searches with their exact ones.
func (f fixture) recall(searches []Search) float64 {
	found, wanted := 0, 0
	for _, search := range searches {
		got, want := strings.Fields(f.find(search)), strings.Fields(f.find(search.Exact()))
		testgraph.Equal(f, "number of hits", len(got), len(want))
		wanted += len(want)
		found += len(slices.DeleteFunc(got, func(id string) bool { return !slices.Contains(want, id) }))
	}
	return float64(found) / float64(wanted)
}

func TestConditionsWithoutAnIndexLoseNothing(t *testing.T) {
	nodes, near := catalogue(6000, 16)
	f := newFixture(t, nodes, nil)
	f.index("embedding")
	for _, condition := range []string{"n.spread < 0.7", "n.spread < 0.05", "n.cluster < 0.01", "n.cluster < 0.0003"} {
		var searches []Search
		for cluster := range 20 {
			searches = append(searches, Near(near(100+cluster)).Where(condition, nil))
		}
		if recall := f.recall(searches); recall < 0.99 {
			t.Errorf("%s: recall is %.3f", condition, recall)
		}
	}
}

// Each query is a whole search through a property index. "near" and "far" are where the matches lie.
func BenchmarkFilteredSearch(b *testing.B) {
	nodes, near := catalogue(200_000, 128)
	f := newFixture(b, nodes, nil)
	f.index("embedding", "spread", "cluster")
	for _, share := range []float64{0.0001, 0.001, 0.01, 0.1, 0.5, 0.9} {
		for _, place := range []string{"scattered", "near", "far"} {
			searches := make([]Search, 200)
			for i := range searches {
				condition, cluster := "n.cluster < $share", 180+i%20
				switch place {
				case "scattered":
					condition = "n.spread < $share"
				case "near":
					cluster = int(share * float64(i))
				}
				searches[i] = Near(near(cluster)).Where(condition, Params{"share": share})
			}
			b.Run(fmt.Sprintf("%g%%/%s", 100*share, place), func(b *testing.B) {
				recall := f.recall(searches)
				for i := 0; b.Loop(); i++ {
					_, err := f.try(searches[i%len(searches)])
					testgraph.Must(b, err)
				}
				b.ReportMetric(recall, "recall")
			})
		}
	}
}
