package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/cairn/cairn/internal/linalg"
)

// A ranking keeps the best of what it is offered, best first. Of equal scores, the first offered wins.
type ranking struct {
	size   int
	items  []int
	scores []float32
}

// wants reports whether a score would enter the ranking.
func (r *ranking) wants(score float32) bool {
	return len(r.items) < r.size || score > r.scores[r.size-1]
}

func (r *ranking) offer(item int, score float32) {
	at := len(r.items)
	for at > 0 && score > r.scores[at-1] {
		at--
	}
	r.items, r.scores = slices.Insert(r.items, at, item), slices.Insert(r.scores, at, score)
	kept := min(len(r.items), r.size)
	r.items, r.scores = r.items[:kept], r.scores[:kept]
}

// f1 gives each row as many of its best-scored classes as it truly has. With one class a row, micro is the accuracy.
// macro averages over the classes that are true or predicted anywhere.
func f1(scores linalg.Dense, truth [][]int) (micro, macro float64) {
	hits, mentions := make([]float64, scores.Cols), make([]float64, scores.Cols)
	for row, own := range truth {
		best := ranking{size: len(own)}
		for class, score := range scores.At(row) {
			best.offer(class, score)
		}
		for i, class := range best.items {
			mentions[class]++
			mentions[own[i]]++
			if slices.Contains(own, class) {
				hits[class]++
			}
		}
	}
	var total, present float64
	for class, count := range mentions {
		if count > 0 {
			micro, macro, total, present = micro+2*hits[class], macro+2*hits[class]/count, total+count, present+1
		}
	}
	return micro / max(total, 1), macro / max(present, 1)
}

// nmi is the mutual information of two partitions over the mean of their entropies.
func nmi(a, b []int) float64 {
	entropy := func(key func(i int) int) float64 {
		numbers, shares := map[int]int{}, []float64{}
		for i := range a {
			if _, known := numbers[key(i)]; !known {
				numbers[key(i)], shares = len(shares), append(shares, 0)
			}
			shares[numbers[key(i)]] += 1 / float64(len(a))
		}
		return stat.Entropy(shares)
	}
	width := slices.Max(b) + 1
	apart := entropy(func(i int) int { return a[i] }) + entropy(func(i int) int { return b[i] })
	if apart < 1e-9 {
		return 1
	}
	return max(0, 2*(apart-entropy(func(i int) int { return a[i]*width + b[i] }))/apart)
}

// modularity is Newman's, of the graph among the field's nodes, without self-loops. It is written out because gonum's
// visits every pair of nodes in a community.
func (f *field) modularity(clusters []int) float64 {
	clusterOf := slices.Repeat([]int{-1}, f.adjacency.Rows())
	for place, vertex := range f.vertices {
		clusterOf[vertex] = clusters[place]
	}
	volumes := make([]float64, slices.Max(clusters)+1)
	var inside, total, expected float64
	for place, vertex := range f.vertices {
		neighbors, weights := f.adjacency.Row(int(vertex))
		for i, neighbor := range neighbors {
			if weight := float64(weights[i]); neighbor != vertex && clusterOf[neighbor] >= 0 {
				volumes[clusters[place]] += weight
				if total += weight; clusterOf[neighbor] == clusters[place] {
					inside += weight
				}
			}
		}
	}
	if total == 0 {
		return 0
	}
	for _, volume := range volumes {
		expected += volume * volume / total
	}
	return (inside - expected) / total
}

// separation returns the area under the ROC curve and the average precision, for scores of which the first positives
// belong to true cases. It reorders them.
func separation(scores []float64, positives int) (auc, precision float64) {
	truth := make([]bool, len(scores))
	for i := range positives {
		truth[i] = true
	}
	stat.SortWeightedLabeled(scores, truth, nil)
	found, mistaken, _ := stat.ROC(nil, scores, truth, nil)
	for i := 1; i < len(found); i++ {
		right, wrong := found[i]*float64(positives), mistaken[i]*float64(len(scores)-positives)
		precision += (found[i] - found[i-1]) * right / (right + wrong)
	}
	return integrate.Trapezoidal(mistaken, found), precision
}

// listQuality returns the NDCG and the recall of a list that could have had size items.
func listQuality(list, wanted []int, size int) (ndcg, recall float64) {
	var ideal float64
	for rank := range size {
		gain := 1 / math.Log2(float64(rank+2))
		if rank < len(wanted) {
			ideal += gain
		}
		if rank < len(list) && slices.Contains(wanted, list[rank]) {
			ndcg, recall = ndcg+gain, recall+1
		}
	}
	return ndcg / ideal, recall / float64(len(wanted))
}
