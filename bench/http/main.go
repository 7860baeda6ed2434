// Command http measures "cairn serve" under similarity requests: at full speed, at a fixed rate, and beside an
// embedding job. It keeps its database for the next run.
//
//	go run ./bench/http -nodes 1000000 -dir /var/tmp/cairn-http
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn/bench/internal/rig"
)

var (
	nodes   = flag.Int("nodes", 1_000_000, "nodes in the graph, each with 10 edges")
	dir     = flag.String("dir", filepath.Join(os.TempDir(), "cairn-bench-http"), "the folder that keeps the database")
	rate    = flag.Int("rate", 10_000, "requests a second")
	length  = flag.Duration("time", 5*time.Second, "the length of each measurement")
	jobRate = flag.Int("job-rate", 1000, "requests a second beside the job")
	jobTime = flag.Duration("job-time", 10*time.Minute, "cancel the job after this long")
	only    = flag.Bool("prepare", false, "only make the database")
)

func main() {
	flag.Parse()
	rig.Main(run)
}

func run(ctx context.Context) (err error) {
	if *nodes < communitySize || *rate < 1 || *jobRate < 1 {
		return fmt.Errorf("-nodes must be at least %d, and the rates at least 1", communitySize)
	}
	path := filepath.Join(*dir, fmt.Sprint(*nodes, ".db"))
	if err := prepare(ctx, path, *nodes); err != nil || *only {
		return err
	}
	debug.FreeOSMemory()
	s, err := startServer(ctx, *dir, path)
	if err != nil {
		return err
	}
	defer func() {
		_, stopErr := s.Stop()
		err = errors.Join(err, stopErr)
	}()
	runtime.GOMAXPROCS(1) // The load shares the machine with the server.

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer func() { err = errors.Join(err, table.Flush()) }()
	_, _ = fmt.Fprintln(table, "\trequests/s\tp50 ms\tp99 ms\tp99.9 ms\tmax ms\tserver CPU µs/request\t")
	measure := func(name string, l load, while func() error) error {
		before, err := s.cpuSeconds()
		if err != nil {
			return err
		}
		result, err := l.run(strings.TrimPrefix(s.URL, "http://"), while)
		if err != nil {
			return err
		}
		after, err := s.cpuSeconds()
		count := float64(len(result.latencies))
		_, _ = fmt.Fprintf(table, "%s\t%.0f\t%.2f\t%.2f\t%.2f\t%.2f\t%.0f\t\n", name, count/result.took.Seconds(),
			result.millis(0.5), result.millis(0.99), result.millis(0.999), result.millis(1), 1e6*(after-before)/count)
		return err
	}
	pause := func() error {
		time.Sleep(*length)
		return ctx.Err()
	}
	job := func() error {
		outcome, err := s.retrain(ctx, *jobTime)
		log.Print("the job ", outcome)
		return err
	}
	return errors.Join(
		measure("full speed", load{request: similar}, pause),
		measure("fixed rate", load{request: similar, rate: *rate}, pause),
		measure("/health at that rate", load{request: health, rate: *rate}, pause),
		measure("beside a job", load{request: similar, rate: *jobRate}, job),
	)
}
