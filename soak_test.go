package cairn_test

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
)

var (
	soakTime   = flag.Duration("soak", 0, "how long to churn and kill, such as 30m; without it, only a few kills are tried")
	soakFolder = flag.String("soak-victim", "", "set by the soak, for the process that it kills")
)

func soakChurn(db *cairn.DB, folder string) churn {
	return churn{db: db, window: 3000, stride: 10, scratch: folder}
}

// victim works until it is killed, and prints each acknowledgement and now and then its size. It pauses, so that a long
// run takes a small part of a core.
func victim(t *testing.T, folder string) {
	fmt.Println("opening 0")
	db, err := cairn.Open(filepath.Join(folder, "db"), &cairn.Options{Threads: 2, MemoryBytes: 32 << 20})
	testgraph.Must(t, err)
	c, failed := soakChurn(db, folder), make(chan error)
	tell := func(what string, number int64, err error) error {
		if err == nil {
			_, err = fmt.Println(what, number)
		}
		return err
	}
	commit := func() error { items, err := c.commit(); return tell("items", items, err) }
	every := func(pause time.Duration, job func() error) {
		go func() {
			for {
				time.Sleep(rand.N(2 * pause))
				if err := job(); err != nil {
					failed <- err
					return
				}
			}
		}()
	}
	testgraph.Must(t, commit())
	every(200*time.Millisecond, commit)
	every(200*time.Millisecond, commit)
	every(2*time.Second, func() error { stock, err := c.load(t.Context()); return tell("stock", stock, err) })
	every(200*time.Millisecond, func() error {
		return db.View(func(s *cairn.Snapshot) error { _, err := c.verify(s, tally{}, 5); return err })
	})
	for _, chore := range c.chores(t.Context()) {
		every(10*time.Second, func() error { return cmp.Or(tell("busy", 1, nil), chore(), tell("busy", -1, nil)) })
	}
	every(2*time.Second, func() error {
		return cmp.Or(tell("memory", residentBytes(), nil), tell("goroutines", int64(runtime.NumGoroutine()), nil), tell("disk", folderBytes(filepath.Join(folder, "db")), nil))
	})
	t.Fatal(<-failed)
}

// residentBytes falls back on Go's heap where the system does not tell.
func residentBytes() int64 {
	debug.FreeOSMemory()
	var size, resident int64
	status, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(status), &size, &resident); err == nil {
		return resident * int64(os.Getpagesize())
	}
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	return int64(heap.HeapAlloc)
}

func folderBytes(folder string) (total int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error { // Files come and go meanwhile.
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// A soak starts victims, kills them, and verifies what they leave.
type soak struct {
	folder               string
	known                tally
	kills, killsInChores int
	cpu                  time.Duration
	sizes                map[string][]int64
}

// live lets one victim run until the given time after it first prints cue.
func (s *soak) live(t *testing.T, cue string, span time.Duration) {
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSoak$", "-test.timeout=0", "-soak-victim="+s.folder)
	output, err := process.StdoutPipe()
	process.Stderr = process.Stdout
	testgraph.Must(t, cmp.Or(err, process.Start()))
	var complaints strings.Builder
	var killer *time.Timer
	var chores int64
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var what string
		var number int64
		if _, err := fmt.Sscan(lines.Text(), &what, &number); err != nil {
			fmt.Fprintln(&complaints, lines.Text())
		}
		switch what {
		case "items":
			s.known.items = max(s.known.items, number)
		case "stock":
			s.known.stock = max(s.known.stock, number)
		case "busy":
			chores += number
		default:
			s.sizes[what] = append(s.sizes[what], number)
		}
		if what == cue && killer == nil {
			if cue == "items" { // The victim has the database open.
				_, err := cairn.Open(filepath.Join(s.folder, "db"), nil)
				testgraph.Fails(t, err, cairn.ErrInUse, "wait for the other")
			}
			killer = time.AfterFunc(span, func() { _ = process.Process.Kill() }) // It may have failed by itself.
		}
	}
	if err := process.Wait(); killer == nil || killer.Stop() || complaints.Len() > 0 {
		t.Fatalf("the victim ended with %v:\n%s", err, &complaints)
	}
	s.cpu += process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	if s.kills++; chores > 0 {
		s.killsInChores++
	}
	s.known, err = soakChurn(nil, "").verifyClosed(filepath.Join(s.folder, "db"), s.known)
	if err != nil && (s.known != tally{} || !errors.Is(err, fs.ErrNotExist)) {
		t.Fatalf("after kill %d: %v", s.kills, err)
	}
}

// killUntil aims at opening, at commits, at loads and at chores in turn.
func (s *soak) killUntil(t *testing.T, end time.Time) {
	for time.Now().Before(end) {
		s.live(t, "opening", rand.N(100*time.Millisecond))
		s.live(t, "items", rand.N(8*time.Second))
		s.live(t, "stock", rand.N(time.Second))
		s.live(t, "busy", rand.N(200*time.Millisecond))
	}
}

// wantSteady compares the medians of the second and the last quarter. The first is for warming up.
func wantSteady(t *testing.T, what string, sizes []int64) {
	median := func(quarter int) int64 {
		part := slices.Sorted(slices.Values(sizes[quarter*len(sizes)/4 : (quarter+1)*len(sizes)/4]))
		return part[len(part)/2]
	}
	t.Logf("%s by quarter: %d, %d, %d, %d; at most %d", what, median(0), median(1), median(2), median(3), slices.Max(sizes))
	if median(3) > median(1)*5/4 {
		t.Errorf("%s grew by more than a quarter", what)
	}
}

func TestSoak(t *testing.T) {
	if *soakFolder != "" {
		victim(t, *soakFolder)
	}
	s := &soak{folder: t.TempDir(), sizes: map[string][]int64{}}
	if *soakTime == 0 {
		for _, cue := range []string{"opening", "items", "opening", "items"} {
			s.live(t, cue, rand.N(20*time.Millisecond))
		}
		return
	}
	if *soakTime < 3*time.Minute {
		t.Fatal("to tell growth from warming up takes at least -soak 3m")
	}
	// A leak shows only in a process that lives long, so the middle third has no kill.
	start := time.Now()
	s.killUntil(t, start.Add(*soakTime/3))
	s.sizes["memory"], s.sizes["goroutines"] = nil, nil
	s.live(t, "items", *soakTime/3)
	wantSteady(t, "bytes of memory in the long life", s.sizes["memory"])
	wantSteady(t, "goroutines in the long life", s.sizes["goroutines"])
	s.killUntil(t, start.Add(*soakTime))
	wantSteady(t, "bytes on disk", s.sizes["disk"])
	t.Logf("%d commits, %d loads, %d kills (%d during training, indexing, erasing or a backup); the victims took %v of CPU",
		s.known.items/soakChurn(nil, "").stride, s.known.stock, s.kills, s.killsInChores, s.cpu.Round(time.Second))
}
