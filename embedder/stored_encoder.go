package embedder

import (
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/internal/features"
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// A storedEncoder is what is kept beside the vectors of an encoder method: all that it takes to encode another node.
type storedEncoder struct {
	Encoding features.Encoding `json:"encoding"`
	// WeightScale brings the graph's mean weight to 1.
	WeightScale float64 `json:"weight_scale"`
	// Parameters is the network's, in order.
	Parameters []storedMatrix `json:"parameters"`
	// Smoother and Mean are set for a residual model, whose output is added to a start and centred. Blend gives the
	// smoothed attributes' part of that start, unless they are all of it.
	Smoother *smoother     `json:"smoother,omitempty"`
	Blend    *storedMatrix `json:"blend,omitempty"`
	Mean     []float32     `json:"mean,omitempty"`
	// Unit says that the output is brought to unit length.
	Unit     bool          `json:"unit"`
	Rotation *storedMatrix `json:"rotation,omitempty"`
}

// finish turns the network's output into vectors. start is for a residual model.
func (e *storedEncoder) finish(team linalg.Team, output, start linalg.Dense) {
	if e.Smoother != nil {
		team.AddScaled(output, 1, start)
		center(team, output, &e.Mean)
	}
	if e.Unit {
		team.Normalize(output)
	}
	if e.Rotation != nil {
		team.Transform(output, e.Rotation.Dense)
	}
}

// model returns the result of an encoder method.
func (a attributes) model(vectors linalg.Dense, n *network, e *storedEncoder) (m *model, err error) {
	e.Encoding, e.WeightScale = a.encoding, a.graph.Scale
	for _, w := range n.Values {
		e.Parameters = append(e.Parameters, storedMatrix{w.Dense})
	}
	m = modelOf(vectors, a.known)
	if m.stored, err = json.Marshal(e); err != nil { // Only a mean that is not finite fails.
		return nil, ErrDiverged
	}
	m.turn = func(rotation linalg.Dense) []byte {
		e.Rotation = &storedMatrix{rotation}
		stored, _ := json.Marshal(e) // It encoded before, and a matrix always does.
		return stored
	}
	return m, nil
}

type storedMatrix struct{ linalg.Dense }

type matrixJSON struct {
	Cols   int    `json:"cols"`
	Floats []byte `json:"floats"`
}

func (m storedMatrix) MarshalJSON() ([]byte, error) {
	encoded := matrixJSON{Cols: m.Cols}
	for row := range m.Rows {
		encoded.Floats = append(encoded.Floats, memory.Bytes(m.At(row))...)
	}
	return json.Marshal(encoded)
}

func (m *storedMatrix) UnmarshalJSON(text []byte) error {
	var encoded matrixJSON
	if err := json.Unmarshal(text, &encoded); err != nil || encoded.Cols < 1 {
		return err
	}
	m.Dense = linalg.NewDense(len(encoded.Floats)/4/encoded.Cols, encoded.Cols)
	for row := range m.Rows {
		copy(memory.Bytes(m.At(row)), encoded.Floats[4*row*m.Cols:])
	}
	return nil
}

// A Feature says how an embedding read one property.
type Feature struct {
	Property string `json:"property"`
	// Kind is "number", "category", "text", "vector", or for [Structure] "counts".
	Kind    string `json:"kind"`
	Columns int    `json:"columns"`
}

// FeaturesOf returns the features of the embedding in a property, or nil if its method uses none.
func FeaturesOf(s *kv.Snapshot, property string) ([]Feature, error) {
	info, err := s.VectorInfo(property)
	if err != nil {
		return nil, err
	}
	record, err := ProvenanceOf(info)
	if record == nil || !slices.ContainsFunc(methods, func(m Method) bool {
		return m.Name() == record.Method && slices.Contains(SettingNames(m), "features")
	}) {
		return nil, err
	}
	encoded, err := s.Model(property)
	if err != nil {
		return nil, err
	}
	stored, err := decodeStored[struct{ Encoding struct{ Blocks []Feature } }](encoded)
	if err != nil {
		return nil, err
	}
	return stored.Encoding.Blocks, nil
}
