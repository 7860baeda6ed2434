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
	// Walks says that the setting shapes the walks, and not only the training on them.
	Walks bool
}

const defaultDim = 128

var settings = []Setting{
	{Name: "dim", Help: "dimensions of a vector", Min: 2, Max: 4096},
	{Name: "walks", Help: "walks from each node", Min: 1, Max: walkers.MaxWalks, Walks: true},
	{Name: "length", Help: "nodes in a walk", Min: 2, Max: walkers.MaxLength, Walks: true},
	{Name: "p", Help: "return parameter: below 1, walks step back more often", Min: 1e-6, Max: 1e6, Walks: true},
	{Name: "q", Help: "in-out parameter: below 1, walks move outward more often", Min: 1e-6, Max: 1e6, Walks: true},
	{Name: "window", Help: "steps each way within which nodes count as context", Min: 1, Max: 100},
	{Name: "negatives", Help: "negative samples for each pair", Min: 1, Max: 100},
	{Name: "rate", Help: "learning rate at the start", Min: 1e-9, Max: 10},
	{Name: "smoothing", Help: "share of each vector that is its neighbours' mean", Min: 0, Max: 1},
	{Name: "objective", Help: "what to optimise", Choices: []string{string(Sampling), string(Word2Vec)}},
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
