package main

import (
	"cmp"
	"log"
	"slices"

	"github.com/cairn/cairn/bench/internal/rig"
)

// The model that both sides train, and the epochs that are left out of the time and that are run.
const (
	hiddenUnits, outputDim, alpha, rate = 256, 64, 0.2, 0.005
	untimedEpochs, allEpochs            = 20, 320
)

func raceAttributed(t *track) error {
	const (
		mostWhole = 32_768 // nodes, past which a step of Cairn's takes a sample and is no epoch
		mostDense = 5000
		turns     = 7 // A training is short enough for other work on the machine to halve its speed.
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
	if stored.Nodes > mostDense {
		return t.raceEpochs("linear", 3)
	}
	if err := t.raceEpochs("linear", turns); err != nil {
		return err
	}
	return t.raceEpochs("dense", 1)
}

// raceEpochs has the two sides take turns, and prints the median of each.
func (t *track) raceEpochs(loss string, turns int) error {
	costs, peers := make([]rig.Cost, turns), make([]side, turns)
	for i := range turns {
		var err error
		if costs[i], err = t.epoch(); err != nil {
			return err
		}
		peers[i], err = t.trainPeer("attributed.py", t.edges, t.features, loss, hiddenUnits, outputDim, alpha, rate, untimedEpochs, allEpochs)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(costs, func(a, b rig.Cost) int { return cmp.Compare(a.Seconds, b.Seconds) })
	slices.SortFunc(peers, func(a, b side) int { return cmp.Compare(a.Seconds, b.Seconds) })
	scores, err := t.classify()
	if err == nil {
		scores.print("An epoch of `attributed`", costs[turns/2], peers[turns/2])
	}
	return err
}

// epoch times one as the difference between a long training and a short one, which leaves out the rest of the process.
func (t *track) epoch() (rig.Cost, error) {
	train := func(property string, epochs int) (rig.Cost, error) {
		return t.cairn(nil, "embed", "--property", property, "--replace", "--no-index", "--weight", "none",
			"--method", "attributed", "--form", "paper", "--base", "base", "--hidden", hiddenUnits, "--dim", outputDim,
			"--alpha", alpha, "--rate", rate, "--patience", 0, "--epochs", epochs)
	}
	short, err := train("short", untimedEpochs)
	cost, otherErr := train(ours, allEpochs)
	cost.Seconds = (cost.Seconds - short.Seconds) / (allEpochs - untimedEpochs)
	return cost, cmp.Or(err, otherErr)
}
