package query

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A link is a pattern as seen from the candidate.
type link struct {
	*cypher.Pattern
	self, other   cypher.NodePattern
	away, towards kv.Direction
}

func orient(p *cypher.Pattern) link {
	l := link{Pattern: p, self: p.Left, other: p.Right}
	if p.Rightward && !p.Leftward {
		l.away, l.towards = kv.Out, kv.In
	} else if p.Leftward && !p.Rightward {
		l.away, l.towards = kv.In, kv.Out
	}
	if p.Left.Variable != candidate {
		l.self, l.other, l.away, l.towards = l.other, l.self, l.towards, l.away
	}
	return l
}

// anchored reports whether the other end is one node, from which all matches can be found at once.
func (l link) anchored() bool {
	_, named := l.other.Props[idProperty]
	return named
}

func checkPatterns(expr cypher.Expr) (err error) {
	cypher.Walk(expr, func(part cypher.Expr) {
		pattern, isPattern := part.(*cypher.Pattern)
		if !isPattern {
			return
		}
		switch l := orient(pattern); {
		case l.self.Variable != candidate || l.other.Variable != "":
			err = errors.New("a pattern must have n at exactly one end")
		case len(l.self.Labels)+len(l.self.Props) > 0:
			err = errors.New("test the labels and properties of n outside the pattern")
		case l.MinHops > 1:
			err = errors.New("a path in a pattern must start at 0 or 1 hops, as in *1..3")
		case (l.MinHops != 1 || l.MaxHops != 1) && !l.anchored():
			err = errors.New("a path in a pattern must end at a node that is given by its id, as in ({id: 'ana'})")
		}
	})
	return err
}

// fits reports whether a node has the labels and properties of a pattern's end.
func (f *filter) fits(node uint32, end cypher.NodePattern) (bool, error) {
	for _, label := range end.Labels {
		if !f.withLabel(label).Contains(node) {
			return false, nil
		}
	}
	for key, wanted := range end.Props {
		value, err := property(f.snapshot, node, key)
		if equal, _ := cypher.Equals(value, wanted).(bool); !equal || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (f *filter) matches(ctx context.Context, pattern *cypher.Pattern, node uint32) (bool, error) {
	l := orient(pattern)
	if l.anchored() {
		reached, err := f.reach(ctx, pattern)
		return err == nil && reached.Contains(node), err
	}
	neighbors, err := f.snapshot.NeighborSet(node, l.away, l.Types...)
	if err != nil {
		return false, err
	}
	for neighbor := range roaring.Values(neighbors) {
		if fits, err := f.fits(neighbor, l.other); fits || err != nil {
			return fits, err
		}
	}
	return false, nil
}

// reach returns the nodes that match an anchored pattern.
func (f *filter) reach(ctx context.Context, pattern *cypher.Pattern) (*roaring.Bitmap, error) {
	if reached := f.reached[pattern]; reached != nil {
		return reached, nil
	}
	l := orient(pattern)
	reached, err := f.withIDs([]any{l.other.Props[idProperty]})
	if err != nil || reached.IsEmpty() {
		return reached, err
	}
	anchor := reached.Minimum()
	if fits, err := f.fits(anchor, l.other); !fits {
		return roaring.New(), err
	}
	e := newExpansion(f.snapshot, l.towards, l.Types, anchor)
	if err := e.grow(ctx, l.MaxHops); err != nil {
		return nil, err
	}
	// A path may not use an edge twice, so the anchor matches only if it lies on a short enough cycle.
	if reached = e.nodes(); l.MinHops > 0 && e.shortestCycle > l.MaxHops {
		reached.Remove(anchor)
	}
	f.reached[pattern] = reached
	return reached, nil
}
