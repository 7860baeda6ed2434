package embedder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// Multiplex (MINES, Ma et al. 2018) gives a node a vector for each type of edge that it has: a part that all share,
// plus an offset. Each type has its own walks. The shared part is stored as the embedding, and the sum for a type as
// the property "<property>_<type>". Other fields are as in [DeepWalk].
type Multiplex struct {
	Dim       int      `json:"dim,omitempty"`
	Walks     int      `json:"walks,omitempty"`  // for each node and type
	Length    int      `json:"length,omitempty"` // 20
	Window    int      `json:"window,omitempty"` // 5
	Negatives int      `json:"negatives,omitempty"`
	Rate      float64  `json:"rate,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"` // of the offsets, within each type
}

// Name returns "multiplex".
func (Multiplex) Name() string { return "multiplex" }

func (Multiplex) defaults() Method {
	return overlaid[Multiplex](DeepWalk{}.defaults(), Multiplex{Length: 20, Window: 5})
}

func (m Multiplex) plan() walkers.Plan {
	return walkers.Plan{Rule: walkers.PerType{}, Walks: m.Walks, Length: m.Length}
}

func (Multiplex) reshape(ctx context.Context, g *walkers.Graph) (*walkers.Graph, error) {
	layers, err := g.Layers(ctx)
	return layers.Graph, err
}

// memory counts the copy of the sides that is stored.
func (m Multiplex) memory(g extent) int64 { return g.training(m.Dim) + g.table(m.Dim) }

// embed works on the graph's layers. The rows of a node as a whole are its shared part, and those of the node in a
// layer its offset.
func (m Multiplex) embed(ctx context.Context, j *job) (*model, error) {
	layers, err := j.graph.Layers(ctx)
	if err != nil {
		return nil, err
	}
	plan := walkers.Plan{Walks: m.Walks, Length: m.Length}
	counts, err := frequencies(ctx, j.graph, j.seed, plan)
	if err != nil {
		return nil, err
	}
	layerOf := make([]uint16, layers.Len())
	for vertex := range layerOf {
		layerOf[vertex] = uint16(max(0, layers.Layer(uint32(vertex))))
	}
	goal := &offsets{walkGoal: newGroupedSkipGram(counts, layerOf, 1, m.Window, m.Negatives), whole: layers.Whole}
	learned, err := trainOnWalks(ctx, j, plan, goal, m.Dim, m.Rate)
	if err == nil {
		err = learned.addContexts(ctx, j)
	}
	if err == nil {
		err = smoothOffsets(ctx, j, learned, layers, float32(*m.Smoothing))
	}
	if err == nil {
		err = j.eachVertex(ctx, func(vertex uint32) {
			if whole := layers.Whole(vertex); whole != vertex {
				f32.Add(learned.row(vertex), learned.row(vertex), learned.row(whole))
			}
		})
	}
	if err != nil {
		return nil, err
	}
	return byLayer(learned, layers), nil
}

// smoothOffsets smooths each offset within its layer, and passes the change on to the shared part, as training does.
// Smoothing the sums instead would give the two ends of a type's lone edge one vector.
func smoothOffsets(ctx context.Context, j *job, m *model, layers walkers.Layers, share float32) error {
	addOffsets := func(sign float32) error {
		return j.eachVertex(ctx, func(whole uint32) {
			for vertex := whole + 1; int(vertex) < layers.Len() && layers.Whole(vertex) == whole; vertex++ {
				f32.AddScaled(m.row(whole), sign, m.row(vertex))
			}
		})
	}
	if share == 0 {
		return nil
	}
	return cmp.Or(addOffsets(-1), m.smooth(ctx, j.graph, share), addOffsets(1))
}

// byLayer returns the shared parts of a model over layers, with a side for each layer that has learned anything.
func byLayer(all *model, layers walkers.Layers) *model {
	view := func() *model {
		return &model{dim: all.dim, data: all.data, stride: all.stride, learned: make([]bool, layers.Len())}
	}
	shared, sides := view(), make([]*model, len(layers.Types))
	for vertex := range uint32(layers.Len()) {
		if layer := layers.Layer(vertex); all.learned[vertex] {
			if sides[layer] == nil {
				sides[layer] = view()
			}
			sides[layer].learned[vertex], shared.learned[layers.Whole(vertex)] = true, true
		}
	}
	for layer, rows := range sides {
		if rows != nil {
			shared.sides = append(shared.sides, side{name: layers.Types[layer], rows: rows, indexed: true})
		}
	}
	return shared
}

// place puts a newcomer's shared part amid all its neighbours, and its vector of a type amid those of that type.
func (Multiplex) place(_ context.Context, at *site, n *newcomer) (placement, error) {
	ties, err := at.unsignedTies(n)
	bySide := map[string][]tie{"": ties}
	for _, t := range ties {
		side := cmp.Or(t.edgeType, kv.MemberType)
		bySide[side] = append(bySide[side], t)
	}
	placed := placement{}
	for i := 0; i < len(at.sides) && err == nil; i++ {
		placed[at.sides[i]], err = at.mean(at.sides[i], bySide[at.sides[i]])
	}
	return placed, err
}

func (Multiplex) judge(e *embedding) (judge, error) { //nolint:unparam // The interface has the error.
	return byType{byMetric{e}}, nil
}

// byType scores and searches in the vectors of an edge type, or given none in the shared parts.
type byType struct{ byMetric }

// vectors returns the column of an edge type, and the nodes' vectors in it. A node without an edge of that type has no
// offset, and so stands at its shared part.
func (b byType) vectors(nodes []uint32, edgeType string) (c *column, vectors [][]float32, err error) {
	if c, err = b.side(edgeType); err != nil {
		return nil, nil, err
	}
	vectors = make([][]float32, len(nodes))
	for i, node := range nodes {
		from := b.main
		if c.has(node) {
			from = c
		}
		if vectors[i], err = from.vector(node); err != nil {
			return nil, nil, err
		}
	}
	return c, vectors, nil
}

func (b byType) score(nodes []uint32, edgeType string) (float32, error) {
	c, vectors, err := b.vectors(nodes, edgeType)
	if err != nil {
		return 0, fmt.Errorf("edge type %q: %w", edgeType, err)
	}
	return c.closeness(vectors), nil
}

func (b byType) aim(q Question) (Aim, error) {
	if _, err := b.side(q.Type); errors.Is(err, kv.ErrNoVector) {
		return Aim{}, refusal.Errorf("%q has learned no edge type %q; it knows %.400s", b.property, q.Type, strings.Join(sideNames(b.snapshot, b.property)[1:], ", "))
	}
	c, vectors, err := b.vectors(q.Nodes, q.Type)
	if err != nil {
		return Aim{}, err
	}
	return Aim{Property: c.property, Vectors: vectors}, nil
}
