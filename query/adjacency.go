package query

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cairn/cairn/kv"
)

// An adjacency holds the arcs that a step last read. While it is asked about nodes in order, as under a scan, it reads
// ever further ahead, since one read of many nodes costs little more than that of one.
type adjacency struct {
	first uint32
	lists [][]kv.Arc // of the nodes from first on
	held  int64

	last    uint32 // the node that it was last asked about
	streak  int    // how many before it came in order
	repeats int    // how often it was asked again
}

func (a *adjacency) arcsOf(l *leg, node uint32) ([]kv.Arc, error) {
	const smallGap, shortStreak, mostNodes = 16, 8, 1024
	switch {
	case node == a.last && len(a.lists) > 0:
		a.repeats++
	case node > a.last && node-a.last <= smallGap:
		a.streak, a.repeats = a.streak+1, 0
	default:
		a.streak, a.repeats = 0, 0
	}
	if a.last = node; node < a.first || int(node-a.first) >= len(a.lists) {
		count := 1
		if a.streak > shortStreak {
			count = min(a.streak, mostNodes)
		}
		err := a.read(l, node, count)
		if errors.Is(err, errEnough) {
			a.streak, err = 0, a.read(l, node, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	return a.lists[node-a.first], nil
}

// read returns errEnough if several nodes turn out to have too many arcs.
func (a *adjacency) read(l *leg, first uint32, count int) error {
	const arcBytes, mostArcs, reusedArcs = 32, 1 << 16, 64
	clear(a.lists[min(count, len(a.lists)):])
	a.first, a.lists = first, slices.Grow(a.lists[:0], count)[:count]
	for i, list := range a.lists {
		if a.lists[i] = list[:0]; cap(list) > reusedArcs {
			a.lists[i] = nil
		}
	}
	total := 0
	err := l.snapshot.Arcs(first, first+uint32(count-1), l.Direction, l.Types, func(node uint32, arcs []kv.Arc) error {
		list := a.lists[node-first]
		list = append(list, arcs...)
		if l.Direction == kv.Both && arcs[0].Incoming() { // A self-loop has come already.
			added := slices.DeleteFunc(list[len(list)-len(arcs):], func(arc kv.Arc) bool { return arc.Node == node })
			list = list[:len(list)-len(arcs)+len(added)]
		}
		if a.lists[node-first], total = list, total+len(arcs); total > mostArcs && count > 1 {
			return errEnough
		}
		return nil
	})
	before := a.held
	a.held = arcBytes * int64(total)
	return cmp.Or(err, l.env.Hold(a.held-before))
}

// towards returns arcs of the last node, among which are all that lead to goal. A long list that is asked for again is
// sorted and searched.
func (a *adjacency) towards(goal uint32) []kv.Arc {
	const few = 32
	arcs := a.lists[a.last-a.first]
	if len(arcs) <= few || a.repeats == 0 {
		return arcs
	}
	if a.repeats == 1 {
		slices.SortStableFunc(arcs, func(a, b kv.Arc) int { return cmp.Compare(a.Node, b.Node) })
	}
	find := func(node uint32) int {
		at, _ := slices.BinarySearchFunc(arcs, node, func(arc kv.Arc, node uint32) int { return cmp.Compare(arc.Node, node) })
		return at
	}
	return arcs[find(goal):find(goal+1)]
}
