package plot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A Layout is a way to place vectors in the plane.
type Layout string

const (
	// TSNE keeps near vectors near. The distances between its islands, and their sizes, mean little.
	TSNE Layout = "tsne"
	// PCA projects on the two directions in which the vectors vary most.
	PCA Layout = "pca"
)

// The defaults and limits of a [Map].
const (
	DefaultSample     = 20_000
	MaxSample         = 100_000
	DefaultPerplexity = 30
	maxPerplexity     = 200
)

// A Map is a picture with a dot for each node. Exactly one of Property, Record and Features gives its vectors.
type Map struct {
	// Property is a stored vector property.
	Property string
	// Record says how to train vectors, which are not stored.
	Record *embedder.Provenance
	// Features are ordinary node properties, such as imported features, to draw without any training.
	Features []string

	// Labels keeps the nodes that have any of these labels.
	Labels []string
	// Color is the property that colours the dots, or "label" for the nodes' labels.
	Color string
	// Categorical gives each number a colour of its own, where many numbers would be shaded from low to high.
	Categorical bool
	Layout      Layout  // empty means TSNE
	Perplexity  float64 // about how many neighbours t-SNE keeps near each node; zero means DefaultPerplexity
	Sample      int     // the most nodes to draw; zero means DefaultSample
	Seed        uint64
	Title       string
}

// A Drawing is a finished [Map].
type Drawing struct {
	Figure
	// Drawn of the Total nodes that have a vector are shown, chosen at random.
	Drawn, Total int
}

// The purposes for which random streams are drawn from the seed.
const (
	sampleStream = iota + 1
	featureStream
	startStream
)

// Draw lays the map out. One seed gives the same picture on any number of threads.
func (m Map) Draw(ctx context.Context, s *kv.Snapshot, resources walkers.Resources) (Drawing, error) {
	sample, err := m.prepare(ctx, s, &resources)
	if err != nil {
		return Drawing{}, err
	}
	colors, err := m.colorsOf(s, sample.nodes)
	if err != nil {
		return Drawing{}, err
	}
	places, err := m.layOut(ctx, sample, resources, nil)
	if err != nil {
		return Drawing{}, err
	}
	count := humanize.Comma(int64(sample.total)) + " nodes"
	if len(places) < sample.total {
		count = "a random sample of " + humanize.Comma(int64(len(places))) + " of " + count
	}
	caption := fmt.Sprintf("%s of %s", map[Layout]string{TSNE: "t-SNE", PCA: "PCA"}[m.Layout], count)
	return Drawing{scatter(cmp.Or(m.Title, sample.name), caption, places, colors), len(places), sample.total}, nil
}

// prepare fills in the defaults, checks the map and reads its vectors.
func (m *Map) prepare(ctx context.Context, s *kv.Snapshot, resources *walkers.Resources) (*sample, error) {
	m.Layout, m.Sample, m.Perplexity = cmp.Or(m.Layout, TSNE), cmp.Or(m.Sample, DefaultSample), cmp.Or(m.Perplexity, DefaultPerplexity)
	if err := m.check(s); err != nil {
		return nil, err
	}
	resources.Threads = parallel.Threads(resources.Threads)
	return m.read(ctx, s, *resources)
}

func (m Map) layOut(ctx context.Context, sample *sample, resources walkers.Resources, watch watcher) ([]point, error) {
	team := linalg.Team{Threads: resources.Threads}
	places, err := principalPlane(team, sample.vectors)
	if err == nil && m.Layout == TSNE {
		err = tsne{team, m.Perplexity, m.Seed, resources.Progress, watch}.arrange(ctx, sample.vectors, places)
	}
	return places, err
}

func (m Map) check(s *kv.Snapshot) error {
	sources := slices.DeleteFunc([]bool{m.Property != "", m.Record != nil, len(m.Features) > 0}, func(given bool) bool { return !given })
	switch {
	case len(sources) != 1:
		return refusal.Errorf("a map shows one thing: a vector property, a method or features")
	case m.Layout != TSNE && m.Layout != PCA:
		return refusal.Errorf("the layout must be tsne or pca, not %q", string(m.Layout))
	case m.Sample < minNodes || m.Sample > MaxSample:
		return refusal.Errorf("the sample must have from %d to %d nodes, not %d", minNodes, MaxSample, m.Sample)
	case !(m.Perplexity >= 1 && m.Perplexity <= maxPerplexity):
		return refusal.Errorf("the perplexity must be from 1 to %d, not %v", maxPerplexity, m.Perplexity)
	}
	return cmp.Or(m.checkColor(s), refusal.CheckKnown("node has the label", m.Labels, s.Stats().Labels))
}

func (m Map) checkColor(s *kv.Snapshot) error {
	switch {
	case s.IsVectorProperty(m.Color):
		return refusal.Errorf("%q holds vectors, which cannot be shown as colours", m.Color)
	case m.Color == "" || m.Color == labelColor:
		return nil
	}
	return refusal.CheckKnown("node has the property", []string{m.Color}, s.Stats().Properties)
}
