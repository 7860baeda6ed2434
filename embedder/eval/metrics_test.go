package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/linalg"
)

func TestF1(t *testing.T) {
	scores := linalg.FromGonum(mat.NewDense(3, 4, []float64{9, 1, 0, 0, 5, 4, 6, 0, 2, 2, 1, 0}))
	micro, macro := f1(scores, [][]int{{0}, {1, 2}, {1}}) // The predictions are {0}, {2, 0} and {0}.
	near(t, "Micro-F1", micro, 2.0/4, 1e-12)
	near(t, "Macro-F1", macro, (0.5+0+1)/3, 1e-12)
}

func TestNMI(t *testing.T) {
	near(t, "NMI of renamed groups", nmi([]int{0, 0, 1, 2}, []int{7, 7, 0, 3}), 1, 1e-12)
	near(t, "NMI of independent groups", nmi([]int{0, 0, 1, 1}, []int{0, 1, 0, 1}), 0, 1e-12)
	near(t, "NMI of split groups", nmi([]int{0, 0, 1, 1}, []int{0, 1, 2, 3}), 2.0/3, 1e-12)
}

func TestListQuality(t *testing.T) {
	ndcg, recall := listQuality([]int{5, 6, 7}, []int{7, 9}, 3)
	near(t, "NDCG", ndcg, 0.5/(1+1/math.Log2(3)), 1e-12)
	near(t, "recall", recall, 0.5, 0)
	ndcg, recall = listQuality([]int{1, 2}, []int{4, 3, 2, 1}, 2)
	near(t, "NDCG of a full list", ndcg, 1, 1e-12)
	near(t, "recall of a full list", recall, 0.5, 0)
}

func TestSeparationCountsPairsAndTies(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 50 {
		scores, positives, levels := make([]float64, 40), 1+r.IntN(39), 1+r.IntN(20)
		for i := range scores {
			scores[i] = float64(r.IntN(levels))
		}
		atLeast := func(among []float64, least float64) float64 {
			return float64(len(slices.DeleteFunc(slices.Clone(among), func(score float64) bool { return score < least })))
		}
		var wantAUC, wantPrecision float64
		for _, score := range scores[:positives] {
			negatives := scores[positives:]
			wantAUC += 1 - (atLeast(negatives, score)+atLeast(negatives, score+1))/2/float64(len(negatives))
			wantPrecision += atLeast(scores[:positives], score) / atLeast(scores, score)
		}
		auc, precision := separation(scores, positives)
		near(t, "AUC", auc, wantAUC/float64(positives), 1e-9)
		near(t, "average precision", precision, wantPrecision/float64(positives), 1e-9)
	}
}

func TestModularityIsGonums(t *testing.T) {
	const size, compared, k = 40, 30, 3
	r := rand.New(rand.NewPCG(5, 5))
	weights, reference := mat.NewSymDense(size, nil), simple.NewWeightedUndirectedGraph(0, 0)
	f, clusters, communities := &field{adjacency: linalg.NewSparse(size)}, make([]int, compared), make([][]graph.Node, k)
	for vertex := range clusters {
		clusters[vertex], f.vertices = r.IntN(k), append(f.vertices, uint32(vertex))
		communities[clusters[vertex]] = append(communities[clusters[vertex]], simple.Node(vertex))
		reference.AddNode(simple.Node(vertex))
	}
	for range 150 {
		a, b, weight := r.IntN(size), r.IntN(size), float64(1+r.IntN(3))
		if weights.SetSym(a, b, weight); a != b && max(a, b) < compared {
			reference.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(a), T: simple.Node(b), W: weight})
		}
	}
	for a := range size {
		for b := range size {
			if weight := weights.At(a, b); weight > 0 {
				f.adjacency.Add(uint32(b), float32(weight))
			}
		}
		f.adjacency.EndRow()
	}
	near(t, "modularity", f.modularity(clusters), community.Q(reference, communities, 1), 1e-9)
}
