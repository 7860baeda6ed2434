package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/bench/internal/rig"
)

const wantedRecall = 0.99

// raceIndex indexes two thirds of the graph's DeepWalk vectors, and searches for the ten nearest to each of the rest.
func raceIndex(t *track) error {
	if _, _, err := t.load(); err != nil {
		return err
	}
	if err := cmp.Or(t.prepare("embed", "--no-index"), t.prepare("export", "--out", "vectors.npy")); err != nil {
		return err
	}
	var queries int
	if _, err := t.script(&queries, "nearest.py", "split"); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(t.folder, "db")); err != nil {
		return err
	}
	build, err := t.cairn(nil, "import", "--vectors", "stored.npy")
	if err != nil {
		return err
	}
	search, err := t.searchAtRecall()
	if err != nil {
		return err
	}
	for _, library := range []string{"hnswlib", "faiss"} {
		var peer struct {
			Name                  string
			Build, Search, Recall float64
			EF                    int
		}
		process, err := t.script(&peer, "nearest.py", library, wantedRecall)
		if err != nil {
			return err
		}
		taking := func(seconds float64) side {
			return side{peer.Name, rig.Cost{Seconds: seconds, PeakMiB: process.PeakMiB}, fmt.Sprintf("recall %.3f at ef %d", peer.Recall, peer.EF)}
		}
		printRace("Building an index", side{Cost: build, Quality: search.Quality}, taking(peer.Build))
		printRace(fmt.Sprintf("%d searches", queries), search, taking(peer.Search))
	}
	return nil
}

// searchAtRecall starts from Cairn's default effort, and raises it only if the recall falls short.
func (t *track) searchAtRecall() (search side, err error) {
	const mostEffort = 16
	for effort, recall := 1.0, 0.0; recall < wantedRecall && effort <= mostEffort; effort *= 1.25 {
		if search.Cost, err = t.cairn(nil, "similar", "--queries", "queries.npy", "--effort", effort, "--out", "hits.csv"); err != nil {
			return search, err
		}
		if _, err := t.script(&recall, "nearest.py", "recall"); err != nil {
			return search, err
		}
		search.Quality = fmt.Sprintf("recall %.3f at effort %.3g", recall, effort)
	}
	return search, nil
}
