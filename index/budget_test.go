package index

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func inMemory(vectors [][]float32) kv.Vectors {
	return kv.Vectors{Nodes: appendRange(nil, 0, uint32(len(vectors))), Dim: len(vectors[0]), Data: slices.Concat(vectors...)}
}

// buildRecords passes to use all that a build writes, and last its header.
func buildRecords(tb testing.TB, work Work, vectors kv.Vectors, use func([]byte)) {
	testgraph.Must(tb, testgraph.Open(tb, nil, nil).View(func(s *kv.Snapshot) error {
		work.Scratch = s.Scratch
		header, err := VectorBuilder(tb.Context(), work, kv.Cosine, vectors)(func(key, value []byte) error {
			use(key)
			use(value)
			return nil
		})
		use(header)
		return err
	}))
}

func TestThreadsDoNotChangeTheIndex(t *testing.T) {
	vectors := inMemory(clustered(1, 6000, 8, 20, 0.5))
	for _, budget := range []int64{0, VectorNeeds(6000, 8).Least} {
		records := func(threads int) (all []byte) {
			buildRecords(t, Work{Threads: threads, MemoryBytes: budget}, vectors, func(part []byte) { all = append(all, part...) })
			return all
		}
		testgraph.Equal(t, "the records are the same", slices.Equal(records(1), records(5)), true)
	}
}

func TestLeastMemoryKeepsRecall(t *testing.T) {
	const count, queries, dim = 9000, 300, 8
	copies := slices.Repeat(clustered(9, 1, dim, 1, 1), count/2)
	for metric, vectors := range map[kv.Metric][][]float32{
		kv.Cosine:    clustered(1, count+queries, dim, 1, 9), // Every cut goes through neighbours.
		kv.Dot:       clustered(1, count+queries, dim, 200, 0.5),
		kv.Euclidean: append(copies, clustered(1, count/2+queries, dim, 50, 0.5)...),
	} {
		t.Run(string(metric), func(t *testing.T) {
			f := loadFixture(t, metric, vectors[:count])
			testgraph.Must(t, Build(t.Context(), f.db, Work{Threads: 2, MemoryBytes: VectorNeeds(count, dim).Least}, property))
			f.cache = NewCache(0)
			f.view(func(v *Vectors) {
				testgraph.Must(t, Check(t.Context(), v.snapshot))
				testgraph.Equal(t, "it has a graph, and codes take turns", v.base.Effort > 0 && !v.base.codePages.inPlace(), true)
			})
			if recall := f.recall(topTen(vectors[count:])); recall < 0.99 {
				t.Errorf("recall is %.3f", recall)
			}
		})
	}
}

func TestBudgetDoesNotChangeAnswers(t *testing.T) {
	const count = 10_000
	thirds, most := roaring.New(), roaring.Flip(roaring.BitmapOf(1, 2, 3), 0, count)
	for node := 0; node < count; node += 3 {
		thirds.AddInt(node)
	}
	for _, vectors := range [][][]float32{clustered(1, count, 16, 40, 0.5), clustered(1, count, 64, 1, 9)} {
		f, queries := newFixture(t, kv.Cosine, vectors), topTen(vectors[:24])
		var want [][]Match
		for i := range queries {
			queries[i].Among, queries[i].Foreign = []*roaring.Bitmap{nil, thirds, most}[i%3], i%2 == 0
			want = append(want, f.search(queries[i]))
		}
		for _, slotBytes := range []int64{0, 150} {
			f.cache = NewCache(count * slotBytes)
			var group sync.WaitGroup
			for i, q := range queries {
				group.Go(func() {
					if got := f.search(q); !slices.Equal(got, want[i]) {
						t.Errorf("query %d with %d bytes a slot:\n got %v\nwant %v", i, slotBytes, got, want[i])
					}
				})
			}
			group.Wait()
		}
	}
}

func TestTooLittleMemoryIsRefused(t *testing.T) {
	f := loadFixture(t, kv.Cosine, clustered(1, 5000, 2, 5, 0.5))
	err := Build(t.Context(), f.db, Work{MemoryBytes: VectorNeeds(5000, 2).Least - 1}, property)
	testgraph.Fails(t, err, kv.ErrInvalid, "needs 1.")
}

func TestIndexesShareTheBudget(t *testing.T) {
	vectors := clustered(1, 1500, 64, 5, 0.5)
	f := newFixture(t, kv.Cosine, vectors)
	f.update(func(tx *kv.Tx) {
		for i, vector := range vectors {
			testgraph.Must(t, tx.SetProps(strconv.Itoa(i), kv.Props{"other": vector}))
		}
	})
	testgraph.Must(t, Build(t.Context(), f.db, Work{}, "other"))
	liked := (&baseHeader{Count: len(vectors), Dim: 64}).likedBytes()
	f.cache = NewCache(liked)
	expectWhole := func(when string, want bool) {
		t.Helper()
		f.view(func(v *Vectors) { testgraph.Equal(t, "it holds its vectors "+when, v.base.vectors.data != nil, want) })
	}
	expectWhole("alone", true)
	giveBack := f.cache.Lend(liked / 2)
	expectWhole("during a job", false)
	giveBack()
	expectWhole("after the job", true)
	f.view(func(v *Vectors) {
		_, err := f.cache.Vectors(v.snapshot, "other")
		testgraph.Must(t, err)
	})
	expectWhole("beside another", false)
	f.update(func(tx *kv.Tx) { testgraph.Must(t, tx.DropIndex("other")) })
	f.view(func(v *Vectors) { f.cache.Forget(v.snapshot) })
	expectWhole("alone again", true)
}

func TestLargeDeltaIsReadFromDisk(t *testing.T) {
	vectors := clustered(1, 2*leastChanges, 4, 5, 0.5)
	f := loadFixture(t, kv.Euclidean, vectors)
	f.cache = NewCache(0)
	f.view(func(v *Vectors) {
		testgraph.Equal(t, "changes, and those held", []int{len(v.stored.Journal), len(v.delta.nodes)}, []int{len(vectors), 0})
	})
	testgraph.Equal(t, "recall", f.recall(topTen(vectors[:5])), 1.0)
}

func TestWarmReadsAllThatFits(t *testing.T) {
	f, woken := newFixture(t, kv.Cosine, clustered(1, 3000, 4, 5, 0.5)), 0
	f.cache.DelegateWarming(func() { woken++ })
	f.view(func(v *Vectors) {
		whole := func() []bool {
			return []bool{v.base.codePages.complete(), v.base.linkPages.complete(), v.base.vectors.filled.complete()}
		}
		testgraph.Equal(t, "whole before", whole(), []bool{false, false, false})
		testgraph.Must(t, f.cache.Warm(t.Context(), v.snapshot))
		testgraph.Equal(t, "whole after", whole(), []bool{true, true, true})
		testgraph.Must(t, NewCache(0).Warm(t.Context(), v.snapshot))
	})
	testgraph.Equal(t, "wakes", woken, 1)
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// BenchmarkBuild reports the most memory that was live at any report of progress, as a share of what it would like.
func BenchmarkBuild(b *testing.B) {
	const count, dim = 200_000, 128
	for _, data := range []struct {
		name    string
		centers int
	}{{"clusters", 1000}, {"noise", 1}} {
		vectors, liked := inMemory(clustered(1, count, dim, data.centers, 0.5)), VectorNeeds(count, dim).Wanted
		for _, percent := range []int64{100, 45} {
			b.Run(fmt.Sprintf("%s/%d%%", data.name, percent), func(b *testing.B) {
				before, most := liveBytes(), int64(0)
				work := Work{Threads: runtime.NumCPU(), MemoryBytes: liked * percent / 100, Progress: func(string, int64, int64) {
					most = max(most, liveBytes()-before)
				}}
				for b.Loop() {
					buildRecords(b, work, vectors, func([]byte) {})
				}
				b.ReportMetric(100*float64(most)/float64(liked), "%memory")
			})
		}
	}
}

func BenchmarkSearchWithinBudget(b *testing.B) {
	const count, dim = 200_000, 128
	vectors := clustered(1, count+1000, dim, 1000, 0.5)
	f, queries := newFixture(b, kv.Cosine, vectors[:count]), topTen(vectors[count:])
	var liked int64
	f.view(func(v *Vectors) { liked = v.base.likedBytes() })
	for _, percent := range []int64{100, 25, 10} {
		b.Run(fmt.Sprintf("%d%%", percent), func(b *testing.B) {
			f.cache = NewCache(liked * percent / 100)
			recall := f.recall(queries)
			for i := 0; b.Loop(); i++ {
				f.search(queries[i%len(queries)])
			}
			b.ReportMetric(recall, "recall")
		})
	}
}
