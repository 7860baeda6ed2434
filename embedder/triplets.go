package embedder

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// triplets descends the hinge loss max(0, δ − u·near + u·far) on unit vectors, where near is a friend of u and far a foe.
//
// For a missing foe, a stranger stands in with half the margin. SiNE has one virtual foe for all, but then nothing keeps
// the nodes without foes apart. Strangers also stand in for missing friends, and at times for those who are not missing,
// so that they come to lie between the two.
type triplets struct {
	friends, foes choices
	anchors       []random.Alias
	strangers     []uint32
	margin        float32

	seed         uint64
	rate         float64
	first, total int64
}

// choices draws one of a vertex's neighbours by weight.
type choices struct {
	linalg.Sparse
	cells []random.Alias
}

const (
	taskAnchors    = 32
	anchorTriplets = 4
	anchorRows     = 1 + 2*anchorTriplets
	tripletRows    = taskAnchors * anchorRows
)

func newTriplets(given, got linalg.Sparse, learned []bool) *triplets {
	t := &triplets{friends: newChoices(1, given, got), foes: newChoices(-1, given, got)}
	degrees := make([]float64, len(learned))
	for vertex, learned := range learned {
		if learned {
			t.strangers = append(t.strangers, uint32(vertex))
			degrees[vertex] = float64(t.friends.count(uint32(vertex)) + t.foes.count(uint32(vertex)))
		}
	}
	t.anchors = aliasOf(degrees, noisePower)
	return t
}

// newChoices joins the entries of the given sign.
func newChoices(sign float32, matrices ...linalg.Sparse) choices {
	c := choices{Sparse: linalg.NewSparse(matrices[0].Cols)}
	for vertex := range c.Cols {
		for _, m := range matrices {
			others, weights := m.Row(vertex)
			for i, weight := range weights {
				if sign*weight > 0 {
					c.Add(others[i], sign*weight)
				}
			}
		}
		c.EndRow()
	}
	c.cells = make([]random.Alias, len(c.Columns))
	var builder random.AliasBuilder
	for vertex := range c.Cols {
		_, weights := c.Row(vertex)
		builder.Build(c.cells[c.Starts[vertex]:c.Starts[vertex+1]], weights)
	}
	return c
}

func (c *choices) count(vertex uint32) int { return c.Starts[vertex+1] - c.Starts[vertex] }

func (c *choices) draw(vertex uint32, r *random.Stream) uint32 {
	start := c.Starts[vertex]
	return c.Columns[start+int(r.Draw(c.cells[start:c.Starts[vertex+1]]))]
}

// draw lists each anchor and then its near and far vertices in turn. A triplet's mark is the bits of its margin.
func (tr *triplets) draw(index int, t *task) {
	t.begin(tr.seed, tr.rate, tr.first+int64(index), tr.total)
	t.marks = t.marks[:0]
	for range taskAnchors {
		anchor := t.random.Draw(tr.anchors)
		t.rows = append(t.rows, anchor)
		friends, foes := tr.friends.count(anchor), tr.foes.count(anchor)
		for range anchorTriplets {
			// One edge of the anchor is drawn, and meets one of the other sign in half of the triplets that can have it.
			edge, coin := t.random.Below(uint32(friends + foes))
			number, _ := t.random.Below(uint32(len(tr.strangers)))
			near, far, margin := tr.strangers[number], tr.strangers[number], tr.margin/2
			both := friends > 0 && foes > 0 && coin < 1<<31
			if both {
				margin = tr.margin
			}
			if both || int(edge) < friends {
				near = tr.friends.draw(anchor, &t.random)
			}
			if both || int(edge) >= friends {
				far = tr.foes.draw(anchor, &t.random)
			}
			t.rows, t.marks = append(t.rows, near, far), append(t.marks, uint64(math.Float32bits(margin)))
		}
	}
}

func (*triplets) train(t *task, table vec.Table) {
	prefetch(table, t.rows, 0, lookahead*anchorRows)
	for rows, marks := t.rows, t.marks; len(rows) > 0; rows, marks = rows[anchorRows:], marks[anchorTriplets:] {
		prefetch(table, rows, lookahead*anchorRows, anchorRows)
		for i, margin := range marks[:anchorTriplets] {
			if anchor, near, far := rows[0], rows[1+2*i], rows[2+2*i]; anchor != near && anchor != far && near != far {
				stepTriplet(table.Row(anchor), table.Row(near), table.Row(far), math.Float32frombits(uint32(margin)), t.rate)
			}
		}
	}
}

// stepTriplet takes a step down one triplet's loss, and brings its vectors back to unit length.
func stepTriplet(anchor, near, far []float32, margin, rate float32) {
	if f32.DotProduct(anchor, near)-f32.DotProduct(anchor, far) >= margin {
		return
	}
	f32.AddScaled(anchor, rate, near)
	f32.AddScaled(anchor, -rate, far)
	f32.AddScaled(near, rate, anchor)
	f32.AddScaled(far, -rate, anchor)
	linalg.Normalize(anchor)
	linalg.Normalize(near)
	linalg.Normalize(far)
}
