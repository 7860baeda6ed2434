package main

import (
	"cmp"
	"fmt"

	"github.com/cairn/cairn/bench/internal/rig"
)

func raceDeepWalk(t *track) error {
	const dim, window, negatives = 128, 10, 5
	_, _, err := t.load()
	if err == nil {
		err = t.prepare("walk", "--walks", *walks, "--length", *length, "--weight", "none", "--out", "walks.txt")
	}
	if err != nil {
		return err
	}
	peer, err := t.trainPeer("deepwalk.py", dim, window, negatives)
	if err != nil {
		return err
	}
	return t.walkUntilAsGood("DeepWalk", peer, "--dim", dim, "--window", window, "--negatives", negatives)
}

// raceNode2Vec keeps to the one negative sample that is PyTorch Geometric's default, since its time grows with them.
func raceNode2Vec(t *track) error {
	const dim, window, negatives, p, q = 128, 5, 1, 1, 0.5
	if _, _, err := t.load(); err != nil {
		return err
	}
	peer, err := t.trainPeer("node2vec.py", t.edges, dim, window, negatives, *walks, *length, p, q)
	if err != nil {
		return err
	}
	return t.walkUntilAsGood("node2vec", peer, "--method", "node2vec", "--dim", dim, "--window", window, "--negatives", negatives, "--p", p, "--q", q)
}

// walkUntilAsGood trains on as many walks as the peer had, and then afresh on twice as many until the vectors are as good.
func (t *track) walkUntilAsGood(job string, peer side, args ...any) error {
	const mostTimes, tolerance = 16, 0.5
	for times := 1; ; times *= 2 {
		cost, err := t.cairn(nil, "embed", append(args, "--walks", times**walks, "--length", *length, "--weight", "none", "--no-index", "--replace")...)
		if err != nil {
			return err
		}
		scores, err := t.classify()
		if err != nil {
			return err
		}
		last := times == mostTimes || scores[ours] >= scores[theirs]-tolerance
		if times == 1 || last {
			scores.print(fmt.Sprintf("%s, Cairn on %d walks", job, times**walks), cost, peer)
		}
		if last {
			return nil
		}
	}
}

// The properties that hold each side's vectors.
const ours, theirs = "embedding", "peer"

// trainPeer runs a script that writes peer.npy, and stores those vectors.
func (t *track) trainPeer(script string, args ...any) (peer side, _ error) {
	process, err := t.script(&peer, script, args...)
	if err != nil {
		return peer, err
	}
	peer.PeakMiB = process.PeakMiB
	return peer, t.prepare("import", "--vectors", "peer.npy", "--ids", "peer.ids.txt", "--property", theirs, "--no-index")
}

// accuracies are percentages, by property or baseline.
type accuracies map[string]float64

// classify has one classifier judge the vectors of both sides.
func (t *track) classify() (accuracies, error) {
	var rows []struct {
		Name     string
		Accuracy float64
		MicroF1  float64 `json:"micro_f1"` // in its place, if nodes have several classes
	}
	_, err := t.cairn(&rows, "eval", "classify", "--property", ours, "--property", theirs)
	scores := accuracies{}
	for _, row := range rows {
		scores[row.Name] = cmp.Or(row.Accuracy, row.MicroF1)
	}
	return scores, err
}

func (a accuracies) print(job string, cost rig.Cost, peer side) {
	quality := func(property string) string {
		return fmt.Sprintf("%.1f%% (majority class %.1f%%)", a[property], a["majority class"])
	}
	peer.Quality = quality(theirs)
	printRace(job, side{Cost: cost, Quality: quality(ours)}, peer)
}
