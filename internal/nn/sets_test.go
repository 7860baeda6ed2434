package nn

import (
	"math"
	"testing"

	"github.com/cairn/cairn/internal/random"
)

// agreeing returns sets of one to three rows, which are true if the two entries after the guess agree in sign in all.
func agreeing(count int, seed uint64) *Sets {
	sets, r := &Sets{Width: 3}, random.New(seed)
	for i := range count {
		var rows []float32
		truth := true
		for range 1 + i%3 {
			a, b := 2*r.Float32()-1, 2*r.Float32()-1
			rows, truth = append(rows, r.Float32()/10, a, b), truth && a*b > 0
		}
		sets.Add(rows, truth)
	}
	return sets
}

func TestASetNetworksGradientAndScore(t *testing.T) {
	sets, picked := agreeing(6, 1), []int{0, 1, 2, 3, 4, 5}
	n := NewSetNetwork(3, 5, 1)
	n.standardize(sets)
	n.direct.Dense, n.last.Dense = team.Random(4, 1, 1, 2), team.Random(5, 1, 1, 3)
	want := 0.0
	for i, truth := range sets.truth {
		chance := 1 / (1 + math.Exp(-float64(n.Score(sets.set(i)))))
		if !truth {
			chance = 1 - chance
		}
		want -= math.Log(chance) / float64(sets.Len())
	}
	checkGradient(t, &n.Parameters, func(tape *Tape) float64 { return n.loss(tape, sets, picked) })
	if got := n.loss(&Tape{Team: team}, sets, picked); math.Abs(got-want) > 1e-5 {
		t.Errorf("training sees a loss of %v, but the scores give %v", got, want)
	}
}

func TestASetNetworkLearnsWhatNoSumOfEntriesTells(t *testing.T) {
	trained, decoded := NewSetNetwork(3, 16, 1), NewSetNetwork(3, 16, 2)
	if got := trained.Score([]float32{1, 5, 5, 3, 7, 7}); got != 2 {
		t.Errorf("untrained, it scores %v, not the mean guess", got)
	}
	if err := trained.Fit(t.Context(), agreeing(4000, 1), new(random.New(1))); err != nil {
		t.Fatal(err)
	}
	if decoded.Decode(trained.Encode()[1:]) == nil || decoded.Decode(trained.Encode()) != nil {
		t.Fatal("only the whole of the weights should decode")
	}
	unseen, right := agreeing(300, 2), 0
	for i, truth := range unseen.truth {
		if decoded.Score(unseen.set(i)) > 0 == truth {
			right++
		}
	}
	if right < 270 {
		t.Errorf("it is right about %d of 300 sets", right)
	}
}

func TestASetNetworksGradientInItsRows(t *testing.T) {
	sets, picked := agreeing(6, 1), []int{0, 1, 2, 3, 4, 5}
	n := NewSetNetwork(3, 5, 1)
	n.direct.Dense, n.last.Dense = team.Random(4, 1, 1, 2), team.Random(5, 1, 1, 3)
	gradient := n.Descend(&Tape{Team: team}, sets, 0)
	for at, was := range sets.rows {
		const step = 1e-3
		sets.rows[at] = was + step
		above := n.loss(&Tape{Team: team}, sets, picked)
		sets.rows[at] = was - step
		want := (above - n.loss(&Tape{Team: team}, sets, picked)) / (2 * step)
		if sets.rows[at] = was; at%3 > 0 && math.Abs(want-float64(gradient.At(at / 3)[at%3])) > 1e-3 { // The guess is not learned.
			t.Errorf("entry %d has the gradient %v, not %v", at, gradient.At(at / 3)[at%3], want)
		}
	}
}
