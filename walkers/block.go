package walkers

import (
	"math"
	"slices"

	"github.com/cairn/cairn/internal/random"
)

// A block is the arcs of consecutive vertices, end to end. A vertex has one for each distinct neighbour, in ascending
// order. In a timed graph it has one for each edge, earliest first.
type block struct {
	targets []uint32
	times   []float64 // nil unless the graph is timed
	weights []float32 // nil if all are equal
}

// slice returns count arcs of the block, from the given one on.
func (b block) slice(from, count int) block {
	return block{part(b.targets, from, count), part(b.times, from, count), part(b.weights, from, count)}
}

// part keeps a column that is absent so.
func part[T any](column []T, from, count int) []T {
	if column == nil {
		return nil
	}
	return column[from : from+count]
}

func (b block) clone() block {
	return block{slices.Clone(b.targets), slices.Clone(b.times), slices.Clone(b.weights)}
}

func (b block) bytes() int64 { return int64(4*len(b.targets) + 8*len(b.times) + 4*len(b.weights)) }

func (b block) columns() [][]byte {
	return [][]byte{bytesOf(b.targets), bytesOf(b.times), bytesOf(b.weights)}
}

// weightRange returns the lightest and the heaviest weight.
func (b block) weightRange() (lightest, heaviest float32) {
	lightest = math.MaxFloat32
	for _, weight := range b.weights {
		if weight < lightest {
			lightest = weight
		}
		if weight > heaviest {
			heaviest = weight
		}
	}
	return lightest, heaviest
}

// tables are what drawing by weight needs beside a block whose weights differ.
type tables struct {
	aliases   []random.Alias // Other is a vertex
	strengths []float32      // by vertex, the sum of its weights
	tails     []float64      // in place of the two in a timed graph: the weight of a vertex's arcs from this one on
}

// slice returns the tables of some vertices, and of their arcs.
func (t tables) slice(vertex, vertices, arc, arcs int) tables {
	return tables{part(t.aliases, arc, arcs), part(t.strengths, vertex, vertices), part(t.tails, arc, arcs)}
}

func (t tables) columns() [][]byte {
	return [][]byte{bytesOf(t.aliases), bytesOf(t.strengths), bytesOf(t.tails)}
}

// build fills the tables of a block whose vertices have the given degrees.
func (t tables) build(b block, degrees []uint32) {
	var builder random.AliasBuilder
	start := 0
	for vertex, degree := range degrees {
		arcs, sum := b.slice(start, int(degree)), 0.0
		for i, weight := range slices.Backward(arcs.weights) {
			if sum += float64(weight); t.tails != nil {
				t.tails[start+i] = sum
			}
		}
		if t.aliases != nil {
			cells := part(t.aliases, start, int(degree))
			builder.Build(cells, arcs.weights)
			for i := range cells {
				cells[i].Other = arcs.targets[cells[i].Other]
			}
			t.strengths[vertex] = float32(sum)
		}
		start += int(degree)
	}
}
