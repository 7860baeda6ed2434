package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// The defaults and limits of a [Search].
const (
	DefaultProperty = "embedding"
	DefaultTop      = 10
	MaxTop          = 1_000_000
	MaxHops         = cypher.MaxHops
)

// Params are the values of the $names in a condition. They are data, and never read as part of it.
type Params map[string]any

// A Search says what to look for. Its methods return a changed copy, so one can be kept and shared. A mistake, such as
// a condition that does not parse, is reported when it runs. The zero value, with nothing to be like, is for batches.
type Search struct {
	liked, disliked []string
	vector          []float32
	byNearest       bool

	linking, completing bool
	edgeType            string

	labels     []string
	anyLabel   bool
	conditions []cypher.Expr
	within     *reach
	unlinked   *reach

	property  string
	top       *int
	threshold *float64
	exact     bool
	effort    float64
	show      []string

	err error
}

type reach struct {
	hops  int
	types []string
}

// A Hit is a node that a search found.
type Hit struct {
	ID string `json:"id"`
	// Score is the cosine or dot product, where higher is better, or the Euclidean distance, where lower is.
	Score float32 `json:"score"`
	// Props has those of the properties named by [Search.Show] that the node has.
	Props kv.Props `json:"props,omitempty"`
}

// Like looks for nodes like the given one, or like the mean of several, and leaves those out. Unless the search names
// labels, it finds only nodes that share a label with one of them.
func Like(ids ...string) Search { return Search{liked: slices.Clone(ids)} }

// For recommends: it looks for the nodes that the given ones are likeliest to be linked to and are not yet, such as items
// for a user. Unless the search names labels, it finds only nodes with the label of one that they are linked to already.
func For(ids ...string) Search { return Search{liked: slices.Clone(ids), linking: true}.Unlinked() }

// Completing looks for the node that is likeliest to form a hyperedge with the given members.
func Completing(members ...string) Search {
	return Search{liked: slices.Clone(members), completing: true}
}

// Near looks for nodes whose vectors are near the given one.
func Near(vector []float32) Search { return Search{vector: append([]float32{}, vector...)} }

// Unlike steers away from the given nodes, and leaves them out. The search is for the liked mean plus its difference
// from the disliked mean.
func (s Search) Unlike(ids ...string) Search {
	s.disliked = slices.Concat(s.disliked, ids)
	return s.require(!s.completing || len(ids) == 0, "a hyperedge is completed from its members alone, without disliked nodes")
}

// ByNearest scores a node by the liked node that it is nearest to, instead of by their mean, which suits varied
// tastes. A node that is nearer still to a disliked one does not match.
func (s Search) ByNearest() Search {
	s.byNearest = true
	return s.require(!s.completing, "a hyperedge is completed from all its members, not from the nearest")
}

// ByType judges by the edges of one type, in an embedding that tells types apart. [For] then leaves out only the nodes
// that are linked by that type.
func (s Search) ByType(edgeType string) Search {
	if s.edgeType = edgeType; s.linking && len(s.unlinked.types) == 0 {
		s = s.Unlinked(edgeType)
	}
	return s.require(edgeType != "", "the edge type to search by is empty")
}

// In searches the given vector property instead of [DefaultProperty].
func (s Search) In(property string) Search {
	s.property = property
	return s
}

// Top asks for k hits instead of [DefaultTop].
func (s Search) Top(k int) Search {
	s.top = &k
	return s.require(k >= 1 && k <= MaxTop, "k must be from 1 to %d, not %d", MaxTop, k)
}

// Labels finds only nodes that have any of the given labels. With none given, it finds nodes of any label.
func (s Search) Labels(labels ...string) Search {
	s.labels, s.anyLabel = slices.Clone(labels), len(labels) == 0
	return s
}

// Where finds only nodes for which a Cypher condition on n is true, such as "n:Book AND n.price < $max". If it is
// called again, both must hold. params may be nil.
func (s Search) Where(condition string, params Params) Search {
	conditions, err := parseCondition(condition, params)
	s.conditions = slices.Concat(s.conditions, conditions)
	return s.require(err == nil, "%v", err)
}

// Within finds only nodes that are at most the given number of edges from a liked node, in either direction. With
// types, only edges of those types count.
func (s Search) Within(hops int, types ...string) Search {
	s.within = &reach{hops, slices.Clone(types)}
	return s.require(hops >= 1 && hops <= MaxHops, "hops must be from 1 to %d, not %d", MaxHops, hops)
}

// Unlinked finds only nodes that have no edge to or from a liked node. With types, only edges of those types count.
func (s Search) Unlinked(types ...string) Search {
	s.unlinked = &reach{1, slices.Clone(types)}
	return s
}

// Threshold leaves out hits whose score is worse than the given one.
func (s Search) Threshold(score float64) Search {
	s.threshold = &score
	return s.require(!math.IsNaN(score), "the threshold is not a number")
}

// Exact scores every matching vector instead of using the index.
func (s Search) Exact() Search {
	s.exact = true
	return s
}

// Effort trades speed for recall. 1 is the default; 0.5 is quicker and misses more, and 2 is the other way round.
func (s Search) Effort(effort float64) Search {
	s.effort = effort
	return s.require(effort >= 0.01 && effort <= 1000, "the effort must be from 0.01 to 1000, not %v", effort)
}

// Show returns the given properties with each hit.
func (s Search) Show(properties ...string) Search {
	s.show = slices.Concat(s.show, properties)
	return s
}

// Property returns the vector property that is searched.
func (s Search) Property() string { return cmp.Or(s.property, DefaultProperty) }

func (s Search) k() int {
	if s.top == nil {
		return DefaultTop
	}
	return *s.top
}

func (s Search) require(holds bool, format string, args ...any) Search {
	if !holds && s.err == nil {
		s.err = refusal.Errorf(format, args...)
	}
	return s
}
