package embedder

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const clubs, townsfolk = 4, 160

// town has two unrelated ways to fall into clubs. Node i is in club i%clubs by the edges of type WORK, and in club
// i/clubs%clubs by those of type PLAY. All edges have times, and nodes the label A or B.
func town(tb testing.TB, more ...kv.Edge) *kv.DB {
	tb.Helper()
	nodes, r := []kv.Node{{ID: "alone", Labels: []string{"A"}}}, rand.New(rand.NewPCG(1, 2))
	for i := range townsfolk {
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(i), Labels: []string{"AB"[2*i/townsfolk:][:1]}})
		for typ := range slices.Values(slices.Repeat([]string{"WORK", "PLAY"}, 6)) {
			other := r.IntN(townsfolk)
			for clubOf(typ)(other) != clubOf(typ)(i) {
				other = r.IntN(townsfolk)
			}
			more = append(more, kv.Edge{From: strconv.Itoa(i), To: strconv.Itoa(other), Type: typ, Time: time.Unix(r.Int64N(1000), 0)})
		}
	}
	return testgraph.Open(tb, nodes, more)
}

func clubOf(typ string) func(node int) int {
	if typ == "WORK" {
		return func(node int) int { return node % clubs }
	}
	return func(node int) int { return node / clubs % clubs }
}

// clubPurity is the share of the townsfolk whose nearest vector is in their club of a type.
func clubPurity(vectors map[string][]float32, typ string) (share float64) {
	for node := range townsfolk {
		if id := strconv.Itoa(node); vectors[id] != nil && clubOf(typ)(number(nearest(vectors, id))) == clubOf(typ)(node) {
			share += 1.0 / townsfolk
		}
	}
	return share
}

func storedAs(tb testing.TB, db *kv.DB, name string) map[string][]float32 {
	tb.Helper()
	vectors := map[string][]float32{}
	testgraph.Must(tb, db.View(func(s *kv.Snapshot) error {
		return s.ScanVectors(name, s.VectorSet(name), func(node uint32, vector []float32) error {
			id, err := s.ID(node)
			vectors[id] = slices.Clone(vector)
			return err
		})
	}))
	return vectors
}

func TestMetapathsAndTimesRepeatAndCanBeCancelled(t *testing.T) {
	db := town(t)
	for _, method := range []Method{Metapath2Vec{Dim: 8, Walks: 2, Length: 10}, Temporal{Dim: 8, Walks: 2, Next: NearNext}} {
		run := func(ctx context.Context, threads int, options ...Option) (Report, error) {
			return Embed(ctx, db, walkers.Resources{Threads: threads}, property, method, append(options, Replace(), NoIndex())...)
		}
		report, err := run(t.Context(), 5)
		testgraph.Must(t, err)
		testgraph.Equal(t, "skipped", report.Skipped, []string{"alone"})
		want := stored(t, db)
		testgraph.Equal(t, "vectors on other threads", embed(t, db, method, Replace()), want)

		ctx, cancel := context.WithCancel(t.Context())
		_, err = run(ctx, 1, Seed(2), Progress(func(stage string, _, _ int64) {
			if stage == "training" {
				cancel()
			}
		}))
		cancel()
		testgraph.Fails(t, err, context.Canceled)
		testgraph.Equal(t, "vectors after cancelling", stored(t, db), want)
		if reflect.DeepEqual(embed(t, db, method, Replace(), Seed(1)), want) {
			t.Errorf("%s: another seed gave the same vectors", method.Name())
		}
	}
}

func TestMetapathsChooseWhatIsLearned(t *testing.T) {
	db := town(t, kv.Edge{From: "0", To: "unlabelled", Type: "WORK"})
	for typ, partitions := range map[string]int{"WORK": 0, "PLAY": 2} {
		vectors := embed(t, db, Metapath2Vec{Metapaths: []string{"A-[" + typ + "]-B"}, Dim: 16, Length: 20}, Replace(), inPartitions(partitions))
		if got := clubPurity(vectors, typ); got < 0.95 || vectors["unlabelled"] != nil {
			t.Errorf("along %s, purity is %.2f, and a node off the pattern has %v", typ, got, vectors["unlabelled"])
		}
	}
	_, err := tryEmbed(t, db, Metapath2Vec{Metapaths: []string{"A-C-A"}}, Replace())
	testgraph.Fails(t, err, kv.ErrInvalid, "step A-C", "A-[PLAY]-B")
	_, err = tryEmbed(t, testgraph.Open(t, nil, testgraph.Edges("a>b")), Metapath2Vec{})
	testgraph.Fails(t, err, kv.ErrInvalid, "needs labelled nodes")
}

func TestTemporalFindsClubsInMemoryAndFromDisk(t *testing.T) {
	db := town(t)
	for _, noise := range []Noise{EvenNoise, FrequentNoise} {
		for _, partitions := range []int{0, 2} {
			vectors := embed(t, db, Temporal{Dim: 16, Walks: 5, Noise: noise}, Replace(), Types("PLAY"), inPartitions(partitions))
			if got := clubPurity(vectors, "PLAY"); got < 0.95 {
				t.Errorf("with %s noise in %d partitions, purity is %.2f", noise, partitions, got)
			}
		}
	}
}

func TestMultiplexLearnsEachTypeAndScoresByIt(t *testing.T) {
	// Five more layers are nearly empty.
	var rare []kv.Edge
	for i := range 5 {
		rare = append(rare, kv.Edge{From: strconv.Itoa(i), To: strconv.Itoa(i + 7), Type: fmt.Sprint("RARE", i)})
	}
	db := town(t, rare...)
	shared := embed(t, db, Multiplex{Dim: 16})
	for _, typ := range []string{"WORK", "PLAY"} {
		if got := clubPurity(storedAs(t, db, property+"_"+typ), typ); got < 0.95 {
			t.Errorf("in %s, purity is %.2f", typ, got)
		}
	}
	work, play := storedAs(t, db, property+"_WORK"), storedAs(t, db, property+"_PLAY")
	if got := min(clubPurity(shared, "WORK"), clubPurity(shared, "PLAY")); got < 0.6 {
		t.Errorf("the shared parts have a purity of %.2f in one of the types, where chance gives 0.25", got)
	}
	few := storedAs(t, db, property+"_RARE0")
	if len(few) != 2 || slices.Equal(few["0"], few["7"]) {
		t.Errorf("a layer of one edge has the vectors %v", few)
	}
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		scorer, err := OpenScorer(s, index.NewCache(1<<20), property)
		testgraph.Must(t, err)
		pair := []string{"0", "4"}
		scores, err := scorer.Score(t.Context(), 1, []Link{{pair, "WORK"}, {pair, "PLAY"}, {pair, ""}, {pair, "RARE0"}, {pair, "OTHER"}})
		testgraph.Must(t, err)
		for i, want := range []float64{cosine(work["0"], work["4"]), cosine(play["0"], play["4"]), cosine(shared["0"], shared["4"]), cosine(few["0"], shared["4"])} {
			if math.Abs(float64(scores[i].Value)-want) > 1e-4 {
				t.Errorf("score %d is %+v, not %v", i, scores[i], want)
			}
		}
		testgraph.Fails(t, scores[4].Missing, kv.ErrNoVector, "OTHER")
		_, err = scorer.Aim(Question{Type: "OTHER"})
		testgraph.Fails(t, err, kv.ErrInvalid, "PLAY, RARE0")
		return nil
	}))
	embed(t, db, nil, Seed(1))
	if like := meanCosine(work, storedAs(t, db, property+"_WORK")); like < 0.8 {
		t.Errorf("after a retraining, a type's vectors have a mean cosine of %.2f with the old", like)
	}
}

func TestNewcomersArePlacedByTheEdgesThatCount(t *testing.T) {
	arrive := func(method Method) *kv.DB {
		db := town(t)
		embed(t, db, method)
		nodes := []kv.Node{{ID: "new", Labels: []string{"A"}}, {ID: "player", Labels: []string{"A"}}}
		edges := []kv.Edge{{From: "new", To: "100", Type: "WORK"}, {From: "new", To: "111", Type: "PLAY"}, {From: "player", To: "111", Type: "PLAY"}}
		_, err := db.Load(t.Context(), kv.LoadOptions{}, testgraph.Fill(nodes, edges))
		testgraph.Must(t, err)
		embed(t, db, nil, Update())
		return db
	}
	wantAt := func(vectors map[string][]float32, neighbor string, playerHasOne bool) {
		t.Helper()
		if like := cosine(vectors["new"], vectors[neighbor]); !(like > 0.999) || (vectors["player"] != nil) != playerHasOne {
			t.Errorf("the cosine with %s is %v, and the player has %v", neighbor, like, vectors["player"])
		}
	}
	wantAt(stored(t, arrive(Metapath2Vec{Metapaths: []string{"B-[WORK]-A"}, Dim: 8, Length: 10})), "100", false)
	db := arrive(Multiplex{Dim: 8, Walks: 2})
	wantAt(storedAs(t, db, property+"_WORK"), "100", false)
	wantAt(storedAs(t, db, property+"_PLAY"), "111", true)
}

// groupedObjective is that of skip-gram over one walk, with each negative drawn evenly from its context's group.
func groupedObjective(walk []uint32, groups [][]uint32, window, negatives int, dot func(center, context uint32) float64) (sum float64) {
	score := func(center, context uint32) float64 { return dot(center, context) - math.Log(float64(negatives)) }
	for i, center := range walk {
		for j, context := range walk {
			if gap := max(i-j, j-i); gap > 0 && gap <= window {
				chance := float64(window-gap+1) / float64(window)
				sum += chance * logSigmoid(score(center, context))
				group := groups[slices.IndexFunc(groups, func(group []uint32) bool { return slices.Contains(group, context) })]
				for _, negative := range group {
					sum += chance * float64(negatives) / float64(len(group)) * logSigmoid(-score(center, negative))
				}
			}
		}
	}
	return sum
}

func stepOn(goal walkGoal, walk []uint32) func(int, vec.Table) {
	return func(try int, table vec.Table) {
		one := task{random: random.New(uint64(try)), rate: testRate}
		goal.list(walk, &one)
		goal.train(&one, table)
	}
}

func TestMetapath2VecStepsAlongItsGradient(t *testing.T) {
	walk := []uint32{0, 3, 1, 4, 0, 5}
	goal := newGroupedSkipGram(slices.Repeat([]float64{1}, 6), []uint16{0, 0, 0, 1, 1, 2}, 3, 3, 4)
	got, want := slopes(12, 10_000, stepOn(goal, walk), func(x []float64) float64 {
		return groupedObjective(walk, [][]uint32{{0, 1, 2}, {3, 4}, {5}}, 3, 4, func(center, context uint32) float64 {
			return rowDot(x, centerRow(center), contextRow(context))
		})
	})
	wantSameSlopes(t, got, want)
}

func TestMultiplexStepsAlongItsGradient(t *testing.T) {
	// Three nodes each have a vertex as a whole, and one in each of two layers.
	walk, whole := []uint32{1, 4, 1, 7, 4}, func(vertex uint32) uint32 { return vertex / 3 * 3 }
	layers := newGroupedSkipGram(slices.Repeat([]float64{0, 1, 1}, 3), slices.Repeat([]uint16{0, 0, 1}, 3), 1, 2, 4)
	got, want := slopes(18, 10_000, stepOn(&offsets{walkGoal: layers, whole: whole}, walk), func(x []float64) float64 {
		return groupedObjective(walk, [][]uint32{{1, 4, 7}}, 2, 4, func(center, context uint32) (sum float64) {
			for _, u := range []uint32{center, whole(center)} {
				sum += rowDot(x, centerRow(u), contextRow(context)) + rowDot(x, centerRow(u), contextRow(whole(context)))
			}
			return sum
		})
	})
	wantSameSlopes(t, got, want)
}

// The time of each method grows with the nodes, so the smaller graph foretells the larger.
func BenchmarkWalkKinds(b *testing.B) {
	for _, edges := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprintf("%dM edges", edges/1e6), func(b *testing.B) {
			db := testgraph.Skewed(b, edges/10, edges)
			for _, method := range []Method{Metapath2Vec{Metapaths: []string{"A-B-A", "A-C-A"}}, Multiplex{}, Temporal{}} {
				b.Run(method.Name(), func(b *testing.B) {
					for b.Loop() {
						_, err := Embed(b.Context(), db, walkers.Resources{Threads: 2, MemoryBytes: 8 << 30}, property, method, Replace(), NoIndex())
						testgraph.Must(b, err)
					}
				})
			}
		})
	}
}

func TestAMethodMayBeNilOrAPointer(t *testing.T) {
	testgraph.Equal(t, "settings", SettingNames(&LINE{}), SettingNames(LINE{}))
	testgraph.Must(t, testgraph.Open(t, nil, testgraph.Edges("a>b")).View(func(s *kv.Snapshot) error {
		corpus, err := Walks(t.Context(), s, walkers.Resources{}, nil, walkers.Selection{}, 0)
		testgraph.Must(t, err)
		testgraph.Equal(t, "walks", corpus.Len(), 2*walkers.DefaultWalks)
		return corpus.Close()
	}))
}
