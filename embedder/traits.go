package embedder

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A Trait is something about a graph that bears on the choice of method.
type Trait struct {
	// Name is "labels", "two sides", "types", "signs", "times", "hyperedges" or "attributes", or else "plain".
	Name   string `json:"name"`
	Detail string `json:"detail"`
	// Methods are those that make use of it.
	Methods []string `json:"methods"`

	loss     string   // what any other method does about it, if that is worth a warning
	tolerant []string // the other methods that need no warning
}

// Traits says what kind of graph a selection is. It reads a bounded sample of a large graph, so it can miss what only
// a few edges have.
func Traits(ctx context.Context, s *kv.Snapshot, selection walkers.Selection) ([]Trait, error) {
	stats := s.Stats()
	sample, err := sampleEdges(ctx, s, stats, selection)
	if err != nil {
		return nil, err
	}
	traits := sample.traits()
	if stats.Hyperedges > 0 && (len(selection.Types) == 0 || slices.Contains(selection.Types, kv.MemberType)) {
		traits = append(traits, Trait{
			Name: "hyperedges", Detail: "some relations join more than two nodes", Methods: []string{"hypergraph"},
			loss: "learns nothing of which members make a hyperedge together",
		})
	}
	attributes, err := commonAttributes(s, stats, s.NodeSet(selection.Labels...))
	if len(attributes) > 0 {
		traits = append(traits, Trait{Name: "attributes", Detail: "most nodes have " + someOf(attributes), Methods: []string{"attributed", "graphsage"}})
	}
	if len(traits) == 0 && stats.Edges > 0 {
		traits = append(traits, Trait{Name: "plain", Detail: "only who is linked to whom", Methods: []string{"deepwalk", "netmf", "node2vec"}})
	}
	return traits, err
}

// Overlooked returns a line for each important trait of a selection that the named method would ignore.
func Overlooked(ctx context.Context, s *kv.Snapshot, method string, selection walkers.Selection) (notes []string, _ error) {
	traits, err := Traits(ctx, s, selection)
	for _, trait := range traits {
		if trait.loss != "" && !slices.Contains(trait.Methods, method) && !slices.Contains(trait.tolerant, method) {
			notes = append(notes, fmt.Sprintf("%s, and %s %s; consider --method %s", trait.Detail, method, trait.loss, trait.Methods[0]))
		}
	}
	return notes, err
}

func (e *edgeSample) traits() (traits []Trait) {
	sides := e.sides()
	if len(e.labels) > 1 && 2*e.acrossLabels > e.count {
		trait := Trait{Name: "labels", Detail: "most edges join nodes of different labels", Methods: []string{"metapath2vec"}}
		if sides == "" {
			trait.loss, trait.tolerant = "treats all nodes alike", []string{"multiplex", "hypergraph"}
		}
		traits = append(traits, trait)
	}
	if sides != "" {
		traits = append(traits, Trait{
			Name: "two sides", Detail: "the edges join two sides (" + sides + ")", Methods: []string{"bipartite"},
			loss: "ranks well only within a side", tolerant: []string{"metapath2vec", "multiplex", "signed", "hypergraph"},
		})
	}
	if types := e.parallelTypes(); len(types) > 0 {
		traits = append(traits, Trait{
			Name: "types", Detail: "edges of several types (" + someOf(types) + ") join the same kinds of node", Methods: []string{"multiplex"},
			loss: "mixes them", tolerant: []string{"metapath2vec"},
		})
	}
	if e.negative > 0 { // Other methods refuse these.
		traits = append(traits, Trait{Name: "signs", Detail: e.share(e.negative) + " have a negative weight", Methods: []string{"signed"}})
	}
	if e.earliest < e.latest {
		traits = append(traits, Trait{Name: "times", Detail: e.share(e.timed) + " have a time", Methods: []string{"temporal"}, loss: "ignores their order"})
	}
	return traits
}

func (e *edgeSample) share(count int) string {
	switch percent := 100 * count / e.count; {
	case count == e.count:
		return "the edges"
	case percent == 0:
		return "a few edges"
	case e.partial:
		return fmt.Sprintf("about %d%% of the edges", percent)
	default:
		return fmt.Sprintf("%d%% of the edges", percent)
	}
}

// sides names two sets of nodes that every edge joins, or returns "". A star has no sides to speak of.
func (e *edgeSample) sides() string {
	for i, label := range e.labels {
		if e.oneEnded&(1<<i) == 0 || e.count == 0 {
			continue
		}
		for k, other := range e.labels[i+1:] {
			if e.oneEnded&(1<<(i+1+k)) != 0 && !e.holders[i].Intersects(e.holders[i+1+k]) {
				return label + " and " + other
			}
		}
		return label + " and the rest"
	}
	if e.sources.GetCardinality() > 1 && e.targets.GetCardinality() > 1 && !e.sources.Intersects(&e.targets) {
		return "sources and targets"
	}
	return ""
}

// parallelTypes returns the types that join the same labels as another type does.
func (e *edgeSample) parallelTypes() (types []string) {
	byEnds := map[[2]labelMask][]string{}
	for kind := range e.kinds {
		byEnds[kind.ends] = append(byEnds[kind.ends], kind.typ)
	}
	for _, shared := range byEnds {
		if len(shared) > 1 {
			types = append(types, shared...)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// commonAttributes returns the properties that most of the nodes have, and that no training here has made.
func commonAttributes(s *kv.Snapshot, stats kv.Stats, nodes *roaring.Bitmap) (names []string, err error) {
	const looks = 32
	some, count := roaring.New(), nodes.GetCardinality()
	for i := range min(count, looks) {
		node, _ := nodes.Select(uint32(i * count / min(count, looks))) // The rank is below the count.
		some.Add(node)
	}
	for property, vectors := range stats.Vectors {
		delete(stats.Properties, vectors.Companion)
		if len(vectors.Provenance) == 0 && vectors.SideOf == "" && 2*nodes.AndCardinality(s.VectorSet(property)) > count {
			names = append(names, property)
		}
	}
	for property, holders := range stats.Properties {
		seen := uint64(0) // The holders may be hyperedges, or nodes that are not selected.
		if 2*uint64(holders) > count && err == nil {
			err = s.PropertyValues(property, some, func(uint32, any) error { seen++; return nil })
		}
		if 2*seen > some.GetCardinality() {
			names = append(names, property)
		}
	}
	slices.Sort(names)
	return names, err
}

func someOf(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// commonestFirst breaks ties by name.
func commonestFirst(counts map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}
