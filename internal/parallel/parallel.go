// Package parallel spreads numbered tasks over goroutines. Callers cut work into tasks by its size and never by the
// number of threads, which is what keeps results the same on every machine.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(threads, count) {
		group.Go(func() error {
			for index := int(next.Add(1) - 1); index < count; index = int(next.Add(1) - 1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := task(worker, index); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Ranges is [For] over consecutive ranges [from, to) of at most size items that together cover count items.
func Ranges(ctx context.Context, threads, count, size int, task func(worker, from, to int) error) error {
	return For(ctx, threads, (count+size-1)/size, func(worker, index int) error {
		return task(worker, index*size, min(count, (index+1)*size))
	})
}
