package main

import (
	"cmp"
	"fmt"
	"log"

	"github.com/cairn/cairn/bench/internal/rig"
)

func raceDeepWalk(t *track) error {
	const dim, window, negatives = 128, 10, 5
	cost, err := t.trainOnWalks("--dim", dim, "--window", window, "--negatives", negatives)
	if err == nil {
		err = t.prepare("walk", "--walks", *walks, "--length", *length, "--weight", "none", "--out", "walks.txt")
	}
	if err != nil {
		return err
	}
	return t.againstTrainer("DeepWalk", cost, "deepwalk.py", dim, window, negatives)
}

// raceNode2Vec keeps to the one negative sample that is PyTorch Geometric's default, since its time grows with them.
func raceNode2Vec(t *track) error {
	const dim, window, negatives, p, q = 128, 5, 1, 1, 0.5
	cost, err := t.trainOnWalks("--method", "node2vec", "--dim", dim, "--window", window, "--negatives", negatives, "--p", p, "--q", q)
	if err != nil {
		return err
	}
	return t.againstTrainer("node2vec", cost, "node2vec.py", t.edges, dim, window, negatives, *walks, *length, p, q)
}

// trainOnWalks imports the graph, and returns the cost of embedding it with the given flags.
func (t *track) trainOnWalks(args ...any) (rig.Cost, error) {
	if _, _, err := t.load(); err != nil {
		return rig.Cost{}, err
	}
	return t.cairn(nil, "embed", append(args, "--walks", *walks, "--length", *length, "--weight", "none", "--no-index")...)
}

// raceAttributed times an epoch as the difference between a long training and a short one, which leaves out the rest
// of the process.
func raceAttributed(t *track) error {
	const (
		hidden, dim, alpha, rate = 256, 64, 0.2, 0.005
		few, many                = 20, 320
		mostWhole                = 32_768 // nodes, past which a step of Cairn's takes a sample and is no epoch
		mostDense                = 5000
	)
	if t.features == "" {
		log.Print("attributed is left out, since the graph has no features")
		return nil
	}
	stored, _, err := t.load("--features", t.features)
	if err != nil {
		return err
	}
	if stored.Nodes > mostWhole {
		log.Printf("attributed is left out, since Cairn trains in batches past %d nodes", mostWhole)
		return nil
	}
	if err := cmp.Or(t.prepare("embed", "--property", "base", "--no-index"), t.prepare("export", "--property", "base", "--out", "base.npy")); err != nil {
		return err
	}
	train := func(property string, epochs int) (rig.Cost, error) {
		return t.cairn(nil, "embed", "--property", property, "--no-index", "--weight", "none", "--method", "attributed", "--form", "paper", "--base", "base",
			"--hidden", hidden, "--dim", dim, "--alpha", alpha, "--rate", rate, "--patience", 0, "--epochs", epochs)
	}
	short, err := train("short", few)
	cost, otherErr := train("embedding", many)
	if err := cmp.Or(err, otherErr); err != nil {
		return err
	}
	cost.Seconds = (cost.Seconds - short.Seconds) / (many - few)
	against := func(loss string) error {
		return t.againstTrainer("An epoch of `attributed`", cost, "attributed.py", t.edges, t.features, loss, hidden, dim, alpha, rate, few, many)
	}
	if err := against("linear"); err != nil || stored.Nodes > mostDense {
		return err
	}
	return against("dense")
}

// againstTrainer runs a script that writes peer.npy, and has one classifier judge those vectors and Cairn's.
func (t *track) againstTrainer(job string, cost rig.Cost, script string, args ...any) error {
	var peer side
	process, err := t.script(&peer, script, args...)
	if err != nil {
		return err
	}
	peer.PeakMiB = process.PeakMiB
	if err := t.prepare("import", "--vectors", "peer.npy", "--ids", "peer.ids.txt", "--property", "peer", "--no-index"); err != nil {
		return err
	}
	var rows []struct {
		Name     string
		Accuracy float64
		MicroF1  float64 `json:"micro_f1"` // in its place, if nodes have several classes
	}
	if _, err := t.cairn(&rows, "eval", "classify", "--property", "embedding", "--property", "peer"); err != nil {
		return err
	}
	scores := map[string]float64{}
	for _, row := range rows {
		scores[row.Name] = cmp.Or(row.Accuracy, row.MicroF1)
	}
	quality := func(property string) string {
		return fmt.Sprintf("%.1f%% (majority class %.1f%%)", scores[property], scores["majority class"])
	}
	peer.Quality = quality("peer")
	printRace(job, side{Cost: cost, Quality: quality("embedding")}, peer)
	return nil
}
