package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/service"
)

// A task is long work that has been asked for.
type task struct {
	kind    string
	run     func(context.Context, progress.Func) (any, error)
	discard func() // if set, it is called when the task has run or never will
}

type job struct {
	cancel context.CancelFunc
	ended  chan struct{}

	mu     sync.Mutex
	status service.Job
}

// jobList has the jobs that are under way and the last that ended, oldest first.
type jobList struct {
	mu   sync.Mutex
	jobs []*job
}

func (l *jobList) all() []*job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.jobs)
}

func (l *jobList) find(id string) (*job, error) {
	for _, j := range l.all() {
		if j.look().ID == id {
			return j, nil
		}
	}
	return nil, failure(service.ErrNotFound, "there is no job %.80q; the server keeps the last %d, until it stops", id, keptJobs)
}

const keptJobs = 100

// add returns the jobs that j has to wait for. Jobs take turns, since together they would take the core that is left
// for searches. Imports have a queue of their own, so that new data need not wait for training.
func (l *jobList) add(j *job) (ahead []*job, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	active := slices.DeleteFunc(slices.Clone(l.jobs), (*job).hasEnded)
	if len(active) == MaxJobs {
		return nil, failure(service.ErrBusy, "the server is at its limit of %d jobs under way; wait for one, or cancel one", MaxJobs)
	}
	if len(l.jobs) == keptJobs {
		oldest := slices.IndexFunc(l.jobs, (*job).hasEnded)
		l.jobs = slices.Delete(l.jobs, oldest, oldest+1)
	}
	l.jobs = append(l.jobs, j)
	return slices.DeleteFunc(active, func(other *job) bool { return (other.look().Kind == importKind) != (j.status.Kind == importKind) }), nil
}

// start queues a task. It must be called from a request that has been counted in.
func (h *Handler) start(t task) (*job, error) {
	ctx, cancel := context.WithCancel(h.jobsLife)
	j := &job{cancel: cancel, ended: make(chan struct{})}
	j.status = service.Job{ID: strings.ToLower(rand.Text()[:12]), Kind: t.kind, State: service.Queued, Created: time.Now().UTC()}
	release := func() {
		if cancel(); t.discard != nil {
			t.discard()
		}
	}
	ahead, err := h.jobs.add(j)
	if err != nil {
		release()
		return nil, err
	}
	h.metrics.jobsNow.Inc()
	h.running.Go(func() {
		defer close(j.ended)
		result, err := j.run(ctx, t, ahead)
		release()
		h.metrics.jobs.WithLabelValues(t.kind, j.end(result, h.blameShutdown(err))).Inc()
		h.metrics.jobsNow.Dec()
	})
	return j, nil
}

func (j *job) run(ctx context.Context, t task, ahead []*job) (encoded json.RawMessage, err error) {
	defer func() { // As net/http does for a request: a fault in one job must not end the application.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the job broke down: %v", fault)
		}
	}()
	for _, other := range ahead {
		other.await(ctx)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	j.update(func(s *service.Job) { s.State, s.Started = service.Running, time.Now().UTC() })
	result, err := t.run(ctx, func(stage string, done, total int64) {
		j.update(func(s *service.Job) { s.Stage, s.Done, s.Total = stage, done, total })
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func (j *job) end(result json.RawMessage, err error) (state string) {
	j.update(func(s *service.Job) {
		if s.State, s.Result, s.Ended = service.Done, result, time.Now().UTC(); err != nil {
			s.State = service.Failed
			s.Failure, _ = service.Describe(err)
		}
		if s.Failure != nil && errors.Is(s.Failure, context.Canceled) {
			s.State = service.Canceled
		}
	})
	return j.look().State
}

func (j *job) update(change func(*service.Job)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.status)
}

func (j *job) look() service.Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.status
}

func (j *job) hasEnded() bool { return !j.look().Ended.IsZero() }

func (j *job) await(ctx context.Context) {
	select {
	case <-j.ended:
	case <-ctx.Done():
	}
}
