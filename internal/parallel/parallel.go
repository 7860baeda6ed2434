// Package parallel spreads numbered tasks over goroutines. Callers cut work into tasks by its size and never by the
// number of threads, which is what keeps results the same on every machine.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Threads resolves a user's thread count. Zero leaves one core to the host program.
func Threads(asked int) int {
	if asked > 0 {
		return asked
	}
	return max(1, runtime.GOMAXPROCS(0)-1)
}

// For runs task for each index below count on at most threads goroutines, and stops at the first error or when ctx
// ends. Tasks start in index order. The worker number is below threads, and lets tasks reuse buffers.
func For(ctx context.Context, threads, count int, task func(worker, index int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func(worker int) {
		for index := int(next.Add(1) - 1); index < count && failure.Load() == nil; index = int(next.Add(1) - 1) {
			err := ctx.Err()
			if err == nil {
				err = task(worker, index)
			}
			if err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	// The caller works too. Waking a goroutine takes as long as a small task.
	var group sync.WaitGroup
	for worker := 1; worker < min(threads, count); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	if group.Wait(); failure.Load() != nil {
		return *failure.Load()
	}
	return nil
}

// Ranges is [For] over consecutive ranges [from, to) of at most size items that together cover count items.
func Ranges(ctx context.Context, threads, count, size int, task func(worker, from, to int) error) error {
	return For(ctx, threads, (count+size-1)/size, func(worker, index int) error {
		return task(worker, index*size, min(count, (index+1)*size))
	})
}

type counter struct {
	atomic.Int64
	_ [120]byte // to keep counters on different cache lines
}

// await spins until the counter has reached count.
func (c *counter) await(count int) {
	const maxSpins = 1 << 18 // about a tenth of a millisecond
	for spins := 1; c.Load() < int64(count); spins++ {
		if spins > maxSpins { // The task's thread has lost its core, and may need this one.
			time.Sleep(20 * time.Microsecond)
		} else if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}

// Phases runs tasks in phases, each of which starts when the last has ended. sizes gives the number of tasks in each.
//
// It is for phases of microseconds, which sleeping between would double: a goroutine that is early spins. It waits for
// tasks and not for other goroutines, so one that is descheduled while idle holds nobody up.
func Phases(threads int, sizes []int, task func(phase, index int)) {
	var next, finished counter
	work := func() {
		phase, first := 0, 0
		for {
			ticket := int(next.Add(1) - 1)
			for ; phase < len(sizes) && ticket >= first+sizes[phase]; phase++ {
				first += sizes[phase]
			}
			if phase == len(sizes) {
				return
			}
			finished.await(first)
			task(phase, ticket-first)
			finished.Add(1)
		}
	}
	var group sync.WaitGroup
	for range min(threads, runtime.GOMAXPROCS(0)) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
}
