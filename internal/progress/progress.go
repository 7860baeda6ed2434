// Package progress counts the work of a long job's stages for the caller's progress function.
package progress

import "sync"

// Func is told that done of total units of the named stage are finished. Calls never overlap.
type Func = func(stage string, done, total int64)

// A Meter counts one stage. Its methods are safe for concurrent use, and do nothing on a nil Meter.
type Meter struct {
	report Func
	stage  string
	total  int64

	mu   sync.Mutex
	done int64
}

// Start begins a stage of total units. It returns nil if report is nil.
func Start[N int | int64 | uint64](report Func, stage string, total N) *Meter {
	if report == nil {
		return nil
	}
	report(stage, 0, int64(total))
	return &Meter{report: report, stage: stage, total: int64(total)}
}

// Add reports that more units are finished.
func (m *Meter) Add(units int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done = min(m.done+int64(units), m.total)
	m.report(m.stage, m.done, m.total)
}
