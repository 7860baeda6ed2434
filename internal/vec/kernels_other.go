//go:build !amd64 && !arm64

package vec

func nativeSets() []kernelSet { return nil }

func prefetch(*byte, int, *uint32, int) {}
