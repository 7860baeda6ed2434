// Package memory allocates and reinterprets the large numeric arrays that walks, training and search run over.
package memory

import "unsafe"

// Number is an element type that holds no pointers, so that its arrays can be treated as bytes.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Aligned returns n zeros that start on a cache line. Large arrays ask for huge pages, because random access to them
// is otherwise bound by TLB misses.
func Aligned[T Number](n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	alignment := cacheLine
	if n*size >= hugePage {
		alignment = hugePage
	}
	padded := make([]T, n+alignment/size)
	skip := int(-uintptr(unsafe.Pointer(&padded[0]))&uintptr(alignment-1)) / size
	array := padded[skip : skip+n : skip+n]
	if alignment == hugePage {
		adviseHugePages(Bytes(array))
	}
	return array
}

// Bytes returns the memory of array, in the machine's byte order, without copying it.
func Bytes[T Number](array []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), len(array)*int(unsafe.Sizeof(T(0))))
}
