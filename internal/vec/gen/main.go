// Command gen writes the amd64 kernels of package vec. It is a module of its own, so that Cairn does not depend on avo.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	for _, set := range []isa{avx2, avx512} {
		set.train()
		set.codeDots()
		set.combine()
		set.multiply()
		set.gate()
		set.adam()
	}
	prefetch()
	Generate()
}

// An isa is what differs between the instruction sets, so that each kernel is written once.
type isa struct {
	name   string
	bytes  int
	vector func() reg.VecVirtual
	// chunks is how many vectors of a row a loop holds in registers. The last size is a cache line, which divides every row.
	chunks []int
}

var (
	avx2   = isa{"AVX2", 32, YMM, []int{4, 2}}
	avx512 = isa{"AVX512", 64, ZMM, []int{8, 4, 2, 1}}
)

func (s isa) floats() int { return s.bytes / 4 }

func (s isa) vectors(count int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, count)
	for i := range vectors {
		vectors[i] = s.vector()
	}
	return vectors
}

func (s isa) zero() reg.VecVirtual {
	v := s.vector()
	VXORPS(v, v, v)
	return v
}

func (s isa) load(from Mem, count int) []reg.VecVirtual {
	vectors := s.vectors(count)
	s.loadInto(from, vectors)
	return vectors
}

func (s isa) loadInto(from Mem, vectors []reg.VecVirtual) {
	for i, v := range vectors {
		VMOVUPS(from.Offset(i*s.bytes), v)
	}
}

func (s isa) store(to Mem, vectors []reg.VecVirtual) {
	for i, v := range vectors {
		VMOVUPS(v, to.Offset(i*s.bytes))
	}
}

var constants = map[uint32]Mem{}

// constant returns a vector full of value.
func (s isa) constant(value float32) reg.VecVirtual {
	bits := math.Float32bits(value)
	if _, known := constants[bits]; !known {
		constants[bits] = ConstData(fmt.Sprintf("float%08x", bits), U32(bits))
	}
	v := s.vector()
	VBROADCASTSS(constants[bits], v)
	return v
}

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprintf("%s%d", name, labels)
}

// repeat runs body for counter = 0, step, … below limit, which is positive.
func repeat(limit Op, step int, body func(counter reg.GPVirtual)) {
	counter, top := GP64(), newLabel("loop")
	XORQ(counter, counter)
	Label(top)
	body(counter)
	ADDQ(U32(uint32(step)), counter)
	CMPQ(counter, limit)
	JLT(LabelRef(top))
}

// eachChunk covers a row of rowBytes with the largest chunks that fit. offset is the chunk's start in bytes.
func (s isa) eachChunk(rowBytes reg.Register, body func(offset reg.GPVirtual, vectors int)) {
	offset := GP64()
	XORQ(offset, offset)
	for _, vectors := range s.chunks {
		top, done, end := newLabel("chunk"), newLabel("smaller"), GP64()
		Label(top)
		LEAQ(Mem{Base: offset, Disp: vectors * s.bytes}, end)
		CMPQ(end, rowBytes)
		JGT(LabelRef(done))
		body(offset, vectors)
		ADDQ(U32(uint32(vectors*s.bytes)), offset)
		JMP(LabelRef(top))
		Label(done)
	}
}

// rowAddress returns base + rowBytes × the row number at index.
func rowAddress(base, rowBytes reg.Register, index Mem) Mem {
	address := GP64()
	MOVL(index, address.As32())
	IMULQ(rowBytes, address)
	ADDQ(base, address)
	return Mem{Base: address}
}

// sumFour returns the sums of four vectors in the low lanes of the first. add is VADDPS or VPADDD.
func (s isa) sumFour(v []reg.VecVirtual, add func(...Op)) reg.Register {
	interleave := func(low, high func(...Op), a, b reg.VecVirtual) {
		t := s.vector()
		low(b, a, t)
		high(b, a, a)
		add(t, a, a)
	}
	interleave(VUNPCKLPS, VUNPCKHPS, v[0], v[1])
	interleave(VUNPCKLPS, VUNPCKHPS, v[2], v[3])
	interleave(VUNPCKLPD, VUNPCKHPD, v[0], v[2])
	sums, upper := v[0], s.vector()
	if s.bytes == 64 {
		VEXTRACTF64X4(U8(1), sums, upper.AsY())
		add(upper.AsY(), sums.AsY(), sums.AsY())
		VEXTRACTF32X4(U8(1), sums.AsY(), upper.AsX())
	} else {
		VEXTRACTF128(U8(1), sums, upper.AsX())
	}
	add(upper.AsX(), sums.AsX(), sums.AsX())
	return sums.AsX()
}

func prefetch() {
	TEXT("prefetch", NOSPLIT, "func(table *byte, rowBytes int, rows *uint32, count int)")
	Pragma("noescape")
	table, rowBytes := Load(Param("table"), GP64()), Load(Param("rowBytes"), GP64())
	rows, count := Load(Param("rows"), GP64()), Load(Param("count"), GP64())
	repeat(count, 1, func(i reg.GPVirtual) {
		row := rowAddress(table, rowBytes, at(rows, i))
		repeat(rowBytes, 64, func(offset reg.GPVirtual) { PREFETCHT0(row.Idx(offset, 1)) })
	})
	RET()
}

// param is a parameter where it lies, which spares a register.
func param(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// at is the i-th of an array of four-byte numbers.
func at(array reg.Register, i reg.GPVirtual) Mem { return Mem{Base: array, Index: i, Scale: 4} }
