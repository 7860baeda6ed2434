package parallel

import (
	"errors"
	"slices"
	"testing"
	"time"
)

// The tasks read and write without locks, so under the race detector this also tests that phases are ordered.
func TestPhasesWaitForEachOther(t *testing.T) {
	sizes := slices.Repeat([]int{5, 0, 1, 9}, 200)
	done := make([][]bool, len(sizes))
	for phase, size := range sizes {
		done[phase] = make([]bool, size)
	}
	Phases(4, sizes, func(phase, index int) {
		if slices.Contains(slices.Concat(done[max(0, phase-2):phase]...), false) || done[phase][index] {
			t.Errorf("task %d of phase %d ran early or twice", index, phase)
		}
		done[phase][index] = true
	})
	if slices.Contains(slices.Concat(done...), false) {
		t.Error("a task never ran")
	}
}

func TestForStopsAtTheFirstError(t *testing.T) {
	errFull := errors.New("full")
	err := For(t.Context(), 3, 1<<62, func(_, index int) error {
		if index == 100 {
			return errFull
		}
		return nil
	})
	if !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}

func TestCrewRunsEachTaskOnce(t *testing.T) {
	const threads = 3
	crew := NewCrew(threads)
	for count := range 300 {
		if count%100 == 0 {
			time.Sleep(2 * time.Millisecond) // The others leave, and must come back.
		}
		runs, byWorker := make([]int, count), make([]int, threads)
		crew.For(count, func(worker, index int) {
			runs[index]++
			byWorker[worker]++
		})
		if slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) || byWorker[0]+byWorker[1]+byWorker[2] != count {
			t.Fatalf("tasks ran %v times, on workers %v", runs, byWorker)
		}
	}
}
