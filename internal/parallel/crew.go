package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Crew runs one short job after another, for a single caller. Waking a goroutine takes as long as such a job, so its
// goroutines stay awake for a moment after each. It needs no closing.
type Crew struct {
	job   atomic.Pointer[job]
	awake []atomic.Bool // by worker
}

// NewCrew returns a crew of at most the given number of goroutines, the caller's among them.
func NewCrew(threads int) *Crew {
	return &Crew{awake: make([]atomic.Bool, max(1, min(threads, runtime.GOMAXPROCS(0))))}
}

type job struct {
	task func(worker, index int)
	// Each worker starts on the same share of every job, whose data is then in its own cache.
	shares   []share
	finished counter
}

type share struct {
	next counter
	end  int64
}

// For runs task for each index below count. The worker number is below the number of threads.
func (c *Crew) For(count int, task func(worker, index int)) {
	j := &job{task: task, shares: make([]share, len(c.awake))}
	for worker := range j.shares {
		j.shares[worker].next.Store(int64(worker * count / len(j.shares)))
		j.shares[worker].end = int64((worker + 1) * count / len(j.shares))
	}
	c.job.Store(j)
	for worker := 1; worker < min(len(c.awake), count); worker++ {
		if !c.awake[worker].Swap(true) {
			go c.linger(worker)
		}
	}
	j.work(0)
	j.finished.await(count)
	c.job.Store(nil)
}

func (j *job) work(worker int) {
	done := int64(0)
	for i := range j.shares {
		s := &j.shares[(worker+i)%len(j.shares)]
		for index := s.next.Add(1) - 1; index < s.end; index = s.next.Add(1) - 1 {
			j.task(worker, int(index))
			done++
		}
	}
	j.finished.Add(done)
}

// linger works until no job has come for a while. One that comes as it leaves is done by the others.
func (c *Crew) linger(worker int) {
	const patience = 300 * time.Microsecond
	defer c.awake[worker].Store(false)
	var last *job
	for spins, idleSince := 1, time.Now(); ; spins++ {
		if j := c.job.Load(); j != nil && j != last {
			j.work(worker)
			last, idleSince = j, time.Now()
		} else if spins%4096 == 0 && time.Since(idleSince) > patience {
			return
		}
	}
}
