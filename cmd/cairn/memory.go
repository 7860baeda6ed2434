package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"sort"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn"
)

const leastMemory = 96 << 20

func (a *app) memoryLimit() int64 {
	return cmp.Or(int64(a.memory), max(leastMemory, cairn.MachineMemory()/5*4))
}

// heapWithin leaves out of a process's memory what lies outside Go's heap: about 30 MiB, and more as the heap grows.
func heapWithin(memory int64) int64 { return memory - max(40<<20, min(memory/4, 96<<20)) }

// budgetWithin is the library's share of a process's memory. The rest of the heap is room for garbage.
func budgetWithin(memory int64) int64 { return heapWithin(memory) / 10 * 7 }

func (a *app) withResources(options cairn.Options) *cairn.Options {
	options.Threads, options.MemoryBytes = a.threads, budgetWithin(a.memoryLimit())
	return &options
}

// memoryFor returns a value of --memory that leaves a training the given budget, after the store has had its part.
func memoryFor(training int64) string {
	const step = 32 << 20
	budget := min(training/7*8, training+48<<20)
	steps := sort.Search(1<<30, func(steps int) bool { return budgetWithin(int64(steps)*step) >= budget })
	return fmt.Sprintf("%dMiB", max(leastMemory, int64(steps)*step)>>20)
}

// wantedBudget reads a refusal's text, since that is all that comes from a server.
var wantedBudget = regexp.MustCompile(`memory budget of at least ([\d.]+ \w+)`)

// adviseMemory adds to a training's refusal which --memory would do.
func adviseMemory(err error, onServer bool) error {
	found := wantedBudget.FindStringSubmatch(fmt.Sprint(err))
	if found == nil {
		return err
	}
	wanted, _ := humanize.ParseBytes(found[1]) // The library wrote it this way, rounded to two digits.
	flag := "--memory " + memoryFor(int64(wanted+wanted/20))
	if onServer {
		flag = "'cairn serve " + flag + "'"
	}
	return fmt.Errorf("%w; %s would do", err, flag)
}

// byteSize is a flag such as 512MiB.
type byteSize int64

func (*byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	if *b == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*b))
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1 || size > math.MaxInt64 {
		return errors.New("give a size such as 512MiB or 4GB")
	}
	*b = byteSize(size)
	return nil
}
