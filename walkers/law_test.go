package walkers

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// A law is the plain statement of where a node2vec walk goes next.
type law struct {
	weights map[string]map[string]float64
	p, q    float64
}

func newLaw(edges []kv.Edge, direction kv.Direction, p, q float64) law {
	l := law{map[string]map[string]float64{}, p, q}
	add := func(from, to string, weight float64) {
		if l.weights[from] == nil {
			l.weights[from] = map[string]float64{}
		}
		l.weights[from][to] += weight
	}
	for _, edge := range edges {
		weight := 1.0
		if edge.Weight != nil {
			weight = *edge.Weight
		}
		if direction != kv.In {
			add(edge.From, edge.To, weight)
		}
		if direction == kv.In || direction == kv.Both && edge.From != edge.To {
			add(edge.To, edge.From, weight)
		}
	}
	return l
}

// odds gives the chance of each next node. back is empty on the first step.
func (l law) odds(back, here string) map[string]float64 {
	odds, total := map[string]float64{}, 0.0
	for next, weight := range l.weights[here] {
		if next == back {
			weight /= l.p
		} else if back != "" && l.weights[back][next] == 0 {
			weight /= l.q
		}
		odds[next], total = weight, total+weight
	}
	for next := range odds {
		odds[next] /= total
	}
	return odds
}

// fit returns the chance that walks which follow the law would stray this far from it, by a chi-squared test.
func (l law) fit(t *testing.T, walks [][]string) float64 {
	seen := map[[2]string]map[string]float64{}
	for _, walk := range walks {
		walk = append([]string{""}, walk...)
		for i := 2; i < len(walk); i++ {
			state := [2]string(walk[i-2:])
			if seen[state] == nil {
				seen[state] = map[string]float64{}
			}
			if seen[state][walk[i]]++; l.weights[walk[i-1]][walk[i]] == 0 {
				t.Fatalf("a walk went from %s to %s without an edge", walk[i-1], walk[i])
			}
		}
	}
	statistic, freedom := 0.0, 0.0
	for state, counts := range seen {
		visits := 0.0
		for _, count := range counts {
			visits += count
		}
		// The test is unsound for rare outcomes, so those are pooled, with room for chance.
		cells, rareExpected, rareSeen := 0.0, 0.0, 0.0
		for next, chance := range l.odds(state[0], state[1]) {
			if expected := chance * visits; expected >= 5 {
				statistic += (counts[next] - expected) * (counts[next] - expected) / expected
				cells++
			} else {
				rareExpected, rareSeen = rareExpected+expected, rareSeen+counts[next]
			}
		}
		if freedom += max(0, cells-1); rareSeen > 3*rareExpected+6 {
			t.Errorf("after %v, %v rare steps were taken where %.2f were due", state, rareSeen, rareExpected)
		}
	}
	return distuv.ChiSquared{K: freedom}.Survival(statistic)
}

func TestStepsFollowTheFormula(t *testing.T) {
	leaves := testgraph.Edges("0>leaf 1>twig twig>bud")
	for name, edges := range map[string][]kv.Edge{
		"simple":   append(simple(randomEdges(12, 40, false)), leaves...),
		"parallel": append(randomEdges(12, 50, false), leaves...),
		"weighted": append(randomEdges(12, 60, true), leaves...),
	} {
		db := testgraph.Open(t, nil, edges)
		for _, direction := range []kv.Direction{kv.Both, kv.Out, kv.In} {
			for _, rule := range []Node2Vec{{1, 1}, {0.25, 4}, {4, 0.25}, {0.1, 0.7}, {3, 1}, {1e6, 1e6}, {1e6, 1e-6}} {
				t.Run(fmt.Sprint(name, direction, rule), func(t *testing.T) {
					walks := collect(t, db, Selection{Direction: direction}, Resources{Threads: 2}, Plan{Rule: rule, Walks: 300, Length: 20})
					if chance := newLaw(edges, direction, rule.P, rule.Q).fit(t, walks); !(chance > 1e-4) {
						t.Errorf("the chance of these steps is %g", chance)
					}
					if rule == (Node2Vec{0.25, 4}) && newLaw(edges, direction, rule.P, 2).fit(t, walks) > 1e-4 {
						t.Error("the steps fit another q as well")
					}
				})
			}
		}
	}
}
