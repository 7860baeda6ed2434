package random

import "math"

// An Alias is one cell of Walker's alias table, which draws from a weighted list in constant time: pick a cell
// evenly, and keep it or take its Other.
type Alias struct {
	Keep  uint32 // out of 2³²
	Other uint32
}

// Choose returns own or a.Other, given 32 random bits. It does not branch, since the outcome is unpredictable.
func (a Alias) Choose(own, coin uint32) uint32 {
	keep := uint32((int64(coin) - int64(a.Keep)) >> 63)
	return own&keep | a.Other&^keep
}

// Draw returns an index into the weights from which cells was built.
func (s *Stream) Draw(cells []Alias) uint32 {
	cell, coin := s.Below(uint32(len(cells)))
	return cells[cell].Choose(cell, coin)
}

// An AliasBuilder holds buffers, for building many tables.
type AliasBuilder struct {
	shares       []float64
	light, heavy []uint32
}

// Build fills a cell for each weight. No weight may be negative, and one must be positive. A zero is never drawn.
func (b *AliasBuilder) Build(cells []Alias, weights []float32) {
	total, heaviest := 0.0, 0
	for i, weight := range weights {
		if total += float64(weight); weight > weights[heaviest] {
			heaviest = i
		}
	}
	b.shares, b.light, b.heavy = b.shares[:0], b.light[:0], b.heavy[:0]
	for i, weight := range weights {
		b.shares = append(b.shares, float64(weight)/total*float64(len(weights)))
		b.file(uint32(i))
		if cells[i] = (Alias{Other: uint32(i)}); weight == 0 { // In case rounding leaves the cell without a partner.
			cells[i].Other = uint32(heaviest)
		}
	}
	for len(b.light) > 0 && len(b.heavy) > 0 {
		light, heavy := b.light[len(b.light)-1], b.heavy[len(b.heavy)-1]
		b.light, b.heavy = b.light[:len(b.light)-1], b.heavy[:len(b.heavy)-1]
		cells[light] = Alias{uint32(min(b.shares[light]*0x1p32, math.MaxUint32)), heavy}
		b.shares[heavy] -= 1 - b.shares[light]
		b.file(heavy)
	}
}

func (b *AliasBuilder) file(i uint32) {
	if b.shares[i] < 1 {
		b.light = append(b.light, i)
	} else {
		b.heavy = append(b.heavy, i)
	}
}
