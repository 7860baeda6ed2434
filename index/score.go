package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/kv"
)

// A Match is a node that a search found. Its score is a cosine, a dot product, or a Euclidean distance.
type Match struct {
	Node  uint32
	Score float32
}

// Closeness turns a score into a number that is higher for the better match, and back.
func Closeness(metric kv.Metric, score float32) float32 {
	if metric == kv.Euclidean {
		return -score
	}
	return score
}

// Score returns the exact score of two vectors. The cosine with a zero vector is 0.
func Score(metric kv.Metric, a, b []float32) float32 {
	return Closeness(metric, newScorer(metric, a).closeness(b))
}

type scorer struct {
	metric kv.Metric
	query  []float32
	length float64
}

func newScorer(metric kv.Metric, query []float32) scorer { return scorer{metric, query, length(query)} }

// tame reports whether a sum of float32 products is of a size at which nothing overflowed or vanished.
func tame(sum float32) bool { return sum > 1e-15 && sum < 1e30 || sum < -1e-15 && sum > -1e30 }

func length(vector []float32) float64 { return math.Sqrt(dot(vector, vector)) }

func dot(a, b []float32) (sum float64) {
	if quick := f32.DotProduct(a, b); tame(quick) {
		return float64(quick)
	}
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

func distance(a, b []float32) (sum float64) {
	if quick := f32.EuclideanDistance(a, b); tame(quick) {
		return float64(quick)
	}
	for i, x := range a {
		sum += (float64(x) - float64(b[i])) * (float64(x) - float64(b[i]))
	}
	return math.Sqrt(sum)
}

func (s scorer) closeness(vector []float32) float32 {
	switch s.metric {
	case kv.Euclidean:
		return -clamp(distance(s.query, vector), math.MaxFloat32)
	case kv.Dot:
		return clamp(dot(s.query, vector), math.MaxFloat32)
	}
	if lengths := s.length * length(vector); lengths > 0 {
		return clamp(dot(s.query, vector)/lengths, 1)
	}
	return 0
}

func clamp(x, limit float64) float32 {
	if math.Abs(x) > limit {
		x = math.Copysign(limit, x)
	}
	return float32(x)
}

// A ranking keeps the k closest nodes that it is offered. Among equals, older nodes win.
type ranking struct {
	k int
	// kept has closenesses for scores. Once full, it is a heap with the worst on top.
	kept []Match
}

func compareMatches(a, b Match) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return cmp.Compare(a.Node, b.Node)
}

func (r *ranking) full() bool { return len(r.kept) >= r.k }

// offer reports whether the node was kept.
func (r *ranking) offer(node uint32, closeness float32) bool {
	match := Match{node, closeness}
	if !r.full() {
		// Searches offer the best first, which leaves little to sort in that direction.
		if r.kept = append(r.kept, match); r.full() {
			slices.SortFunc(r.kept, compareMatches)
			slices.Reverse(r.kept)
		}
		return true
	}
	if compareMatches(match, r.kept[0]) >= 0 {
		return false
	}
	at := 0
	for child := 1; child < len(r.kept); at, child = child, 2*child+1 {
		if child+1 < len(r.kept) && compareMatches(r.kept[child+1], r.kept[child]) > 0 {
			child++
		}
		if compareMatches(r.kept[child], match) <= 0 {
			break
		}
		r.kept[at] = r.kept[child]
	}
	r.kept[at] = match
	return true
}

// matches returns the nodes, best first, with their scores.
func (r *ranking) matches(metric kv.Metric) []Match {
	matches := slices.Clone(r.kept)
	if r.full() {
		slices.Reverse(matches)
	}
	slices.SortFunc(matches, compareMatches)
	for i := range matches {
		matches[i].Score = Closeness(metric, matches[i].Score)
	}
	return matches
}
