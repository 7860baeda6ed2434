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

// Aligned returns n zeros that start on a cache line.
func Aligned[T Number](n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	padded := make([]T, n+cacheLine/size)
	skip := int(-uintptr(unsafe.Pointer(&padded[0]))%cacheLine) / size
	return padded[skip : skip+n : skip+n]
}

// Huge asks for huge pages under an array, and returns it. Random access to a large array is otherwise bound by TLB
// misses. It is not for an array of which only parts will be touched, since each touch then costs a whole huge page.
func Huge[T Number](array []T) []T {
	region := Bytes(array)
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(region))) % hugePage); len(region)-skip >= hugePage {
		adviseHugePages(region[skip:][:(len(region)-skip)/hugePage*hugePage])
	}
	return array
}

// Bytes returns the memory of array, in the machine's byte order, without copying it.
func Bytes[T Number](array []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), len(array)*int(unsafe.Sizeof(T(0))))
}
