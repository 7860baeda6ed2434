package cairn_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
)

// A history is what all goroutines have been told.
type history struct {
	mu      sync.Mutex
	known   tally   // the furthest that a finished write or read has shown
	commits []int64 // the count of items after each commit
}

func (h *history) latest() tally {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.known
}

func (h *history) learn(seen tally, committed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known = (tally{max(h.known.items, seen.items), max(h.known.stock, seen.stock)}); committed {
		h.commits = append(h.commits, seen.items)
	}
}

// jobs are all kinds of use. Each must see at least what any had seen before it began.
func (h *history) jobs(t *testing.T, c churn) []func() error {
	commit := func() error {
		before := h.latest()
		items, err := c.commit()
		if err != nil {
			return err
		}
		if h.learn(tally{items: items}, true); items <= before.items {
			return fmt.Errorf("a commit that began after %d made it %d", before.items, items)
		}
		return nil
	}
	errAbort := errors.New("abort")
	abort := func() error {
		err := c.db.Update(func(tx *cairn.Tx) error {
			_, err := c.advance(tx)
			return cmp.Or(err, tx.PutNode(cairn.Node{ID: "uncommitted", Labels: []string{"Item"}}), errAbort)
		})
		if errors.Is(err, errAbort) {
			return nil
		}
		return err
	}
	load := func() error {
		stock, err := c.load(t.Context())
		if err == nil {
			h.learn(tally{stock: stock}, false)
		}
		return err
	}
	read := func() error {
		before := h.latest()
		return c.db.View(func(s *cairn.Snapshot) error {
			seen, err := c.verify(s, before, 3)
			if err != nil {
				return err
			}
			h.learn(seen, false)
			time.Sleep(time.Millisecond)
			again, err := c.verify(s, seen, 3)
			if err == nil && again != seen {
				err = fmt.Errorf("one snapshot showed %+v and then %+v", seen, again)
			}
			return err
		})
	}
	return append(c.chores(t.Context()), commit, commit, commit, abort, load, read, read)
}

// It closes the database while all jobs are still running.
func TestConcurrentUseIsStrictlySerialAndLeaksNothing(t *testing.T) {
	const rounds = 4 // that even the slowest job makes
	goroutines, path := runtime.NumGoroutine(), t.TempDir()
	db, err := cairn.Open(path, &cairn.Options{Threads: 2})
	testgraph.Must(t, err)
	c, h := churn{db: db, window: 40, stride: 2, scratch: t.TempDir()}, &history{}
	first, err := c.commit()
	testgraph.Must(t, err)
	h.learn(tally{items: first}, true)
	var practised, ended sync.WaitGroup
	for _, job := range h.jobs(t, c) {
		practised.Add(1)
		ended.Go(func() {
			enough := sync.OnceFunc(practised.Done)
			defer enough()
			for round := 1; ; round++ {
				if err := job(); err != nil {
					if round <= rounds || !errors.Is(err, cairn.ErrClosed) {
						t.Error(err)
					}
					return
				}
				if time.Sleep(2 * time.Millisecond); round == rounds {
					enough()
				}
			}
		})
	}
	practised.Wait()
	testgraph.Must(t, db.Close())
	ended.Wait()

	// Each commit read what exactly one other wrote, and nothing else was kept.
	slices.Sort(h.commits)
	for i, items := range h.commits {
		testgraph.Equal(t, "the count after a commit", items, int64(i+1)*c.stride)
	}
	found, err := c.verifyClosed(path, h.known)
	testgraph.Must(t, err)
	testgraph.Equal(t, "what is on disk", found, tally{int64(len(h.commits)) * c.stride, h.known.stock})
	wantNoLeaks(t, goroutines, path, c.scratch)
}

func wantNoLeaks(t *testing.T, goroutines int, folders ...string) {
	t.Helper()
	for start := time.Now(); runtime.NumGoroutine() > goroutines; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			var stacks strings.Builder
			testgraph.Must(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
			t.Fatalf("there were %d goroutines, and now:\n%s", goroutines, &stacks)
		}
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*") // Only Linux lists them.
	for _, descriptor := range descriptors {
		file, _ := os.Readlink(descriptor)
		if slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder) }) {
			t.Errorf("%s is still open", file)
		}
	}
}
