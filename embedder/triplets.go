package embedder

import (
	"math"
	"slices"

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
	// A vertex v has its friends from starts[2v] and its foes from starts[2v+1], as alias tables.
	starts    []int
	choices   []choice
	anchors   []random.Alias
	strangers []uint32
	margin    float32

	seed         uint64
	rate         float64
	first, total int64
}

// A choice is a cell of an alias table that holds its two vertices, so that a draw reads memory once.
type choice struct {
	random.Alias
	own uint32
}

const (
	taskAnchors    = 32
	anchorTriplets = 4
	anchorRows     = 1 + 2*anchorTriplets
	tripletRows    = taskAnchors * anchorRows
)

func newTriplets(given, got linalg.Sparse, learned []bool) *triplets {
	t := &triplets{starts: make([]int, 1, 2*len(learned)+1), choices: make([]choice, 0, 2*len(given.Columns))}
	degrees := make([]float64, len(learned))
	var builder random.AliasBuilder
	var cells []random.Alias
	for vertex, learned := range learned {
		for _, sign := range []float32{1, -1} {
			others, weights := ofSign(sign, vertex, given, got)
			cells = slices.Grow(cells[:0], len(others))[:len(others)]
			builder.Build(cells, weights)
			for i, cell := range cells {
				t.choices = append(t.choices, choice{random.Alias{Keep: cell.Keep, Other: others[cell.Other]}, others[i]})
			}
			t.starts, degrees[vertex] = append(t.starts, len(t.choices)), degrees[vertex]+float64(len(others))
		}
		if learned {
			t.strangers = append(t.strangers, uint32(vertex))
		}
	}
	t.anchors = aliasOf(degrees, noisePower)
	return t
}

// ofSign joins a row's entries of one sign in some matrices, and returns their sizes.
func ofSign(sign float32, row int, matrices ...linalg.Sparse) (columns []uint32, sizes []float32) {
	for _, m := range matrices {
		others, weights := m.Row(row)
		for i, weight := range weights {
			if sign*weight > 0 {
				columns, sizes = append(columns, others[i]), append(sizes, sign*weight)
			}
		}
	}
	return columns, sizes
}

// A pick is a row of a task that is yet to be read from a cell of choices.
type pick struct {
	row, cell int
	coin      uint32
}

// draw lists each anchor and then its near and far vertices in turn. A triplet's mark is the bits of its margin.
func (tr *triplets) draw(index int, t *task) {
	t.begin(tr.seed, tr.rate, tr.first+int64(index), tr.total)
	// Loops of their own let the waits for memory overlap.
	var anchors [taskAnchors]uint32
	var starts [taskAnchors][3]int
	for i := range anchors {
		anchors[i] = t.random.Draw(tr.anchors)
	}
	for i, anchor := range anchors {
		starts[i] = [3]int(tr.starts[2*int(anchor):])
	}
	picks := make([]pick, 0, 2*taskAnchors*anchorTriplets)
	t.marks = t.marks[:0]
	for i, start := range starts {
		t.rows = append(t.rows, anchors[i])
		friends, foes := start[1]-start[0], start[2]-start[1]
		for range anchorTriplets {
			// One edge of the anchor is drawn, and meets one of the other sign in half of the triplets that can have it.
			edge, coin := t.random.Below(uint32(friends + foes))
			both, margin := friends > 0 && foes > 0 && coin < 1<<31, tr.margin/2
			if both {
				margin = tr.margin
			}
			for far, linked := range [2]bool{both || int(edge) < friends, both || int(edge) >= friends} {
				if linked {
					cell, coin := t.random.Below(uint32(start[far+1] - start[far]))
					picks, t.rows = append(picks, pick{len(t.rows), start[far] + int(cell), coin}), append(t.rows, 0)
				} else {
					stranger, _ := t.random.Below(uint32(len(tr.strangers)))
					t.rows = append(t.rows, tr.strangers[stranger])
				}
			}
			t.marks = append(t.marks, uint64(math.Float32bits(margin)))
		}
	}
	for _, p := range picks {
		c := tr.choices[p.cell]
		t.rows[p.row] = c.Choose(c.own, p.coin)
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
