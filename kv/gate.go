package kv

import (
	"sync/atomic"
	"time"
)

// A gate counts the calls that are using Pebble, which panics on any call after its Close. Unlike a sync.RWMutex it
// can be entered again from inside, and turns callers away instead of making them wait.
type gate struct {
	inside atomic.Int64
	shut   atomic.Bool
}

func (g *gate) enter() error {
	if g.inside.Add(1); g.shut.Load() {
		g.leave()
		return ErrClosed
	}
	return nil
}

func (g *gate) leave() { g.inside.Add(-1) }

// close waits until everyone has left. It returns false if the gate was already shut.
func (g *gate) close() bool {
	if g.shut.Swap(true) {
		return false
	}
	for g.inside.Load() > 0 {
		time.Sleep(time.Millisecond)
	}
	return true
}
