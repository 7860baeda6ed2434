package eval

import (
	"slices"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/refusal"
)

// baseSetting names an embedding that a method builds on.
const baseSetting = "base"

// inputSettings are those by which methods name the node properties that they read.
var inputSettings = []string{"features", baseSetting, "centrality"}

// namesIn reads a setting that is a word or a list of words.
func namesIn(setting any) []string {
	if names, isList := setting.([]string); isList {
		return names
	}
	names, _ := classNames(setting)
	return names
}

// recordOf returns how a property was trained, or nil if it was not.
func (st *study) recordOf(property string) *embedder.Provenance {
	info, _ := st.snapshot.VectorInfo(property) // An ordinary property has no record.
	record, _ := embedder.ProvenanceOf(info)
	return record
}

func inputsOf(record *embedder.Provenance) (properties []string) {
	for i := 0; record != nil && i < len(inputSettings); i++ {
		properties = append(properties, namesIn(record.Settings[inputSettings[i]])...)
	}
	return properties
}

// derive reports whether target is one of properties, or went into one of them, however indirectly.
func (st *study) derive(properties []string, target string) bool {
	found := slices.Clone(properties)
	for i := 0; i < len(found); i++ {
		for _, input := range inputsOf(st.recordOf(found[i])) {
			if !slices.Contains(found, input) {
				found = append(found, input)
			}
		}
	}
	return slices.Contains(found, target)
}

// refuseSeenClasses fails if anything that is to be scored is made from the property that it should predict.
func (st *study) refuseSeenClasses(target string) error {
	if !st.NoBaselines && st.derive(st.Features, target) {
		return refusal.Errorf("%q is to be predicted, so it cannot go into the features", target)
	}
	for _, c := range st.candidates {
		if st.derive(inputsOf(c.record), target) {
			return refusal.Errorf("%s is trained on %q, so it cannot be tested on predicting that", c.row.Name, target)
		}
	}
	return nil
}

// refuseSeenEdges fails if anything that is to be scored cannot be made again without some of the edges.
func (st *study) refuseSeenEdges() error {
	for _, c := range st.candidates {
		property := c.property
		if c.record != nil {
			property, _ = c.record.Settings[baseSetting].(string)
		}
		if st.snapshot.IsVectorProperty(property) && st.recordOf(property) == nil {
			return refusal.Errorf("%q was stored, not trained here, so it cannot be made again without the held-out edges; "+
				"as it is, it may have seen them", property)
		}
	}
	for _, property := range st.Features {
		if !st.NoBaselines && st.recordOf(property) != nil {
			return refusal.Errorf("the feature %q was trained on the edges that are to be held out", property)
		}
	}
	return nil
}
