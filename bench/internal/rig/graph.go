package rig

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	edgesEach = 10
	classes   = 8
	community = 100 // nodes, all of one class
	words     = 1000
	wordsEach = 20
)

// A Graph is a number of edges, from which the same graph is always generated. It has ten edges a node and a few hubs.
// Its nodes have the ids 0, 1, 2… and a property "class", which their edges and their features tell in part.
type Graph int

// Sizes defines the flag -edges, and returns where its graphs will be.
func Sizes() *[]Graph {
	const least = classes * community * edgesEach
	graphs := []Graph{10_000, 100_000, 1_000_000}
	flag.Func("edges", "the `sizes` of the generated graphs, with commas between (default 10000,100000,1000000)", func(list string) error {
		graphs = nil
		for size := range strings.SplitSeq(list, ",") {
			edges, err := strconv.Atoi(size)
			if err != nil || edges < least {
				return fmt.Errorf("a size is a number of edges, at least %d", least)
			}
			graphs = append(graphs, Graph(edges))
		}
		return nil
	})
	return &graphs
}

// Nodes returns the number of nodes.
func (g Graph) Nodes() int { return int(g) / edgesEach }

func (g Graph) String() string { return fmt.Sprintf("%d nodes and %d edges", g.Nodes(), int(g)) }

// Write makes folder, with nodes.csv, edges.csv and features.svm in it.
func (g Graph) Write(folder string) error {
	r := rand.New(rand.NewPCG(1, 0))
	return cmp.Or(
		os.MkdirAll(folder, 0o750),
		WriteLines(filepath.Join(folder, "nodes.csv"), "id,class\n", g.Nodes(), func(w io.Writer, node int) {
			_, _ = fmt.Fprintf(w, "%d,%d\n", node, node%classes)
		}),
		WriteLines(filepath.Join(folder, "edges.csv"), "src,dst\n", int(g), func(w io.Writer, edge int) {
			from := edge % g.Nodes() // So every node has edges, and gets a vector.
			_, _ = fmt.Fprintf(w, "%d,%d\n", from, g.neighbor(r, from))
		}),
		WriteLines(filepath.Join(folder, "features.svm"), "", g.Nodes(), func(w io.Writer, node int) {
			_, _ = fmt.Fprint(w, node)
			for first := 0; first < words; first += words / wordsEach {
				word := r.IntN(words / wordsEach)
				if r.Float64() < 0.1 {
					word = node % classes
				}
				_, _ = fmt.Fprintf(w, " %d:1", first+word)
			}
			_, _ = fmt.Fprintln(w)
		}),
	)
}

// neighbor draws another node: from the community of node, from its class, or from anywhere.
func (g Graph) neighbor(r *rand.Rand, node int) int {
	for {
		var other int
		switch x := r.Float64(); {
		case x < 0.3:
			other = node - node%(classes*community) + classes*r.IntN(community) + node%classes
		case x < 0.5:
			other = classes*r.IntN(g.Nodes()/classes) + node%classes
		default:
			y := r.Float64() // Its square makes hubs of the first nodes.
			other = int(y * y * float64(g.Nodes()))
		}
		if other != node && other < g.Nodes() {
			return other
		}
	}
}

// WriteLines makes a file of a header and count lines. It reports a failed write itself, so line need not.
func WriteLines(path, header string, count int, line func(w io.Writer, number int)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	_, _ = w.WriteString(header)
	for number := range count {
		line(w, number)
	}
	return cmp.Or(w.Flush(), file.Close())
}
