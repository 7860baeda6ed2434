// Package rig has what the benchmarks share: generated graphs, measured processes and tables.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"
)

// Main calls run with a context that ends on Ctrl-C, and exits if it fails.
func Main(run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// MainInFolder is [Main] with a temporary folder, which it removes afterwards, also on Ctrl-C.
func MainInFolder(run func(ctx context.Context, folder string) error) {
	log.SetFlags(0)
	Main(func(ctx context.Context) error {
		folder, err := os.MkdirTemp("", "cairn-bench-")
		if err != nil {
			return err
		}
		return errors.Join(run(ctx, folder), os.RemoveAll(folder))
	})
}

// BuildCairn builds the cairn command into folder, and returns its path.
func BuildCairn(ctx context.Context, folder string) (string, error) {
	path := filepath.Join(folder, "cairn.exe") // Windows needs the ending, and other systems do not mind it.
	_, _, err := Run(exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/cairn/cairn/cmd/cairn"))
	return path, err
}

// A Cost is what a piece of work took.
type Cost struct {
	Seconds float64
	// PeakMiB is the most resident memory of the process, or 0 where the system does not tell. On Linux it is at least
	// the peak of the process that started it, so a benchmark must hold no data of its own.
	PeakMiB float64
}

// Run runs a process to its end, and returns its standard output and its cost. Its messages show only if it fails.
func Run(process *exec.Cmd) ([]byte, Cost, error) {
	var out, messages bytes.Buffer
	process.Stdout, process.Stderr = &out, &messages
	start := time.Now()
	if err := process.Run(); err != nil {
		return nil, Cost{}, fmt.Errorf("%s: %w\n%s", process, err, &messages)
	}
	return out.Bytes(), Cost{time.Since(start).Seconds(), PeakMiB(process.ProcessState)}, nil
}
