// Command features times each feature of Cairn through Go, the command line and HTTP, with its peak memory, on
// generated graphs of several sizes. bench/README.md says what each time includes.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cairn/cairn/bench/internal/rig"
)

var (
	sizes   = rig.Sizes()
	threads = flag.Int("threads", runtime.GOMAXPROCS(0), "threads of every interface")
	walks   = flag.Int("walks", 2, "walks from each node")
	child   = flag.Int("child", -1, "for the command's own use: time the feature with this `number` through Go")
)

// A way is one of Cairn's interfaces. It returns a zero cost for a feature that it does not offer.
type way struct {
	name    string
	measure func(s site, f feature) (rig.Cost, error)
}

var ways = []way{{"Go", site.throughGo}, {"CLI", site.throughCLI}, {"HTTP", site.throughHTTP}}

func main() {
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	rig.MainInFolder(func(ctx context.Context, folder string) error {
		if *child >= 0 {
			return callLibrary(ctx, features((*sizes)[0])[*child])
		}
		binary, err := rig.BuildCairn(ctx, folder)
		for _, graph := range *sizes {
			if err == nil {
				err = measure(ctx, binary, filepath.Join(folder, "work"), graph)
			}
		}
		return err
	})
}

// measure prints the table of one graph. Each way has a database of its own, which the features change in turn.
func measure(ctx context.Context, binary, folder string, graph rig.Graph) error {
	if err := cmp.Or(os.RemoveAll(folder), graph.Write(folder), writeInputs(folder, graph)); err != nil {
		return err
	}
	columns := []string{"Feature"}
	for _, way := range ways {
		columns = append(columns, way.name+", s", way.name+", MiB")
		if err := os.Mkdir(filepath.Join(folder, way.name), 0o750); err != nil {
			return err
		}
	}
	rig.PrintHeader(fmt.Sprintf("%s, on %d threads, with %d walks a node", graph, *threads, *walks), columns...)
	for number, f := range features(graph) {
		cells := []string{f.name}
		for _, way := range ways {
			cost, err := way.measure(site{ctx, binary, filepath.Join(folder, way.name), graph, number}, f)
			switch {
			case err != nil:
				return fmt.Errorf("%s, through %s: %w", f.name, way.name, err)
			case cost == rig.Cost{}:
				cells = append(cells, "not offered", "")
			default:
				cells = append(cells, rig.Figure(cost.Seconds), rig.Figure(cost.PeakMiB))
			}
		}
		rig.PrintRow(cells...)
	}
	return nil
}

// writeInputs writes the files that the features read besides the graph: the batches, and vectors in clusters.
func writeInputs(folder string, graph rig.Graph) error {
	const dim, clusters = 128, 100
	r, centers := rand.New(rand.NewPCG(2, 0)), make([]float64, clusters*dim)
	for i := range centers {
		centers[i] = r.NormFloat64()
	}
	return cmp.Or(
		rig.WriteLines(filepath.Join(folder, "ids.txt"), "", batch, func(w io.Writer, i int) { _, _ = fmt.Fprintln(w, someNode(graph, i)) }),
		rig.WriteLines(filepath.Join(folder, "pairs.csv"), "src,dst\n", batch, func(w io.Writer, i int) {
			_, _ = fmt.Fprintf(w, "%s,%s\n", someNode(graph, i), someNode(graph, i+1))
		}),
		rig.WriteLines(filepath.Join(folder, "vectors.emb"), fmt.Sprintln(graph.Nodes(), dim), graph.Nodes(), func(w io.Writer, node int) {
			_, _ = fmt.Fprint(w, node)
			for _, x := range centers[r.IntN(clusters)*dim:][:dim] {
				_, _ = fmt.Fprintf(w, " %.4f", x+0.5*r.NormFloat64())
			}
			_, _ = fmt.Fprintln(w)
		}),
	)
}
