// Command peers races Cairn against other programs, side by side, on generated graphs or on a folder of data.
// Cairn is timed as a whole process, and a peer only at its core. bench/README.md describes the races.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cairn/cairn/bench/internal/rig"
)

var races = map[string]func(*track) error{
	"attributed": raceAttributed,
	"deepwalk":   raceDeepWalk,
	"node2vec":   raceNode2Vec,
	"index":      raceIndex,
	"import":     raceImport,
}

var (
	data    = flag.String("data", "", "a `folder` to use in place of generated graphs: nodes.csv with a column class, edges.csv and perhaps features.svm, gzipped or not")
	sizes   = rig.Sizes()
	python  = flag.String("python", cmp.Or(os.Getenv("CAIRN_PYTHON"), "python3"), "the `interpreter` that has the packages of environment.yml; also $CAIRN_PYTHON")
	threads = flag.Int("threads", runtime.GOMAXPROCS(0), "threads of each side")
	walks   = flag.Int("walks", 2, "walks from each node")
	length  = flag.Int("length", 40, "nodes in a walk")
)

func main() {
	if len(os.Args) == 4 && os.Args[1] == kuzuChild {
		rig.MainInFolder(func(ctx context.Context, folder string) error {
			return copyIntoKuzu(ctx, folder, os.Args[2], os.Args[3])
		})
		return
	}
	names := slices.Sorted(maps.Keys(races))
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./bench/peers [flags] [%s]...\n", strings.Join(names, " | "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if slices.ContainsFunc(flag.Args(), func(name string) bool { return races[name] == nil }) {
		flag.Usage()
		os.Exit(2)
	}
	if flag.NArg() > 0 {
		names = flag.Args()
	}
	rig.MainInFolder(func(ctx context.Context, folder string) error { return run(ctx, folder, names) })
}

func run(ctx context.Context, folder string, names []string) error {
	cairn, err := rig.BuildCairn(ctx, folder)
	if err := cmp.Or(err, os.CopyFS(folder, scripts)); err != nil {
		return err
	}
	runAll := func(title, data string) error {
		t := track{ctx: ctx, binary: cairn, scripts: folder, folder: filepath.Join(folder, "race")}
		if err := t.find(data); err != nil {
			return err
		}
		rig.PrintHeader(fmt.Sprintf("%s, on %d threads", title, *threads), columns...)
		for _, name := range names {
			if err := cmp.Or(os.RemoveAll(t.folder), os.Mkdir(t.folder, 0o750)); err != nil {
				return err
			}
			if err := races[name](&t); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
	log.Printf("Each node starts %d walks of %d nodes.", *walks, *length)
	if *data != "" {
		return runAll(filepath.Base(*data), *data)
	}
	for _, graph := range *sizes {
		generated := filepath.Join(folder, "graph")
		if err := graph.Write(generated); err != nil {
			return err
		}
		if err := runAll(graph.String(), generated); err != nil {
			return err
		}
	}
	return nil
}
