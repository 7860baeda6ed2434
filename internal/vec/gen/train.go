package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// train is vec.Table.Train. The center's chunk stays in registers while the other rows stream past it twice: once for
// the dot products, and once for the updates.
func (s isa) train() {
	TEXT("train"+s.name, NOSPLIT, "func(table, center *float32, rowBytes int, rows *uint32, weights, scores *float32, count int, offset float32)")
	Pragma("noescape")
	table, center, rowBytes := Load(Param("table"), GP64()), Load(Param("center"), GP64()), Load(Param("rowBytes"), GP64())
	rows, scores, count := Load(Param("rows"), GP64()), Load(Param("scores"), GP64()), Load(Param("count"), GP64())
	shifted := func(offset reg.GPVirtual) reg.Register {
		base := GP64()
		LEAQ(Mem{Base: table, Index: offset, Scale: 1}, base)
		return base
	}

	start := s.vector()
	VBROADCASTSS(NewParamAddr("offset", 56), start) // Load would mix an SSE instruction in.
	repeat(count, s.floats(), func(i reg.GPVirtual) { VMOVUPS(start, at(scores, i)) })
	s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
		u, base := s.load(Mem{Base: center, Index: offset, Scale: 1}, vectors), shifted(offset)
		repeat(count, 4, func(i reg.GPVirtual) {
			dots := s.vectors(4)
			for j, dot := range dots {
				row := rowAddress(base, rowBytes, at(rows, i).Offset(4*j))
				VMULPS(row, u[0], dot)
				for k := 1; k < vectors; k++ {
					VFMADD231PS(row.Offset(k*s.bytes), u[k], dot)
				}
			}
			sums := s.sumFour(dots, VADDPS)
			VADDPS(at(scores, i), sums, sums)
			VMOVUPS(sums, at(scores, i))
		})
	})

	weights := Load(Param("weights"), GP64())
	repeat(count, s.floats(), func(i reg.GPVirtual) {
		weight, x := s.load(at(weights, i), 1)[0], s.vector()
		VANDPS(s.constant(float32(math.Copysign(0, -1))), weight, x)
		VXORPS(at(scores, i), x, x)
		denominator := s.exp(x)
		VADDPS(s.constant(1), denominator, denominator)
		VDIVPS(denominator, weight, weight)
		VMOVUPS(weight, at(scores, i))
	})

	s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
		chunk := Mem{Base: center, Index: offset, Scale: 1}
		u, moved, base := s.load(chunk, vectors), s.load(chunk, vectors), shifted(offset)
		repeat(count, 1, func(i reg.GPVirtual) {
			row, gradient := rowAddress(base, rowBytes, at(rows, i)), s.vector()
			VBROADCASTSS(at(scores, i), gradient)
			for k := range vectors {
				c := s.load(row.Offset(k*s.bytes), 1)[0]
				VFMADD231PS(c, gradient, moved[k])
				VFMADD231PS(u[k], gradient, c)
				VMOVUPS(c, row.Offset(k*s.bytes))
			}
		})
		s.store(chunk, moved)
	})
	VZEROUPPER()
	RET()
}

// exp returns e^x for x clamped to ±30, to about five digits, as 2^whole × 2^fraction.
func (s isa) exp(x reg.VecVirtual) reg.VecVirtual {
	VMINPS(s.constant(30), x, x)
	VMAXPS(s.constant(-30), x, x)
	VMULPS(s.constant(math.Log2E), x, x)
	whole, rounded := s.vector(), s.vector()
	VCVTPS2DQ(x, whole)
	VCVTDQ2PS(whole, rounded)
	VSUBPS(rounded, x, x)
	const ln2 = math.Ln2
	power := s.constant(ln2 * ln2 * ln2 * ln2 / 24)
	for _, coefficient := range []float32{ln2 * ln2 * ln2 / 6, ln2 * ln2 / 2, ln2, 1} {
		VFMADD213PS(s.constant(coefficient), x, power)
	}
	VPSLLD(U8(23), whole, whole)
	VPADDD(whole, power, power)
	return power
}
