package server

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

// An overview is what the page shows before a node is chosen.
type overview struct {
	kv.Stats
	// Starts are some well-connected nodes.
	Starts []landmark `json:"starts"`
	// Colors are what the map can be coloured by, the most telling first.
	Colors []string `json:"colors"`
	// NameProperty is the property that most likely holds names, if any does.
	NameProperty string `json:"nameProperty,omitempty"`
}

func overviewOf(ctx context.Context, s *cairn.Snapshot, _ struct{}) (o overview, err error) {
	const surveyed, starts = 4096, 8
	names := newNamer(s)
	if o.Stats = s.Stats(); len(names.properties) > 0 {
		o.NameProperty = names.properties[0]
	}
	if o.Starts, err = names.landmarks(ctx, spreadOver(s.NodeSet(), surveyed)); err != nil {
		return o, err
	}
	slices.SortStableFunc(o.Starts, func(a, b landmark) int { return b.Degree - a.Degree })
	o.Starts = o.Starts[:min(starts, len(o.Starts))]
	profiles, err := profileProperties(ctx, s)
	o.Colors = colorChoices(o.Stats, profiles)
	return o, err
}

// spreadOver picks at most n of the nodes, at even intervals.
func spreadOver(nodes *roaring.Bitmap, n uint64) []uint32 {
	total := nodes.GetCardinality()
	picked := make([]uint32, min(n, total))
	for i := range picked {
		picked[i], _ = nodes.Select(uint32(uint64(i) * total / uint64(len(picked)))) // The rank is in range.
	}
	return picked
}

// A propertyProfile is what a sample of the nodes shows of one property.
type propertyProfile struct {
	holders      int
	values       map[string]bool
	text, vector bool
}

// profileProperties samples each label apart, so that the properties of a rare one are seen too.
func profileProperties(ctx context.Context, s *cairn.Snapshot) (map[string]propertyProfile, error) {
	const sampled = 256
	sample, labels := roaring.BitmapOf(spreadOver(s.NodeSet(), sampled)...), slices.Sorted(maps.Keys(s.Stats().Labels))
	for _, label := range labels[:min(len(labels), sampled)] {
		sample.AddMany(spreadOver(s.NodeSet(label), uint64(max(1, sampled/len(labels)))))
	}
	profiles := map[string]propertyProfile{}
	for number := range roaring.Values(sample) {
		node, err := s.NodeAt(number)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for property, value := range node.Props {
			p := profiles[property]
			if p.holders++; p.values == nil {
				p.values = map[string]bool{}
			}
			switch value.(type) {
			case []float32, kv.Sparse:
				p.vector = true
			case string:
				p.text = true
			}
			if !p.vector {
				p.values[valueText(value)] = true
			}
			profiles[property] = p
		}
	}
	return profiles, nil
}

// colorChoices puts first the labels if there are several, and then the properties whose values repeat most.
func colorChoices(stats kv.Stats, profiles map[string]propertyProfile) []string {
	const byLabel = "label"
	repeats := func(property string) float64 {
		if p := profiles[property]; len(p.values) > 1 {
			return float64(p.holders) / float64(len(p.values))
		}
		return 0
	}
	choices := slices.DeleteFunc(slices.Sorted(maps.Keys(stats.Properties)), func(property string) bool { return profiles[property].vector })
	slices.SortStableFunc(choices, func(a, b string) int { return cmp.Compare(repeats(b), repeats(a)) })
	if len(stats.Labels) > 1 && !slices.Contains(choices, byLabel) {
		return slices.Insert(choices, 0, byLabel)
	}
	return choices
}
