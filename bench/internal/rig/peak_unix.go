//go:build unix

package rig

import (
	"os"
	"runtime"
	"syscall"
)

// PeakMiB returns the most resident memory of a process that has ended, or of one that it waited for.
func PeakMiB(ended *os.ProcessState) float64 {
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // It counts bytes, and the others KiB.
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}
