package embedder

import "context"

// GAE is the graph autoencoder (Kipf and Welling 2016): an encoder over the attributes learns vectors whose products
// tell edges from other pairs. Its fields are as in [Attributed], with a Rate of 0.003.
type GAE struct {
	Features []string `json:"features,omitempty"`
	Dim      int      `json:"dim,omitempty"`
	Encoder  Encoder  `json:"encoder,omitempty"`
	Layers   int      `json:"layers,omitempty"`
	Hidden   int      `json:"hidden,omitempty"`
	Rate     float64  `json:"rate,omitempty"`
	Epochs   int      `json:"epochs,omitempty"`
	Patience *int     `json:"patience,omitempty"`
}

// Name returns "gae".
func (GAE) Name() string { return "gae" }

func (GAE) defaults() Method { return overlaid[GAE](Attributed{}.defaults(), GAE{Rate: 0.003}) }

func (m GAE) memory(g extent) int64 { return shapeOf(m).memory(g) }

func (m GAE) embed(ctx context.Context, j *job) (*model, error) {
	return pairing{window: 1, negatives: 1}.embed(ctx, j, shapeOf(m), m.Features)
}

// VGAE is the variational form of [GAE]: the encoder gives each node a normal distribution, which is kept near the
// standard one, and the vector is its mean.
type VGAE GAE

// Name returns "vgae".
func (VGAE) Name() string { return "vgae" }

func (VGAE) defaults() Method { return VGAE(GAE{}.defaults().(GAE)) }

func (m VGAE) memory(g extent) int64 { return shapeOf(m).memory(g) }

func (m VGAE) embed(ctx context.Context, j *job) (*model, error) {
	return pairing{window: 1, negatives: 1, variational: true}.embed(ctx, j, shapeOf(m), m.Features)
}
