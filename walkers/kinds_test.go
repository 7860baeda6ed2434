package walkers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// chances gives the chance of each whole walk, spelled as its ids and spaces.
type chances map[string]float64

// unfold adds the walks that continue a path, given the odds of the choices in each state.
func unfold[S any](all chances, path []string, state S, chance float64, length int, choices func(here string, state S, offer func(next string, then S, odds float64))) {
	total := 0.0
	if len(path) < length {
		choices(path[len(path)-1], state, func(_ string, _ S, odds float64) { total += odds })
	}
	if total == 0 {
		all[strings.Join(path, " ")] += chance
		return
	}
	choices(path[len(path)-1], state, func(next string, then S, odds float64) {
		if odds > 0 {
			unfold(all, append(slices.Clip(path), next), then, chance*odds/total, length, choices)
		}
	})
}

// fit returns the chance that walks which follow c, once it is scaled to their number, would stray this far from it.
func (c chances) fit(t *testing.T, walks [][]string) float64 {
	t.Helper()
	seen, total := map[string]float64{}, 0.0
	for _, walk := range walks {
		text := strings.Join(walk, " ")
		if seen[text]++; c[text] == 0 {
			t.Fatalf("the walk %q breaks the rule", text)
		}
	}
	for _, chance := range c {
		total += chance
	}
	statistic, freedom := 0.0, 0.0
	for text, chance := range c {
		if expected := chance / total * float64(len(walks)); expected >= 5 {
			statistic, freedom = statistic+(seen[text]-expected)*(seen[text]-expected)/expected, freedom+1
		}
	}
	return distuv.ChiSquared{K: freedom}.Survival(statistic)
}

// A way is an edge as a walk can take it.
type way struct {
	to, typ      string
	weight, time float64
}

func waysOf(edges []kv.Edge, direction kv.Direction) map[string][]way {
	ways := map[string][]way{}
	for _, e := range edges {
		w := way{e.To, e.Type, 1, float64(e.Time.Unix())}
		if e.Weight != nil {
			w.weight = *e.Weight
		}
		if w.weight == 0 {
			continue
		}
		if ways[e.From] = append(ways[e.From], w); direction == kv.Both && e.From != e.To {
			w.to = e.From
			ways[e.To] = append(ways[e.To], w)
		}
	}
	return ways
}

// eachGraph runs a test on small labelled, typed and timed graphs with parallel edges and self-loops.
func eachGraph(t *testing.T, test func(t *testing.T, ways map[string][]way, walks func(Rule) [][]string)) {
	for _, weighted := range []bool{false, true} {
		edges := timed(randomEdges(9, 50, weighted), 8)
		db := testgraph.Open(t, labelled(9), edges)
		for _, direction := range []kv.Direction{kv.Both, kv.Out} {
			t.Run(fmt.Sprint("weighted=", weighted, ",", direction), func(t *testing.T) {
				test(t, waysOf(edges, direction), func(rule Rule) [][]string {
					return collect(t, db, Selection{Direction: direction}, Resources{Threads: 2}, Plan{Rule: rule, Walks: 2000, Length: 4})
				})
			})
		}
	}
}

func wantFit(t *testing.T, want chances, walks [][]string) {
	t.Helper()
	if chance := want.fit(t, walks); !(chance > 1e-4) {
		t.Errorf("the chance of these walks is %g", chance)
	}
}

// addPattern adds the walks that follow a cycle of hops, from each node that can take the first.
func (c chances) addPattern(ways map[string][]way, hops ...hop) {
	nodes := labelled(9)
	has := func(id, label string) bool {
		number, _ := strconv.Atoi(id)
		return label == "" || slices.Contains(nodes[number].Labels, label)
	}
	for start := range ways {
		unfold(c, []string{start}, 0, 1, 4, func(here string, at int, offer func(string, int, float64)) {
			for _, w := range ways[here] {
				if h := hops[at]; has(here, h.from) && has(w.to, h.to) && (h.typ == "" || h.typ == w.typ) {
					offer(w.to, (at+1)%len(hops), w.weight)
				}
			}
		})
		delete(c, start)
	}
}

func TestMetapathWalksFollowTheirPatterns(t *testing.T) {
	eachGraph(t, func(t *testing.T, ways map[string][]way, walks func(Rule) [][]string) {
		want := chances{}
		want.addPattern(ways, hop{"A", "T0", "B"}, hop{"B", "", "A"})
		want.addPattern(ways, hop{"B", "", "A"}, hop{"A", "T1", "C"}, hop{"C", "T1", "A"}, hop{"A", "", "B"})
		wantFit(t, want, walks(Metapaths{"A-[T0]-B-A", "B-A-[T1]-C"}))
	})
}

func TestPerTypeWalksKeepToOneType(t *testing.T) {
	eachGraph(t, func(t *testing.T, ways map[string][]way, walks func(Rule) [][]string) {
		want := chances{}
		want.addPattern(ways, hop{typ: "T0"})
		want.addPattern(ways, hop{typ: "T1"})
		wantFit(t, want, walks(PerType{}))
	})
}

// temporalChances starts on an edge by weight. With near, a choice is the earlier of two draws.
func temporalChances(ways map[string][]way, near bool) chances {
	all := chances{}
	choices := func(here string, now float64, offer func(string, float64, float64)) {
		for _, w := range ways[here] {
			odds := 0.0
			for _, rival := range ways[here] {
				if rival.time > w.time {
					odds += 2 * rival.weight
				} else if rival.time == w.time {
					odds += rival.weight
				}
			}
			if !near {
				odds = 1
			}
			if w.time > now {
				offer(w.to, w.time, w.weight*odds)
			}
		}
	}
	for start, firsts := range ways {
		for _, first := range firsts {
			unfold(all, []string{start, first.to}, first.time, first.weight, 4, choices)
		}
	}
	return all
}

func TestTemporalWalksFollowTheirLaw(t *testing.T) {
	eachGraph(t, func(t *testing.T, ways map[string][]way, walks func(Rule) [][]string) {
		for _, near := range []bool{false, true} {
			made := walks(Temporal{Near: near})
			var starts []string
			for _, walk := range made[:len(ways)] {
				starts = append(starts, walk[0])
			}
			testgraph.Equal(t, "starts of the first round", len(slices.Compact(slices.Sorted(slices.Values(starts)))), len(ways))
			wantFit(t, temporalChances(ways, near), made[len(ways):])
			if temporalChances(ways, !near).fit(t, made) > 1e-4 {
				t.Error("the walks fit the other bias as well")
			}
		}
	})
}

func TestTemporalWalksNeverGoBackAndTheirAttemptsAreCapped(t *testing.T) {
	db := testgraph.Open(t, nil, []kv.Edge{
		{From: "a", To: "b", Time: time.Unix(5, 0), Props: kv.Props{"round": 1, "on": time.Unix(1, 0)}},
		{From: "b", To: "c", Time: time.Unix(3, 0), Props: kv.Props{"round": 1.5, "on": time.Unix(1, 0)}},
		{From: "c", To: "untimed"},
	})
	for property, want := range map[string]string{"": "ab ba bc cba", "round": "abc ba bc cb", "on": "ab ba bc cb"} {
		walks := collect(t, db, Selection{}, Resources{}, Plan{Rule: Temporal{Time: property}, Walks: 10})
		testgraph.Equal(t, "walks by "+property, distinct(walks), want)
		testgraph.Equal(t, "attempts", len(walks), 3*10*MaxAttempts)
	}
}

func TestRulesThatTheGraphCannotFollowAreRefused(t *testing.T) {
	nodes := []kv.Node{{ID: "p", Labels: []string{"Paper"}}, {ID: "a", Labels: []string{"Co-author"}}, {ID: "v", Labels: []string{"Venue"}}}
	db := testgraph.Open(t, nodes, []kv.Edge{{From: "a", To: "p", Type: "WROTE"}, {From: "p", To: "v", Type: "IN", Props: kv.Props{"note": "x"}}})
	const pairs = "exist are: Paper-[IN]-Venue, `Co-author`-[WROTE]-Paper"
	withGraph(t, db, Selection{}, Resources{}, func(g *Graph) {
		for _, test := range []struct {
			rule  Rule
			words []string
		}{
			{Metapaths{"Venue-`Co-author`-Venue"}, []string{"step Venue-`Co-author`", pairs}},
			{Metapaths{"Paper-Venue", "Paper-[WROTE]-Venue"}, []string{"step Paper-[WROTE]-Venue", pairs}},
			{Metapaths{"Paper-Writer"}, []string{"step Paper-Writer", pairs}},
			{Metapaths{"Paper"}, []string{"not a metapath"}},
			{Metapaths{"Paper--Venue"}, []string{"not a metapath"}},
			{Metapaths{"Paper- -Venue"}, []string{"not a metapath"}},
			{Metapaths{"Paper-[IN]"}, []string{"not a metapath"}},
			{Metapaths{}, []string{"from 1 to"}},
			{Temporal{}, []string{"no selected edge has a time"}},
			{Temporal{Time: "day"}, []string{`no selected edge has the property "day"`}},
			{Temporal{Time: "note"}, []string{`"p" → "v"`, "neither a time nor a number"}},
		} {
			_, err := g.Walks(t.Context(), Plan{Rule: test.rule})
			testgraph.Fails(t, err, kv.ErrInvalid, test.words...)
		}
		short, err := g.ShortMetapaths(t.Context())
		testgraph.Must(t, err)
		testgraph.Equal(t, "short metapaths", short, Metapaths{"Paper-Venue", "`Co-author`-Paper"})

		along, err := g.Along(t.Context(), Metapaths{" Venue - [:IN] - Paper "})
		testgraph.Must(t, err)
		a, err := along.Matrix(t.Context())
		testgraph.Must(t, err)
		testgraph.Equal(t, "edges along a pattern", []any{a.Starts, a.Columns}, []any{[]int{0, 1, 1, 2}, []uint32{2, 0}})
	})
}
