package embedder

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/nn"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/kv"
)

// addExamples adds a fold's hyperedges, each with some false ones in which one member is swapped for another node.
// A few of the hyperedges that were trained on are added too, so that the referee knows those when it sees them.
func (g *hyperedges) addExamples(examples *nn.Sets, m *model, f fold) {
	const knownShare = 0.25
	known := fold{f.seed, (f.number + 1) % folds, knownShare * min(f.sampled, 1)}
	r := random.New(f.seed, swapStream, uint64(f.number))
	var members []member
	var evidence []float32
	add := func(rows []uint32, truth bool) {
		members = members[:0]
		for i, row := range rows {
			if !m.learned[row] || i > 0 && row == rows[i-1] {
				return
			}
			members = append(members, member{m.row(row), m.sides[0].rows.row(row), m.sides[1].rows.row(row), m.sides[2].rows.row(row)})
		}
		evidence = appendEvidence(evidence[:0], members)
		examples.Add(evidence, truth)
	}
	for edge := range g.Rows() {
		rows, _ := g.Row(edge)
		if _, example := known.holds(g.keys[edge]); example {
			add(rows, true)
		}
		if _, example := f.holds(g.keys[edge]); !example || slices.ContainsFunc(rows, func(row uint32) bool { return !m.learned[row] }) {
			continue
		}
		add(rows, true)
		g.falsify(rows, &r, func(swapped []uint32) { add(swapped, false) })
	}
}

// falsify visits a few lists that are no hyperedge, and differ from one in a single member.
func (g *hyperedges) falsify(rows []uint32, r *random.Stream, visit func(swapped []uint32)) {
	const falseEach, swapsAcrossLabels = 4, 0.1
	for range falseEach {
		swapped := slices.Clone(rows)
		slot, _ := r.Below(uint32(len(rows)))
		peers := g.byRole[g.roleOf[rows[slot]]]
		number, _ := r.Below(uint32(len(peers)))
		if swapped[slot] = peers[number]; r.Float32() < swapsAcrossLabels {
			swapped[slot], _ = r.Below(uint32(g.Cols))
		}
		if slices.Sort(swapped); !g.has(swapped) {
			visit(swapped)
		}
	}
}

const pairWidth = 8 + 2*regionTrait

// appendEvidence adds what the referee knows of pairs of members, which must be in the order of their nodes. A pair
// has the rarer member first, and starts with a guess.
func appendEvidence(evidence []float32, members []member) []float32 {
	size := float32(math.Log(float64(len(members))))
	for i, k := range somePairs(len(members)) {
		a, b := &members[i], &members[k]
		if a.traits[degreeTrait] > b.traits[degreeTrait] {
			a, b = b, a
		}
		forth, back := f32.DotProduct(a.center, b.context), f32.DotProduct(b.center, a.context)
		evidence = append(evidence, (forth+back)/2, forth-back, f32.DotProduct(a.vector, b.context), f32.DotProduct(b.vector, a.context),
			index.Score(kv.Cosine, a.vector, b.vector), index.Score(kv.Cosine, a.center, b.center),
			f32.DotProduct(a.traits[regionTrait:], b.traits[regionTrait:]), size)
		evidence = append(append(evidence, a.traits[:regionTrait]...), b.traits[:regionTrait]...)
	}
	return evidence
}
