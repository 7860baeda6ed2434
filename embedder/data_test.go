package embedder

import (
	"compress/gzip"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// publicEdges reads a data set from the folder that CAIRN_DATA names, and skips the test without one.
func publicEdges(tb testing.TB, name string) (edges []kv.Edge) {
	tb.Helper()
	folder := os.Getenv("CAIRN_DATA")
	paths, _ := filepath.Glob(filepath.Join(folder, name, "edges.csv*"))
	if folder == "" || len(paths) == 0 {
		tb.Skip("CAIRN_DATA does not name a folder with ", name)
	}
	file, err := os.Open(paths[0])
	testgraph.Must(tb, err)
	defer func() { testgraph.Must(tb, file.Close()) }()
	text := io.Reader(file)
	if filepath.Ext(paths[0]) == ".gz" {
		text, err = gzip.NewReader(file)
		testgraph.Must(tb, err)
	}
	rows, err := csv.NewReader(text).ReadAll()
	testgraph.Must(tb, err)
	for _, row := range rows[1:] {
		edges = append(edges, kv.Edge{From: row[0], To: row[1]})
	}
	return edges
}

func BenchmarkPublicGraphs(b *testing.B) {
	for _, name := range []string{"pubmed", "dblp-coauthors"} {
		b.Run(name, func(b *testing.B) {
			db := testgraph.Open(b, nil, publicEdges(b, name))
			for _, method := range []Method{DeepWalk{}, LINE{}, Spectral{}, NetMF{}, FastRP{}, Struc2Vec{}, Status{}, Community{}} {
				b.Run(method.Name(), func(b *testing.B) {
					for b.Loop() {
						_, err := tryEmbed(b, db, method, Replace())
						testgraph.Must(b, err)
					}
				})
			}
		})
	}
}
