package cairn

import (
	"context"

	"github.com/cairn/cairn/internal/memory"
)

// MachineMemory returns the memory of the machine, or the limit of the container if that is lower.
func MachineMemory() int64 { return memory.Machine() }

// storeBytes is about what Pebble takes beside its cache of blocks: tables in memory, and compactions.
const storeBytes = 16 << 20

// divideMemory splits a budget into the store's cache of blocks, and what jobs and indexes share.
func divideMemory(budget int64) (blockCache, working int64) {
	blockCache = min(budget/16, 32<<20)
	return blockCache, budget - blockCache - min(budget/16, storeBytes)
}

// reserve waits until a training's share of the budget is free of other trainings, and has the indexes make room.
func (db *DB) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, db.resources.MemoryBytes)
	if err := db.trainings.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	giveBack := db.searcher.Indexes.Lend(bytes)
	return func() {
		giveBack()
		db.trainings.Release(bytes)
	}, nil
}
