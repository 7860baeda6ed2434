package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/cairn/cairn/bench/internal/rig"
)

//go:embed *.py
var scripts embed.FS

// threadsVariable tells every peer how many threads to use.
const threadsVariable = "OMP_NUM_THREADS"

// A track is where one race runs. Both sides work in its folder, so they name their files without one.
type track struct {
	ctx                     context.Context
	binary, scripts, folder string
	nodes, edges, features  string // The last may be empty.
}

// find looks for the files of a graph.
func (t *track) find(data string) error {
	data, err := filepath.Abs(data)
	file := func(name string) string {
		for _, path := range []string{filepath.Join(data, name), filepath.Join(data, name+".gz")} {
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
		return ""
	}
	if t.nodes, t.edges, t.features = file("nodes.csv"), file("edges.csv"), file("features.svm"); t.nodes == "" || t.edges == "" {
		return cmp.Or(err, fmt.Errorf("%s needs nodes.csv and edges.csv", data))
	}
	return err
}

// run decodes the JSON that a program prints into result, unless that is nil.
func (t *track) run(result any, program string, args ...any) (rig.Cost, error) {
	process := exec.CommandContext(t.ctx, program)
	for _, arg := range args {
		process.Args = append(process.Args, fmt.Sprint(arg))
	}
	process.Dir = t.folder
	// With glibc's defaults, PyTorch returns its tensors to the system after each step, and faults them in again.
	process.Env = append(process.Environ(), threadsVariable+"="+strconv.Itoa(*threads),
		"MALLOC_MMAP_THRESHOLD_="+strconv.Itoa(32<<20), "MALLOC_TRIM_THRESHOLD_="+strconv.Itoa(256<<20))
	out, cost, err := rig.Run(process)
	if err == nil && result != nil {
		err = json.Unmarshal(out, result)
	}
	return cost, err
}

// cairn runs a command on the race's database.
func (t *track) cairn(result any, command string, args ...any) (rig.Cost, error) {
	return t.run(result, t.binary, append([]any{command, "db", "--format", "json", "--threads", *threads}, args...)...)
}

// prepare is cairn for a command that is not part of the race.
func (t *track) prepare(command string, args ...any) error {
	_, err := t.cairn(nil, command, args...)
	return err
}

// counts are what a database holds.
type counts struct{ Nodes, Edges int }

func (c counts) String() string { return fmt.Sprintf("%d nodes, %d edges", c.Nodes, c.Edges) }

// load imports the graph, with any further flags.
func (t *track) load(args ...any) (stored counts, cost rig.Cost, err error) {
	if cost, err = t.cairn(nil, "import", append(args, "--nodes", t.nodes, "--edges", t.edges)...); err == nil {
		_, err = t.cairn(&stored, "stats")
	}
	return stored, cost, err
}

func (t *track) script(result any, name string, args ...any) (rig.Cost, error) {
	return t.run(result, *python, append([]any{filepath.Join(t.scripts, name)}, args...)...)
}

// A side is how one program did.
type side struct {
	Name string
	rig.Cost
	Quality string
}

var columns = []string{"Job", "Peer", "Cairn, s", "Peer, s", "Times as fast", "Cairn, MiB", "Peer, MiB", "Cairn's quality", "Peer's quality"}

func printRace(job string, cairn, peer side) {
	rig.PrintRow(job, peer.Name, rig.Figure(cairn.Seconds), rig.Figure(peer.Seconds), rig.Figure(peer.Seconds/cairn.Seconds),
		rig.Figure(cairn.PeakMiB), rig.Figure(peer.PeakMiB), cairn.Quality, peer.Quality)
}
