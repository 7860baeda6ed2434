// Package random is a generator whose whole state is one word, so that every walk and task can own a stream that
// depends on its number and not on who runs it.
package random

import "math/bits"

// A Stream is a wyrand generator. It implements math/rand/v2.Source.
type Stream uint64

// New returns the stream that belongs to a seed and a path of numbers, such as a purpose and a task.
func New(seed uint64, path ...uint64) Stream {
	s := Stream(scramble(seed))
	for _, number := range path {
		s = s.Branch(number)
	}
	return s
}

// Branch returns the stream whose path has one more number.
func (s Stream) Branch(number uint64) Stream { return Stream(scramble(uint64(s) ^ number)) }

// scramble is a step of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// Uint64 returns the next 64 random bits.
func (s *Stream) Uint64() uint64 {
	*s += 0xA0761D6478BD642F
	high, low := bits.Mul64(uint64(*s), uint64(*s)^0xE7037ED1A0B428DB)
	return high ^ low
}

// Below returns a number from 0 to n−1, and 32 more random bits.
func (s *Stream) Below(n uint32) (number, spare uint32) {
	high, low := bits.Mul64(s.Uint64(), uint64(n))
	return uint32(high), uint32(low >> 32)
}

// Float32 returns a number in [0, 1).
func (s *Stream) Float32() float32 { return float32(int32(s.Uint64()>>40)) * 0x1p-24 }

// Float64 returns a number in [0, 1).
func (s *Stream) Float64() float64 { return float64(int64(s.Uint64()>>11)) * 0x1p-53 }
