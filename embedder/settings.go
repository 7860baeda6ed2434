package embedder

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/walkers"
)

// A Setting is a field that one or more methods have. It means the same in each.
type Setting struct {
	Name, Help string
	// Min and Max bound a number.
	Min, Max float64
	// Choices lists the values of a word.
	Choices []string
	// List says that the setting is a list of words.
	List bool
	// Walks says that the setting shapes the walks, and not only the training on them.
	Walks bool
}

const (
	defaultDim = 128
	maxWindow  = 100
)

var settings = []Setting{
	{Name: "dim", Help: "dimensions of a vector", Min: 2, Max: 4096},
	{Name: "walks", Help: "walks from each node", Min: 1, Max: walkers.MaxWalks, Walks: true},
	{Name: "length", Help: "nodes in a walk", Min: 2, Max: walkers.MaxLength, Walks: true},
	{Name: "p", Help: "return parameter: below 1, walks step back more often", Min: 1e-6, Max: 1e6, Walks: true},
	{Name: "q", Help: "in-out parameter: below 1, walks move outward more often", Min: 1e-6, Max: 1e6, Walks: true},
	{Name: "metapath", Help: "pattern of labels for walks, such as User-Item-User or User-[SAW]-Item-User; repeatable (default: A-B-A for all linked labels)", List: true, Walks: true},
	{Name: "time", Help: "edge property that holds the time", Walks: true},
	{Name: "next", Help: "how a walk chooses among later edges", Choices: []string{string(UniformNext), string(NearNext)}, Walks: true},
	{Name: "window", Help: "steps each way within which nodes count as context", Min: 1, Max: maxWindow},
	{Name: "negatives", Help: "negative samples for each pair", Min: 1, Max: 100},
	{Name: "noise", Help: "how negatives are drawn", Choices: []string{string(EvenNoise), string(FrequentNoise)}},
	{Name: "rate", Help: "learning rate at the start", Min: 1e-9, Max: 10},
	{Name: "smoothing", Help: "share of each vector that is its neighbours' mean", Min: 0, Max: 1},
	{Name: "objective", Help: "what to optimise", Choices: []string{string(Sampling), string(Word2Vec), string(Hierarchical)}},
	{Name: "order", Help: "proximity that line keeps", Choices: []string{string(FirstOrder), string(SecondOrder), string(BothOrders)}},
	{Name: "samples", Help: "edges that are drawn for each node (by line, for each order)", Min: 1, Max: 1e7},
	{Name: "regularization", Help: "mean degrees that spectral adds to each degree", Min: 0, Max: 100},
	{Name: "diffusion", Help: "steps of a lazy walk over which spectral and hypergraph look", Min: 0, Max: 1000},
	{Name: "cells", Help: "most columns of netmf's matrix", Min: 2, Max: 16384},
	{Name: "taper", Help: "how much less netmf counts far steps", Min: 0, Max: 1},
	{Name: "powers", Help: "weights of fastrp's averages over 1, 2, ... steps"},
	{Name: "equalization", Help: "how far fastrp brings its averages to one length", Min: 0, Max: 1},
	{Name: "normalization", Help: "power of the degree that scales fastrp's random vectors", Min: -1, Max: 1},
	{Name: "centering", Help: "share of the common mean that fastrp removes", Min: 0, Max: 1},
	{Name: "centrality", Help: "what status ranks by: pagerank, degree, or a numeric node property"},
	{Name: "ranking", Help: "weight of status's order against its walks", Min: 1e-3, Max: 100},
	{Name: "depth", Help: "hops within which struc2vec compares degrees", Min: 1, Max: 10, Walks: true},
	{Name: "stay", Help: "chance that a struc2vec walk steps and does not change its depth", Min: 0.01, Max: 1, Walks: true},
	{Name: "communities", Help: "most communities to find; 0 leaves the number to modularity", Min: 0, Max: 4096},
	{Name: "resolution", Help: "above 1 gives smaller communities; 0 fits it to their number", Min: 0, Max: 1000},
	{Name: "similarity", Help: "weight that community gives shared neighbours against edges", Min: 1e-3, Max: 1000},
	{Name: "consensus", Help: "weight that community gives the vectors' telling the communities", Min: 1e-3, Max: 1e6},
	{Name: "modularity", Help: "weight that community gives modularity", Min: 1e-3, Max: 1e6},
	{Name: "cohesion", Help: "share of each vector that is its community's mean", Min: 0, Max: 0.99},
	{Name: "iterations", Help: "updates of community's factors", Min: 1, Max: 10_000},
	{Name: "peers", Help: "weight that bipartite gives the walks within a side against the edges", Min: 0, Max: 100},
	{Name: "margin", Help: "how much higher signed wants a friend's cosine than a foe's", Min: 0.01, Max: 2},
	{Name: "eta", Help: "above 0, hypergraph is trained jointly, as published, with this weight on the reconstruction", Min: 0, Max: 100},
	{Name: "features", Help: "properties to learn from, and " + Structure + " for edge counts (default: the imported features)", List: true},
	{Name: "alpha", Help: "how much topology counts against attributes", Min: 0, Max: 1},
	{Name: "base", Help: "topology embedding: a method, or a stored vector property"},
	{Name: "hops", Help: "how far attributes are averaged over the graph", Min: 0, Max: 100},
	{Name: "form", Help: "version of the attributed model", Choices: []string{string(ResidualForm), string(PaperForm)}},
	{Name: "encoder", Help: "kind of network", Choices: encoderNames()},
	{Name: "layers", Help: "layers of the network", Min: 1, Max: 16},
	{Name: "hidden", Help: "units in each hidden layer", Min: 1, Max: 4096},
	{Name: "neighbors", Help: "neighbours sampled for each node and layer", Min: 1, Max: 1000},
	{Name: "epochs", Help: "most steps of training a network", Min: 1, Max: 100_000},
	{Name: "patience", Help: "steps over which the loss must level off for training to stop early; 0 never stops", Min: 0, Max: 100_000},
}

// Settings describes the settings of all methods.
func Settings() []Setting { return slices.Clone(settings) }

func checkSettings(values map[string]any) error {
	for _, s := range settings {
		value := reflect.ValueOf(values[s.Name])
		if value.Kind() == reflect.String && s.Choices != nil && !slices.Contains(s.Choices, value.String()) {
			return refusal.Errorf("%s must be one of %s, not %q", s.Name, strings.Join(s.Choices, ", "), value)
		}
		if !value.CanInt() && !value.CanFloat() {
			continue
		}
		if number := value.Convert(reflect.TypeFor[float64]()).Float(); !(number >= s.Min && number <= s.Max) {
			return refusal.Errorf("%s must be from %.7g to %.7g, not %v", s.Name, s.Min, s.Max, value)
		}
	}
	return nil
}
