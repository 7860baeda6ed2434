package cairn_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/cockroachdb/pebble/v2/vfs/vfstest"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

var allFaults = flag.Bool("all-faults", false, "try every fault at every point, instead of a sample")

// A fault says what becomes of an operation, given how many have passed since its point. It is negative before.
type fault struct {
	name   string
	reads  bool // whether reads are points too
	kind   error
	strike func(since int64, op errorfs.Op) syscall.Errno
}

var faults = []fault{
	{"one operation fails", true, kv.ErrIO, func(since int64, _ errorfs.Op) syscall.Errno { return when(since == 0, syscall.EIO) }},
	{"the disk dies", true, kv.ErrIO, func(since int64, _ errorfs.Op) syscall.Errno { return when(since >= 0, syscall.EIO) }},
	{"the disk fills", false, kv.ErrDiskFull, func(since int64, op errorfs.Op) syscall.Errno {
		return when(since >= 0 && op.Kind != errorfs.OpRemove && op.Kind != errorfs.OpRemoveAll, syscall.ENOSPC)
	}},
}

func when(condition bool, err syscall.Errno) syscall.Errno {
	if condition {
		return err
	}
	return 0
}

func isWrite(op errorfs.Op) bool { return op.Kind.ReadOrWrite() == errorfs.OpIsWrite }

// promises are what has been acknowledged.
type promises struct {
	steps          int
	copied, erased bool
}

// A trial is one run of a session.
type trial struct {
	session
	states []string // the contents without a fault, before each step and at the end
	memory *vfs.MemFS

	mu   sync.Mutex
	made promises
}

func (tr *trial) promised() promises {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.made
}

func (tr *trial) promise(change func(*promises)) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	change(&tr.made)
}

// run takes steps until one fails, and leaves the database open. It calls reached, if that is not nil, in each state.
func (tr *trial) run(t *testing.T, disk vfs.FS, reached func(*cairn.DB)) (*runner, error) {
	r := &runner{ctx: t.Context(), disk: disk}
	r.copied = func() { tr.promise(func(p *promises) { p.copied = true }) }
	r.erased = func() { tr.promise(func(p *promises) { p.erased = true }) }
	for i, step := range slices.Concat([]step{(*runner).open}, tr.steps) {
		if err := step(r); err != nil {
			return r, err
		}
		if tr.promise(func(p *promises) { p.steps = i }); reached != nil {
			reached(r.db)
		}
	}
	return r, nil
}

// verify reopens what is left, which must hold at least the given promises and at most the given number of steps.
func (tr *trial) verify(t *testing.T, left *vfs.MemFS, least promises, most int) error {
	if least.erased {
		if found := traces(t, left, faultyPath, []byte(secret)); found != nil {
			return fmt.Errorf("the erased node is still in %v", found)
		}
	}
	readOnly := cairn.OptionsOn(left)
	readOnly.ReadOnly = true
	if copied, err := cairn.Open(copyPath, readOnly); err == nil {
		if err := errors.Join(holdsOneOf(copied, tr.states[len(tr.steps):]), copied.Close()); err != nil {
			return fmt.Errorf("the copy: %w", err)
		}
	} else if least.copied || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r := &runner{disk: left}
	if err := r.open(); err != nil {
		return err
	}
	return errors.Join(holdsOneOf(r.db, tr.states[least.steps:min(most, len(tr.steps))+1]), addEdge("x", "y")(r), r.close())
}

func holdsOneOf(db *cairn.DB, states []string) error {
	got, err := contents(db)
	if err == nil && !slices.Contains(states, got) {
		return fmt.Errorf("it holds\n%s\ninstead of\n%s", got, states[0])
	}
	return errors.Join(err, checkAll(db))
}

// fail strikes at one point, and reports whether the session came that far.
func (tr *trial) fail(t *testing.T, f fault, point int64) (reached bool, _ error) {
	var count atomic.Int64
	var struck atomic.Value
	disk, openFiles := vfstest.WithOpenFileTracking(tr.memory)
	r, err := tr.run(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if !f.reads && !isWrite(op) {
			return nil
		}
		if number := f.strike(count.Add(1)-1-point, op); number != 0 {
			err := &fs.PathError{Op: fmt.Sprint("operation of kind ", op.Kind), Path: op.Path, Err: number}
			struck.CompareAndSwap(nil, err)
			return err
		}
		return nil
	})), nil)
	var problems []error
	if err != nil && !errors.Is(err, f.kind) {
		problems = append(problems, fmt.Errorf("the error is not %q: %w", f.kind.Error(), err))
	}
	made := tr.promised()
	if !f.reads && r.db != nil { // Reads go on. Only an erasure can fail after it has changed something.
		most := made.steps
		if errors.Is(err, kv.ErrNotErased) {
			most++
		}
		problems = append(problems, holdsOneOf(r.db, tr.states[made.steps:most+1]))
	}
	if err := r.close(); err != nil && !errors.Is(err, f.kind) {
		problems = append(problems, fmt.Errorf("closing: %w", err))
	}
	var leaks strings.Builder
	if openFiles(&leaks); leaks.Len() > 0 {
		problems = append(problems, fmt.Errorf("left open: %s", &leaks))
	}
	problems = append(problems, tr.verify(t, tr.memory.CrashClone(vfs.CrashCloneCfg{}), made, made.steps+1), tr.verify(t, tr.memory, made, made.steps+1))
	if err := errors.Join(problems...); err != nil {
		return true, fmt.Errorf("%s at point %d (%v): %w", f.name, point, struck.Load(), err)
	}
	return struck.Load() != nil, nil
}

// cutPower runs the session once. Before each write that chosen picks, it checks what a power cut would leave, with
// none and with half of the unsynced data.
func (tr *trial) cutPower(t *testing.T, chosen func(point int64) bool) (points int) {
	type cut struct {
		op    errorfs.Op
		left  *vfs.MemFS
		least promises
		most  int
	}
	var cuts []cut
	var mu sync.Mutex
	var count int64
	r, err := tr.run(t, errorfs.Wrap(tr.memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if isWrite(op) {
			if count++; chosen(count - 1) {
				for _, share := range []int{0, 50} {
					least := tr.promised()
					left := tr.memory.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: share, RNG: rand.New(rand.NewPCG(uint64(count), 0))})
					cuts = append(cuts, cut{op, left, least, tr.promised().steps + 1})
				}
			}
		}
		return nil
	})), nil)
	testgraph.Must(t, errors.Join(err, r.close()))
	for _, c := range cuts {
		if err := tr.verify(t, c.left, c.least, c.most); err != nil {
			t.Errorf("the power is cut before %+v: %v", c.op, err)
		}
	}
	return len(cuts) / 2
}

// rehearse runs the session without a fault, to learn its states. It returns the number of its operations and of its
// writes, and what a power cut leaves at its end.
func (tr *trial) rehearse(t *testing.T) (operations map[bool]int64, left *vfs.MemFS) {
	var all, writes atomic.Int64
	r, err := tr.run(t, errorfs.Wrap(tr.memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if all.Add(1); isWrite(op) {
			writes.Add(1)
		}
		return nil
	})), func(db *cairn.DB) {
		state, err := contents(db)
		testgraph.Must(t, err)
		tr.states = append(tr.states, state)
	})
	left = tr.memory.CrashClone(vfs.CrashCloneCfg{})
	testgraph.Must(t, errors.Join(err, r.close(), left.RemoveAll(copyPath)))
	root, err := left.OpenDir("")
	testgraph.Must(t, err)
	testgraph.Must(t, errors.Join(root.Sync(), root.Close()))
	return map[bool]int64{true: all.Load(), false: writes.Load()}, left
}

func TestFaultsLoseNoCommit(t *testing.T) {
	const sample = 3 // points for each session and fault
	start, r, tried := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for _, s := range sessions {
		rehearsal := &trial{session: s, memory: start.CrashClone(vfs.CrashCloneCfg{})}
		operations, next := rehearsal.rehearse(t)
		newTrial := func() *trial {
			return &trial{session: s, states: rehearsal.states, memory: start.CrashClone(vfs.CrashCloneCfg{})}
		}
		pick := func(reads bool) func(point int64) bool {
			picked := r.Perm(int(operations[reads]))[:sample]
			return func(point int64) bool { return *allFaults || slices.Contains(picked, int(point)) }
		}
		t.Run(s.name, func(t *testing.T) {
			tried["the power is cut"] += newTrial().cutPower(t, pick(false))
			for _, f := range faults {
				// Background work varies, so the last point is the one that a run no longer reaches.
				for point, chosen, reached := int64(0), pick(f.reads), true; point < operations[f.reads] || *allFaults && reached; point++ {
					if !chosen(point) {
						continue
					}
					var err error
					if reached, err = newTrial().fail(t, f, point); err != nil {
						t.Error(err)
					}
					if reached {
						tried[f.name]++
					}
				}
			}
		})
		start = next
	}
	t.Log("points tried:", tried)
}
