package main

import (
	"os"
	"regexp"
	"runtime/debug"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestTheAdvisedMemoryIsEnough(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	t.Chdir(t.TempDir())
	edges := "src,dst\n"
	for _, edge := range testgraph.Communities(2, 1000, 1, 0) {
		edges += edge.From + "," + edge.To + "\n"
	}
	testgraph.Must(t, os.WriteFile("edges.csv", []byte(edges), 0o600))
	mustSay(t, transcript(t.Context(), "import DB --edges edges.csv", "g.db"), "status 0")
	const embed = "embed DB --method fastrp --dim 4096 --dry-run --memory "
	mustSay(t, transcript(t.Context(), embed+"95MiB", "g.db"), "at least 96MiB")
	refused := transcript(t.Context(), embed+"96MiB", "g.db")
	mustSay(t, refused, "would do", "status 1")
	mustSay(t, transcript(t.Context(), embed+regexp.MustCompile(`\d+MiB`).FindString(refused), "g.db"), "least --memory", "status 0")
}
