package eval

import (
	"iter"
	"slices"
)

// A pair is a source in the high half and a target in the low, so that pairs sort as numbers.
type pair uint64

func pairOf(from, to uint32) pair { return pair(from)<<32 | pair(to) }

func (p pair) ends() (from, to uint32) { return uint32(p >> 32), uint32(p) }

// undirected is the same for a pair and its reverse.
func (p pair) undirected() pair {
	from, to := p.ends()
	return pairOf(min(from, to), max(from, to))
}

// A pairSet is sorted, without repeats.
type pairSet []pair

func setOf(pairs []pair) pairSet {
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

func (s pairSet) has(p pair) bool {
	_, found := slices.BinarySearch(s, p)
	return found
}

// joins reports whether a set of undirected pairs has two nodes.
func (s pairSet) joins(a, b uint32) bool { return s.has(pairOf(a, b).undirected()) }

func (s pairSet) eitherWay(a, b uint32) bool { return s.has(pairOf(a, b)) || s.has(pairOf(b, a)) }

func pairsOf(edges iter.Seq[edge]) (pairs pairSet) {
	for one := range edges {
		pairs = append(pairs, one.pair())
	}
	return setOf(pairs)
}
