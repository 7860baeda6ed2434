package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// codeDots is vec.Codes.Dots. It adds to dots, four rows at a time, and repeats the last row to fill the last four.
func (s isa) codeDots() {
	TEXT("codeDots"+s.name, NOSPLIT, "func(table, query *int8, rowBytes int, rows *uint32, dots *int32, count int)")
	Pragma("noescape")
	table, query, rowBytes := Load(Param("table"), GP64()), Load(Param("query"), GP64()), Load(Param("rowBytes"), GP64())
	rows, dots, count := Load(Param("rows"), GP64()), Load(Param("dots"), GP64()), Load(Param("count"), GP64())
	zero := s.zero()
	repeat(count, 4, func(i reg.GPVirtual) { VMOVUPS(zero.AsX(), at(dots, i)) })
	s.eachChunk(rowBytes, func(offset reg.GPVirtual, vectors int) {
		base := GP64()
		LEAQ(Mem{Base: table, Index: offset, Scale: 1}, base)
		dot := s.codeDot(s.load(Mem{Base: query, Index: offset, Scale: 1}, vectors))
		repeat(count, 4, func(i reg.GPVirtual) {
			sums := make([]reg.VecVirtual, 4)
			for j := range sums {
				index := GP64()
				LEAQ(Mem{Base: i, Disp: j}, index)
				CMPQ(index, count)
				CMOVQGE(i, index)
				sums[j] = dot(rowAddress(base, rowBytes, at(rows, index)))
			}
			four := s.sumFour(sums, VPADDD)
			VPADDD(at(dots, i), four, four)
			VMOVUPS(four, at(dots, i))
		})
	})
	VZEROUPPER()
	RET()
}

// codeDot returns a function that multiplies a row by query, and gives partial sums. The instructions multiply
// unsigned bytes by signed ones, which each set gets round in its own way.
func (s isa) codeDot(query []reg.VecVirtual) func(row Mem) reg.VecVirtual {
	if s.bytes == 64 {
		// (row + 128)·query − 128·query
		shift, start := s.constant(math.Float32frombits(0x80808080)), s.zero()
		for _, q := range query {
			VPDPBUSD(q, shift, start)
		}
		VPSUBD(start, s.zero(), start)
		return func(row Mem) reg.VecVirtual {
			sum, shifted := s.vector(), s.vector()
			VMOVAPS(start, sum)
			for k, q := range query {
				VPXORD(row.Offset(k*s.bytes), shift, shifted)
				VPDPBUSD(q, shifted, sum)
			}
			return sum
		}
	}
	// |row|·(query with the row's signs), which cannot saturate while no code is −128
	ones := s.constant(math.Float32frombits(0x00010001))
	return func(row Mem) reg.VecVirtual {
		sum := s.zero()
		for k, q := range query {
			codes, products := s.load(row.Offset(k*s.bytes), 1)[0], s.vector()
			VPSIGNB(codes, q, products)
			VPABSB(codes, codes)
			VPMADDUBSW(products, codes, products)
			VPMADDWD(ones, products, products)
			VPADDD(products, sum, sum)
		}
		return sum
	}
}
