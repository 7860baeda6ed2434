package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cairn/cairn/bench/internal/rig"
)

// TestMain lets the test binary stand in for the command, which starts itself for each feature.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "-child=") {
		main()
		return
	}
	m.Run()
}

func TestEveryFeatureRunsThroughEveryInterface(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it builds the command, and stops servers with a signal")
	}
	folder := t.TempDir()
	binary, err := rig.BuildCairn(t.Context(), folder)
	if err == nil {
		err = measure(t.Context(), binary, filepath.Join(folder, "work"), 8000)
	}
	if err != nil {
		t.Fatal(err)
	}
}
