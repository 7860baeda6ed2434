// Command edges writes a random graph with a few large hubs, as CSV on standard output.
package main

import (
	"bufio"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
)

func main() {
	nodes, edges := flag.Int("nodes", 1_000_000, "nodes to choose from"), flag.Int("edges", 10_000_000, "edges to write")
	flag.Parse()
	if *nodes < 1 {
		log.Fatal("-nodes must be at least 1")
	}
	r := rand.New(rand.NewPCG(1, 1))
	ids, out := r.Perm(*nodes), bufio.NewWriterSize(os.Stdout, 1<<20)
	end := func(line []byte, after byte) []byte {
		x := r.Float64() // Its square favours the first nodes.
		return append(strconv.AppendInt(line, int64(ids[int(x*x*float64(*nodes))]), 10), after)
	}
	_, _ = out.WriteString("src,dst\n") // Flush reports any failure.
	for range *edges {
		_, _ = out.Write(end(end(out.AvailableBuffer(), ','), '\n'))
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
