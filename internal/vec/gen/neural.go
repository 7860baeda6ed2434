package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gate is vec.Band.Gate.
func (s isa) gate() {
	const notAtMost = 6 // a predicate of VCMPPS
	TEXT("gate"+s.name, NOSPLIT, "func(c *float32, cStep int, from *float32, fromStep int, by *float32, byStep, rows, rowBytes int)")
	Pragma("noescape")
	c, from, by := Load(Param("c"), GP64()), Load(Param("from"), GP64()), Load(Param("by"), GP64())
	rowBytes, zero := Load(Param("rowBytes"), GP64()), s.zero()
	repeat(param("rows"), 1, func(reg.GPVirtual) {
		repeat(rowBytes, s.bytes, func(offset reg.GPVirtual) {
			in := func(row reg.Register) Mem { return Mem{Base: row, Index: offset, Scale: 1} }
			v := s.load(in(by), 1)[0]
			if s.bytes == 64 {
				open := K()
				VCMPPS(U8(notAtMost), zero, v, open)
				VMOVUPS_Z(in(from), open, v)
			} else {
				VCMPPS(U8(notAtMost), zero, v, v)
				VANDPS(in(from), v, v)
			}
			VMOVUPS(v, in(c))
		})
		ADDQ(param("cStep"), c)
		ADDQ(param("fromStep"), from)
		ADDQ(param("byStep"), by)
	})
	VZEROUPPER()
	RET()
}

// adam is vec.Adam.Step.
func (s isa) adam() {
	TEXT("adam"+s.name, NOSPLIT, "func(settings, weights, gradients, means, squares *float32, count int)")
	Pragma("noescape")
	settings, fields := Mem{Base: Load(Param("settings"), GP64())}, s.vectors(4)
	for i, v := range fields {
		VBROADCASTSS(settings.Offset(4*i), v)
	}
	meanGain, squareGain, size, epsilon := fields[0], fields[1], fields[2], fields[3]
	weights, gradients := Load(Param("weights"), GP64()), Load(Param("gradients"), GP64())
	means, squares := Load(Param("means"), GP64()), Load(Param("squares"), GP64())
	repeat(Load(Param("count"), GP64()), s.floats(), func(i reg.GPVirtual) {
		load := func(array reg.Register) reg.VecVirtual { return s.load(at(array, i), 1)[0] }
		weight, gradient, mean, square, gap := load(weights), load(gradients), load(means), load(squares), s.vector()
		VSUBPS(mean, gradient, gap)
		VFMADD231PS(gap, meanGain, mean)
		VMOVUPS(mean, at(means, i))
		VFMSUB213PS(square, gradient, gradient)
		VFMADD231PS(gradient, squareGain, square)
		VMOVUPS(square, at(squares, i))
		VSQRTPS(square, square)
		VADDPS(epsilon, square, square)
		VDIVPS(square, mean, mean)
		VFNMADD231PS(mean, size, weight)
		VMOVUPS(weight, at(weights, i))
	})
	VZEROUPPER()
	RET()
}
