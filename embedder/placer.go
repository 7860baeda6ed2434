package embedder

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A placement is a newcomer's vectors, by side. The main one is under "", and without that it has no place.
type placement map[string][]float32

// A placing method has its own way to give a newcomer its vectors. It is called on the resolved method, from many
// goroutines at once. Any other method puts a newcomer at the mean of its neighbours.
type placing interface {
	place(context.Context, *site, *newcomer) (placement, error)
}

// A site is a stored embedding in which newcomers are being placed. Its columns include those placed so far.
type site struct {
	*embedding
	*surroundings
	method   Method
	sides    []string // with "" first
	training string   // the stored provenance, which tells one from the next
	models   *Placer
}

// decoded returns what decode makes of the model's stored bytes. It is kept, and shared between goroutines.
func decoded[T any](at *site, decode func(stored []byte) (*T, error)) (*T, error) {
	model, err := at.models.model(at.property, at.training, func() (any, error) {
		stored, err := at.stored()
		if err != nil {
			return nil, err
		}
		return decode(stored)
	})
	if err != nil {
		return nil, err
	}
	return model.(*T), nil
}

func (at *site) place(ctx context.Context, n *newcomer) (placement, error) {
	if own, is := at.method.(placing); is {
		return own.place(ctx, at, n)
	}
	return at.amidNeighbors(n)
}

// amidNeighbors places a newcomer, in every side, at the weighted mean of its neighbours. That is where skip-gram
// against frozen neighbours and smoothing would both take it, and what a factorisation's projection comes to.
func (at *site) amidNeighbors(n *newcomer) (placement, error) {
	ties, err := at.unsignedTies(n)
	placed := placement{}
	for i := 0; i < len(at.sides) && err == nil; i++ {
		placed[at.sides[i]], err = at.mean(at.sides[i], ties)
	}
	return placed, err
}

// unsignedTies returns a newcomer's ties, and one to each member of its groups. It refuses negative weights.
func (at *site) unsignedTies(n *newcomer) ([]tie, error) {
	ties := slices.Clip(n.ties)
	for _, t := range ties {
		if t.weight < 0 {
			other, err := at.ID(t.other)
			return nil, errors.Join(err, refusal.Errorf("its edge with %q has the negative weight %v, which %s cannot use", other, t.weight, at.method.Name()))
		}
	}
	for _, group := range n.groups {
		for _, member := range group {
			ties = append(ties, tie{other: member, weight: 1 / float64(len(group))})
		}
	}
	return ties, nil
}

// mean returns the mean of one side over the ties' other ends, by their weights, which must be positive. It has their
// mean length, which averaging would shrink. It is nil if none of them has a vector.
func (at *site) mean(side string, ties []tie) ([]float32, error) {
	c, err := at.side(side)
	if err != nil {
		return nil, err
	}
	total := 0.0
	for _, t := range ties {
		if c.has(t.other) {
			total += t.weight
		}
	}
	var mean []float32
	var length float32
	for _, t := range ties {
		if !c.has(t.other) {
			continue
		}
		vector, err := c.vector(t.other)
		if err != nil {
			return nil, err
		}
		if mean == nil {
			mean = make([]float32, len(vector))
		}
		share := float32(t.weight / total)
		f32.AddScaled(mean, share, vector)
		length += share * float32(math.Sqrt(float64(f32.SumOfSquares(vector))))
	}
	if mean == nil || linalg.Normalize(mean) == 0 {
		return nil, nil
	}
	f32.Scale(mean, mean, length)
	return mean, nil
}

// sideNames returns "" and then the names of the sides of the embedding in property.
func sideNames(s *kv.Snapshot, property string) []string {
	names := []string{""}
	for _, side := range s.Sides(property) {
		names = append(names, strings.TrimPrefix(side, sideProperty(property, "")))
	}
	return names
}
