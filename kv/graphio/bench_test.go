package graphio

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/kv"
)

// powerLaw returns a table of ten edges for each node, which are numbered from first on.
func powerLaw(seed uint64, first, nodes int) []byte {
	r := rand.New(rand.NewPCG(seed, 1))
	names, table := r.Perm(nodes), []byte("src,dst\n")
	end := func() int {
		x := r.Float64()
		return first + names[int(x*x*float64(nodes))]
	}
	for range 10 * nodes {
		table = fmt.Appendf(table, "%d,%d\n", end(), end())
	}
	return table
}

// BenchmarkImport reads ten million edges into an empty database, and into one that holds as many or five times as
// many: edges among new nodes, and edges among the stored ones, which rewrite their lists.
func BenchmarkImport(b *testing.B) {
	const nodes = 1_000_000
	for _, c := range []struct {
		name          string
		stored, first int
	}{
		{"empty", 0, 0}, {"10M/new-nodes", 1, nodes}, {"10M/stored-nodes", 1, 0}, {"50M/new-nodes", 5, 5 * nodes}, {"50M/stored-nodes", 5, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			timed := File{Kind: Edges, Path: writeFile(b, "edges.csv", string(powerLaw(0, c.first, nodes)))}
			for b.Loop() {
				b.StopTimer()
				db := openDB(b)
				for part := range c.stored {
					mustLoad(b, db, File{Kind: Edges, Reader: bytes.NewReader(powerLaw(uint64(part+1), part*nodes, nodes))})
				}
				b.StartTimer()
				_, err := load(db, kv.LoadOptions{}, ImportOptions{}, timed)
				must(b, err)
			}
			b.ReportMetric(10*nodes*float64(b.N)/b.Elapsed().Seconds(), "edges/s")
		})
	}
}
