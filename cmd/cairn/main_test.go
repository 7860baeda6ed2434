package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cairn": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true})
}

func TestInterruptingLeavesTheDatabaseAsItWas(t *testing.T) {
	db, edges := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "edges.csv")
	testgraph.Must(t, os.WriteFile(edges, []byte("src,dst\nnew,os\n"), 0o600))
	output := func(args ...string) string {
		var stdout strings.Builder
		testgraph.Equal(t, "status", run(t.Context(), args, &stdout, io.Discard), 0)
		return stdout.String()
	}
	output("demo", "--keep", db)
	before := output("stats", db, "--format", "json")
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range [][]string{{"embed", db, "--seed", "1"}, {"import", db, "--edges", edges}, {"index", db}} {
		testgraph.Equal(t, "status of "+args[0], run(interrupted, args, io.Discard, io.Discard), interruptedStatus)
		testgraph.Equal(t, "stats after "+args[0], output("stats", db, "--format", "json"), before)
	}
}
