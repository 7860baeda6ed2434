//go:build !unix

package rig

import "os"

// PeakMiB returns 0, since this system does not tell.
func PeakMiB(*os.ProcessState) float64 { return 0 }
