package cairn_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
)

// openData imports files from the folder of public data sets that CAIRN_DATA names.
func openData(t *testing.T, files ...graphio.File) *cairn.DB {
	t.Helper()
	folder := os.Getenv("CAIRN_DATA")
	if folder == "" {
		t.Skip("CAIRN_DATA is not set")
	}
	for i := range files {
		files[i].Path = filepath.Join(folder, files[i].Path)
	}
	db := open(t, nil, nil)
	_, err := db.Load(t.Context(), cairn.LoadOptions{}, func(l *cairn.Loader) error {
		_, err := graphio.Import(t.Context(), l, files, graphio.ImportOptions{})
		return err
	})
	testgraph.Must(t, err)
	return db
}

// neighbors returns the hits of a search from every node.
func neighbors(t *testing.T, db *cairn.DB, search query.Search) map[string][]query.Hit {
	t.Helper()
	all := map[string][]query.Hit{}
	testgraph.Must(t, db.View(func(s *cairn.Snapshot) error {
		return s.SimilarEach(t.Context(), search, query.EveryNode(s.Snapshot, "embedding"), func(from query.Target, hits []query.Hit) error {
			all[from.ID] = hits
			return nil
		})
	}))
	return all
}

func wantRecall(t *testing.T, db *cairn.DB) {
	t.Helper()
	found, wanted, indexed := 0, 0, neighbors(t, db, query.Search{})
	for id, truth := range neighbors(t, db, query.Search{}.Exact()) {
		for _, hit := range truth {
			if wanted++; slices.ContainsFunc(indexed[id], func(h query.Hit) bool { return h.ID == hit.ID }) {
				found++
			}
		}
	}
	if recall := float64(found) / float64(wanted); !(recall >= 0.99) {
		t.Errorf("recall is %.4f", recall)
	}
}

func TestRecallOnPublicVectors(t *testing.T) {
	for path, encoding := range map[string]string{"sift5k/base.fvecs.gz": "", "glove-50d/vectors.txt.gz": "windows-1252"} {
		for _, metric := range []kv.Metric{kv.Cosine, kv.Dot, kv.Euclidean} {
			t.Run(path+"/"+string(metric), func(t *testing.T) {
				wantRecall(t, openData(t, graphio.File{Kind: graphio.Vectors, Path: path, Metric: metric, Encoding: encoding}))
			})
		}
	}
}

func TestCoraPapersAreLikeOthersOfTheirSubject(t *testing.T) {
	db := openData(t, graphio.File{Kind: graphio.Nodes, Path: "cora/nodes.csv"}, graphio.File{Kind: graphio.Edges, Path: "cora/edges.csv"})
	_, err := db.Embed(t.Context(), "embedding", nil)
	testgraph.Must(t, err)
	wantRecall(t, db)
	same, nearest := 0, neighbors(t, db, query.Search{}.Top(1).Show("class"))
	testgraph.Must(t, db.View(func(s *cairn.Snapshot) error {
		for paper, err := range s.Nodes() {
			if testgraph.Must(t, err); nearest[paper.ID][0].Props["class"] == paper.Props["class"] {
				same++
			}
		}
		return nil
	}))
	if share := float64(same) / float64(len(nearest)); share < 0.8 {
		t.Errorf("%.2f of the papers are nearest to one of their own subject", share)
	}
}
