package embedder

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// Provenance records how an embedding was made. It is stored with the vectors.
type Provenance struct {
	Method    string            `json:"method"`
	Settings  map[string]any    `json:"settings"`
	Selection walkers.Selection `json:"selection"`
	Seed      uint64            `json:"seed"`
	// Kernels is the instruction set that training used. Another gives vectors as good, but not the same.
	Kernels string `json:"kernels"`
	// GraphVersion is the [kv.Snapshot.Version] that training saw.
	GraphVersion uint64 `json:"graph_version"`
	// LastNode is the highest node number that training saw.
	LastNode uint32 `json:"last_node"`
	// Partitions is how many the parameters were cut into, to be trained from disk. Another number gives vectors as
	// good, but not the same.
	Partitions int `json:"partitions,omitempty"`
	// Aligned says that the vectors were brought into the space of those that they replaced.
	Aligned bool `json:"aligned,omitempty"`
}

// ProvenanceOf returns how a vector property was made, or nil if the application stored it.
func ProvenanceOf(info kv.VectorInfo) (*Provenance, error) {
	if len(info.Provenance) == 0 {
		return nil, nil
	}
	p := &Provenance{}
	if err := json.Unmarshal(info.Provenance, p); err != nil {
		return nil, fmt.Errorf("%w: malformed provenance: %w", kv.ErrCorrupt, err)
	}
	return p, nil
}

// WhyNoVector says why the embedding in property left a node out. It returns "" if it cannot tell.
func WhyNoVector(s *kv.Snapshot, property string, node uint32) string {
	info, _ := s.VectorInfo(property) // Without a property or a record, there is nothing to tell.
	p, _ := ProvenanceOf(info)
	if p == nil {
		return ""
	}
	labels, err := s.Labels(node)
	chosen := func(label string) bool { return slices.Contains(p.Selection.Labels, label) }
	switch {
	case err != nil:
		return ""
	case node > p.LastNode:
		return "it was added after the embedding was made; update the embedding"
	case slices.Contains(labels, kv.HyperedgeLabel):
		return "it is a hyperedge"
	case len(p.Selection.Labels) > 0 && !slices.ContainsFunc(labels, chosen):
		return "the embedding covers only the labels " + strings.Join(p.Selection.Labels, ", ")
	case p.Method == "metapath2vec":
		return "when the embedding was made, no walk along its metapaths reached it"
	case p.Method == "temporal":
		return "when the embedding was made, it had no edge with a time to follow"
	case len(p.Selection.Types) > 0:
		return "when the embedding was made, it had no edge to follow of the types " + strings.Join(p.Selection.Types, ", ")
	}
	return "when the embedding was made, it had no edge to follow"
}
