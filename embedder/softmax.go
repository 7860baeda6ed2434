package embedder

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/vec"
)

// treeSoftmax is hierarchical softmax. The vertices are the leaves of a Huffman tree, and the chance of one given a
// center u is the product of σ(±f·u) over the forks f on its path. The forks take the context rows.
type treeSoftmax struct {
	window, leaves, depth int
	// above holds, for the leaves and then the forks, twice the number of the fork above plus the side taken there.
	above []uint32
}

func newTreeSoftmax(frequencies []float64, window int) *treeSoftmax {
	leaves := len(frequencies)
	s := &treeSoftmax{window: window, leaves: leaves, above: make([]uint32, 2*leaves-2)}
	weights, depths, rising := make([]float64, 2*leaves-1), make([]int, 2*leaves-1), make([]int, leaves)
	for vertex, frequency := range frequencies {
		weights[vertex], rising[vertex] = frequency+1, vertex
	}
	slices.SortStableFunc(rising, func(a, b int) int { return cmp.Compare(weights[a], weights[b]) })
	// Forks are made in order of weight, so the lightest subtree is the next leaf or the oldest free fork.
	for made, free := leaves, leaves; made < len(weights); made++ {
		for side := range 2 {
			child := free
			if len(rising) > 0 && (free == made || weights[rising[0]] <= weights[free]) {
				child, rising = rising[0], rising[1:]
			} else {
				free++
			}
			s.above[child] = uint32(2*(made-leaves) + side)
			weights[made], depths[made] = weights[made]+weights[child], max(depths[made], depths[child]+1)
		}
	}
	s.depth = depths[len(depths)-1]
	return s
}

func (s *treeSoftmax) maxRows(length int) int { return length * (1 + s.depth) }

// list appends the walk's centers and then each one's forks. A vertex's mark is a 1, and after it the sides taken.
func (s *treeSoftmax) list(walk []uint32, t *task) {
	t.marks = t.marks[:0]
	for _, vertex := range walk {
		t.rows = append(t.rows, centerRow(vertex))
	}
	for _, vertex := range walk {
		mark := uint64(1)
		for at := int(vertex); at < len(s.above); {
			fork, side := s.above[at]/2, s.above[at]%2
			t.rows, mark, at = append(t.rows, contextRow(fork)), mark<<1|uint64(side), s.leaves+int(fork)
		}
		t.marks = append(t.marks, mark)
	}
}

// train has each vertex foretold by the centers around it in turn, while its forks are in the cache.
func (s *treeSoftmax) train(t *task, table vec.Table) {
	centers, forks := t.rows[:len(t.marks)], t.rows[len(t.marks):]
	prefetch(table, centers, 0, lookahead+s.window)
	var pairs vec.Pairs
	for i, mark := range t.marks {
		pairs.Len = bits.Len64(mark) - 1
		forks = forks[copy(pairs.Rows[:pairs.Len], forks):]
		prefetch(table, centers, i+lookahead+s.window, 1)
		prefetch(table, forks, 0, pairs.Len/2) // Those near the root are there already.
		for k := range pairs.Len {
			pairs.Weights[k] = t.rate * (1 - 2*float32(mark>>(pairs.Len-1-k)&1))
		}
		before, after := t.around(centers, i, s.window)
		for _, side := range [][]uint32{before, after} {
			for _, center := range side {
				table.Train(center, &pairs)
			}
		}
	}
}
