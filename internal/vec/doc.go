// Package vec holds the fused inner loops that every method and index shares. Each has a portable version, which is
// also the reference for tests, AVX2 and AVX-512 versions that the program in gen writes, and a NEON version.
//
// The fastest set that the processor has is chosen at start. GODEBUG=cpu.avx512f=off or cpu.avx2=off rules one out.
package vec

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../stubs_amd64.go -pkg vec
