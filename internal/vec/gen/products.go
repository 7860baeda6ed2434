package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// combine is vec.Table.Combine. A chunk of the sum stays in registers while the rows stream past.
func (s isa) combine() {
	TEXT("combine"+s.name, NOSPLIT, "func(sum, table *float32, rowBytes int, rows *uint32, weights *float32, count int)")
	Pragma("noescape")
	sum, table, rowBytes := Load(Param("sum"), GP64()), Load(Param("table"), GP64()), Load(Param("rowBytes"), GP64())
	rows, weights, count := Load(Param("rows"), GP64()), Load(Param("weights"), GP64()), Load(Param("count"), GP64())
	s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
		chunk, base := Mem{Base: sum, Index: offset, Scale: 1}, GP64()
		sums := s.load(chunk, vectors)
		LEAQ(Mem{Base: table, Index: offset, Scale: 1}, base)
		repeat(count, 1, func(i reg.GPVirtual) {
			row, weight := rowAddress(base, rowBytes, at(rows, i)), s.vector()
			VBROADCASTSS(at(weights, i), weight)
			for k, v := range sums {
				VFMADD231PS(row.Offset(k*s.bytes), weight, v)
			}
		})
		s.store(chunk, sums)
	})
	VZEROUPPER()
	RET()
}

// multiply is vec.Table.Multiply for four rows. A tile of the product stays in registers, and half as wide as a chunk
// it leaves room for the operands.
func (s isa) multiply() {
	TEXT("multiply"+s.name, NOSPLIT, "func(c *float32, cStep int, a *float32, aRowStep, aStep int, b *float32, rowBytes, count int)")
	Pragma("noescape")
	rowBytes, count := Load(Param("rowBytes"), GP64()), Load(Param("count"), GP64())
	aRowStep, aStep := Load(Param("aRowStep"), GP64()), Load(Param("aStep"), GP64())
	s.chunks = s.chunks[1:]
	s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
		eachRowOfC := func(visit func(row int, chunk Mem)) {
			c, cStep := Load(Param("c"), GP64()), Load(Param("cStep"), GP64())
			for row := range 4 {
				visit(row, Mem{Base: c, Index: offset, Scale: 1})
				ADDQ(cStep, c)
			}
		}
		var tile [4][]reg.VecVirtual
		eachRowOfC(func(row int, chunk Mem) { tile[row] = s.load(chunk, vectors) })
		a, b, threeRows := Load(Param("a"), GP64()), Load(Param("b"), GP64()), GP64()
		ADDQ(offset, b)
		LEAQ(Mem{Base: aRowStep, Index: aRowStep, Scale: 2}, threeRows)
		first := Mem{Base: a}
		repeat(count, 1, func(reg.GPVirtual) {
			right := s.load(Mem{Base: b}, vectors)
			for row, entry := range []Mem{first, first.Idx(aRowStep, 1), first.Idx(aRowStep, 2), first.Idx(threeRows, 1)} {
				left := s.vector()
				VBROADCASTSS(entry, left)
				for k, v := range tile[row] {
					VFMADD231PS(right[k], left, v)
				}
			}
			ADDQ(aStep, a)
			ADDQ(rowBytes, b)
		})
		eachRowOfC(func(row int, chunk Mem) { s.store(chunk, tile[row]) })
	})
	VZEROUPPER()
	RET()
}
