package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// start returns the registers that a product's sums grow in: zeros, or if the parameter "add" is set what load gives.
func (s isa) start(count int, load func(sums []reg.VecVirtual)) []reg.VecVirtual {
	sums, ready := make([]reg.VecVirtual, count), newLabel("started")
	for i := range sums {
		sums[i] = s.zero()
	}
	CMPB(param("add"), U8(0))
	JEQ(LabelRef(ready))
	load(sums)
	Label(ready)
	return sums
}

// combine is vec.Band.Combine. A chunk of a row of c stays in registers while the rows of b stream past.
func (s isa) combine() {
	TEXT("combine"+s.name, NOSPLIT, "func(c *float32, cStep, rows int, starts *int, columns *uint32, values, b *float32, rowBytes int, add bool)")
	Pragma("noescape")
	c, starts, rowBytes := Load(Param("c"), GP64()), Load(Param("starts"), GP64()), Load(Param("rowBytes"), GP64())
	columns, values := Load(Param("columns"), GP64()), Load(Param("values"), GP64())
	repeat(param("rows"), 1, func(row reg.GPVirtual) {
		s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
			chunk, b := Mem{Base: c, Index: offset, Scale: 1}, Load(Param("b"), GP64())
			sums := s.start(vectors, func(sums []reg.VecVirtual) { s.loadInto(chunk, sums) })
			ADDQ(offset, b)
			i, end, top, done := GP64(), GP64(), newLabel("entry"), newLabel("summed")
			MOVQ(Mem{Base: starts, Index: row, Scale: 8}, i)
			MOVQ(Mem{Base: starts, Index: row, Scale: 8, Disp: 8}, end)
			CMPQ(i, end)
			JGE(LabelRef(done))
			Label(top)
			term, value := rowAddress(b, rowBytes, at(columns, i)), s.vector()
			VBROADCASTSS(at(values, i), value)
			for k, v := range sums {
				VFMADD231PS(term.Offset(k*s.bytes), value, v)
			}
			INCQ(i)
			CMPQ(i, end)
			JLT(LabelRef(top))
			Label(done)
			s.store(chunk, sums)
		})
		ADDQ(param("cStep"), c)
	})
	VZEROUPPER()
	RET()
}

// multiply is vec.Band.Multiply, four rows at a time. A tile of the product stays in registers, and half as wide as a
// chunk it leaves room for the operands. What follows a in memory is usually next, and is fetched as fast as a is used.
func (s isa) multiply() {
	TEXT("multiply"+s.name, NOSPLIT, "func(c *float32, cStep, rows int, a *float32, aRowStep, aStep, aBytes int, b *float32, rowBytes, count int, add bool)")
	Pragma("noescape")
	rowBytes, count := Load(Param("rowBytes"), GP64()), param("count")
	aRowStep, aStep := Load(Param("aRowStep"), GP64()), Load(Param("aStep"), GP64())
	ahead := Load(Param("a"), GP64())
	ADDQ(param("aBytes"), ahead)
	s.chunks = s.chunks[1:]
	repeat(param("rows"), 4, func(firstRow reg.GPVirtual) {
		rowOf := func(matrix, step string) reg.Register {
			address := Load(Param(step), GP64())
			IMULQ(firstRow, address)
			ADDQ(param(matrix), address)
			return address
		}
		s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
			eachRowOfC := func(tile []reg.VecVirtual, visit func(chunk Mem, sums []reg.VecVirtual)) {
				c := rowOf("c", "cStep")
				for row := range 4 {
					visit(Mem{Base: c, Index: offset, Scale: 1}, tile[row*vectors:][:vectors])
					ADDQ(param("cStep"), c)
				}
			}
			tile := s.start(4*vectors, func(tile []reg.VecVirtual) { eachRowOfC(tile, s.loadInto) })
			a, b, threeRows := rowOf("a", "aRowStep"), Load(Param("b"), GP64()), GP64()
			ADDQ(offset, b)
			LEAQ(Mem{Base: aRowStep, Index: aRowStep, Scale: 2}, threeRows)
			first := Mem{Base: a}
			repeat(count, 1, func(reg.GPVirtual) {
				right := s.load(Mem{Base: b}, vectors)
				for row, entry := range []Mem{first, first.Idx(aRowStep, 1), first.Idx(aRowStep, 2), first.Idx(threeRows, 1)} {
					left := s.vector()
					VBROADCASTSS(entry, left)
					for k, v := range right {
						VFMADD231PS(v, left, tile[row*vectors+k])
					}
				}
				PREFETCHT1(Mem{Base: ahead})
				ADDQ(U8(16), ahead)
				ADDQ(aStep, a)
				ADDQ(rowBytes, b)
			})
			eachRowOfC(tile, s.store)
		})
	})
	VZEROUPPER()
	RET()
}
