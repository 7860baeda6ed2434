package embedder

import "context"

// GraphSAGE (Hamilton et al. 2017) trains an encoder over the attributes by skip-gram's loss on short walks, with a
// fresh sample of each node's neighbours at every step. Its other fields are as in [GAE], and its encoder is [SageGCN].
type GraphSAGE struct {
	Features  []string `json:"features,omitempty"`
	Dim       int      `json:"dim,omitempty"`
	Encoder   Encoder  `json:"encoder,omitempty"`
	Layers    int      `json:"layers,omitempty"`
	Hidden    int      `json:"hidden,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Epochs    int      `json:"epochs,omitempty"`
	Patience  *int     `json:"patience,omitempty"`
	Window    int      `json:"window,omitempty"`    // 4 steps of a walk
	Negatives int      `json:"negatives,omitempty"` // 1 for each pair
	Neighbors int      `json:"neighbors,omitempty"` // 10 sampled for each node and layer
}

// Name returns "graphsage".
func (GraphSAGE) Name() string { return "graphsage" }

func (GraphSAGE) defaults() Method {
	return overlaid[GraphSAGE](GAE{}.defaults(), GraphSAGE{Encoder: SageGCN, Window: 4, Negatives: 1, Neighbors: batchNeighbors})
}

func (m GraphSAGE) memory(g extent) int64 { return shapeOf(m).memory(g) }

func (m GraphSAGE) embed(ctx context.Context, j *job) (*model, error) {
	return pairing{window: m.Window, negatives: m.Negatives, skipGram: true}.embed(ctx, j, shapeOf(m), m.Features)
}
