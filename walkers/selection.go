package walkers

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A Selection says which part of a database to use, and how. The zero value is all of it, with edges followed both
// ways by their weights.
type Selection struct {
	// Labels keeps the nodes that have any of these labels, and the edges between them.
	Labels []string `json:"labels,omitempty"`
	// Types keeps the edges of these types.
	Types     []string     `json:"types,omitempty"`
	Direction kv.Direction `json:"direction,omitempty"`
	// Weight names a numeric edge property to use in place of the edges' own weights, or is Unweighted. An edge
	// without a weight counts as 1, and one of weight 0 is never followed.
	Weight string `json:"weight,omitempty"`
}

// nodes returns the selected nodes. A label or type that does not exist is more likely a slip than a wish for nothing.
func (sel Selection) nodes(s *kv.Snapshot) (*roaring.Bitmap, error) {
	if err := refusal.CheckKnown("node has the label", sel.Labels, s.Stats().Labels); err != nil {
		return nil, err
	}
	if err := refusal.CheckKnown("edge has the type", sel.Types, s.Stats().StoredTypes()); err != nil {
		return nil, err
	}
	if sel.Direction > kv.In {
		return nil, refusal.Errorf("there is no direction %d", sel.Direction)
	}
	return roaring.Or(s.NodeSet(sel.Labels...), s.NodeSet(kv.HyperedgeLabel)), nil
}

func (sel Selection) hasType(typ string) bool {
	return len(sel.Types) == 0 || slices.Contains(sel.Types, typ)
}
