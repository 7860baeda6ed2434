package kv

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

func randomChunk(r *rand.Rand) []Arc {
	spread, mask := uint32(1)<<r.IntN(32), uint8(r.IntN(storedFlags+1))
	arcs := make([]Arc, 1+r.IntN(1<<r.IntN(10)))
	for i := range arcs {
		arc := Arc{Node: ^r.Uint32N(spread), serial: uint64(1 + r.IntN(1+int(mask))), flags: uint8(r.Uint32()) & mask, Weight: 1}
		if arc.flags&hasWeight != 0 {
			arc.Weight = r.NormFloat64()
		}
		if arc.HasTime() {
			arc.Time = r.Int64N(1<<62) - 1<<61
		}
		arcs[i] = arc
	}
	slices.SortFunc(arcs, compareArcs)
	return slices.CompactFunc(arcs, func(a, b Arc) bool { return compareArcs(a, b) == 0 })
}

var chunkKey = append(side{outPrefix, 0}.appendListKey(nil, 0), unbounded)

// The node numbers here reach 2³², far past the 2²⁴ at which packed layouts fail.
func TestChunksRoundTripAndAreRoaringBitmaps(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		arcs := randomChunk(r)
		encoded := appendChunk(nil, arcs)
		decoded, err := decodeChunk(nil, chunkKey, encoded)
		must(t, err)
		wantEqual(t, "arcs", decoded, arcs)

		got, want := roaring.New(), roaring.New()
		for _, arc := range arcs {
			want.Add(arc.Node)
		}
		_, err = got.FromBuffer(encoded[1:])
		must(t, err)
		must(t, got.Validate())
		wantEqual(t, "the library's reading", got.ToArray(), want.ToArray())
	}
}

func TestCutChunksAreErrors(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		encoded := appendChunk(nil, randomChunk(r))
		for size := range encoded {
			_, err := decodeChunk(nil, chunkKey, encoded[:size])
			wantError(t, err, ErrCorrupt)
		}
	}
}
