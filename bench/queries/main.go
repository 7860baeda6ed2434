// Command queries times the same queries in Cairn, through its Go API, and in Kuzu, through prepared statements of its
// API for Node.js. It keeps both databases for the next run.
//
//	npm install kuzu@0.11.3
//	CAIRN_KUZU=node_modules/kuzu go run ./bench/queries -nodes 1000000 -dir /var/tmp/cairn-queries
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/bench/internal/rig"
	"github.com/cairn/cairn/internal/kuzu"
)

var (
	nodes   = flag.Int("nodes", 1_000_000, "nodes in the graph, which has 10 times as many edges")
	dir     = flag.String("dir", filepath.Join(os.TempDir(), "cairn-bench-queries"), "the folder that keeps the databases")
	runs    = flag.Int("runs", 100, "how often to time each query, each time with other parameters")
	warmUp  = flag.Duration("warm-up", time.Second, "how long to run each query beforehand")
	only    = flag.Bool("prepare", false, "only make the databases")
	profile = flag.String("cpuprofile", "", "write a profile of Cairn's part to this file")
)

func main() {
	flag.Parse()
	rig.Main(run)
}

func run(ctx context.Context) (err error) {
	if *nodes < 10_000 || *runs < 1 {
		return errors.New("-nodes must be at least 10000, and -runs at least 1")
	}
	g, stem := newGraph(*nodes), filepath.Join(*dir, fmt.Sprint(*nodes))
	err = cmp.Or(
		prepare(stem+".kuzu", func(folder string) error { return g.fillKuzu(ctx, folder) }),
		prepare(stem+".cairn", func(folder string) error { return g.fillCairn(ctx, folder) }),
	)
	if err != nil || *only {
		return err
	}
	ours, err := cairn.Open(stem+".cairn", &cairn.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.Close()) }()
	theirs, err := kuzu.Open(ctx, filepath.Join(stem+".kuzu", "db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, theirs.Close()) }()
	if *profile != "" {
		file, err := os.Create(*profile)
		if err := cmp.Or(err, pprof.StartCPUProfile(file)); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return compare(g, inCairn(ctx, ours), theirs)
}

// compare prints a line for each way in which Kuzu can answer a task.
func compare(g *graph, ours engine, theirs *kuzu.DB) error {
	if err := theirs.RunAll(kuzuFilters...); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "median of each query\trows\tCairn ms\trecall\tKuzu ms\trecall\tKuzu/Cairn")
	for _, t := range tasks(g) {
		mine, err := t.measure(ours, t.cairn)
		if err != nil {
			return err
		}
		var truth measurement
		for i, way := range t.kuzu {
			other, err := t.measure(theirs.Run, way.statement)
			if err != nil {
				return err
			} else if i == 0 {
				truth = other
			}
			if !t.approximate && (mine.recall(truth) < 1 || truth.recall(mine) < 1) {
				return fmt.Errorf("%s: the answers differ", t.name)
			}
			_, _ = fmt.Fprintf(table, "%s%s\t%.0f\t%.3f\t%.3f\t%.3f\t%.3f\t%.3g\n", t.name, way.name, mine.meanRows(),
				mine.milliseconds, mine.recall(truth), other.milliseconds, other.recall(truth), other.milliseconds/mine.milliseconds)
		}
	}
	return table.Flush()
}
