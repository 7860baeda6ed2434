package server

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/service"
)

func (h *Handler) addTasks() {
	jobRoute(h, "embed", "Train an embedding, or bring one up to date", true, h.local.Embed)
	jobRoute(h, "index", "Build or drop the index over a node property", true, h.local.Index)
	jobRoute(h, "check", "Read the whole database, and verify that its records agree", false, h.local.Check)
	jobRoute(h, "erase", "Remove nodes for good, down to the files", true, h.local.Erase)
	h.addImport()
	unboundRoute(h, "GET /v1/jobs", "List the jobs, newest first and without their results", h.listJobs)
	unboundRoute(h, "GET /v1/jobs/{id}", "Say how far a job is, or how it ended", h.showJob)
	unboundRoute(h, "DELETE /v1/jobs/{id}", "Cancel a job, and say how it ended", h.cancelJob)
	h.spec.add("GET /v1/backup", "Stream a consistent copy of the database", nil, nil).Responses["200"] = bodyOf("For cairn restore", binary, object{})
	h.private("GET /v1/backup", h.backup)
}

const binary = "application/octet-stream"

// jobRoute adds an endpoint that starts a job from a JSON request.
func jobRoute[In, Out any](h *Handler, kind, summary string, writes bool, run func(context.Context, In, progress.Func) (Out, error)) {
	h.taskRoute(kind, summary, reflect.TypeFor[In](), reflect.TypeFor[Out](), func(ctx context.Context, w http.ResponseWriter, r *http.Request) (task, error) {
		if err := h.checkWritable(); writes && err != nil {
			return task{}, err
		}
		var in In
		err := h.readJSON(ctx, w, r, &in)
		return task{kind: kind, run: func(ctx context.Context, report progress.Func) (any, error) { return run(ctx, in, report) }}, err
	})
}

type startRequest struct {
	Wait bool `json:"wait,omitempty" doc:"Answer when the job ends, with its result or its failure. Leaving cancels it."`
}

func (h *Handler) taskRoute(kind, summary string, in, out reflect.Type, read func(context.Context, http.ResponseWriter, *http.Request) (task, error)) *operationSpec {
	pattern := "POST /v1/" + kind
	h.private(pattern, func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		var request startRequest
		if err := readQuery(r, &request); err != nil {
			return err
		}
		t, err := read(ctx, w, r)
		if err != nil {
			return err
		}
		j, err := h.start(t)
		if err != nil {
			return err
		}
		if !request.Wait {
			w.Header().Set("Location", "jobs/"+j.look().ID)
			return h.reply(ctx, w, http.StatusAccepted, j.look())
		}
		defer context.AfterFunc(ctx, j.cancel)()
		if <-j.ended; j.look().Failure != nil {
			return j.look().Failure
		}
		return h.reply(ctx, w, http.StatusOK, j.look().Result)
	})
	op := h.spec.add(pattern, summary, in, out)
	op.Parameters = h.spec.parameters("", reflect.TypeFor[startRequest]())
	op.Responses["202"] = h.spec.body("The job, unless wait is set", reflect.TypeFor[service.Job]())
	return op
}

type jobs struct {
	Jobs []service.Job `json:"jobs"`
}

func (h *Handler) listJobs(context.Context, struct{}) (jobs, error) {
	listed := []service.Job{}
	for _, j := range slices.Backward(h.jobs.all()) {
		status := j.look()
		status.Result = nil
		listed = append(listed, status)
	}
	return jobs{listed}, nil
}

type jobRequest struct {
	ID      string  `json:"id"`
	Seconds float64 `json:"seconds,omitempty" doc:"Wait this long for the job to end, up to a minute."`
}

func (h *Handler) showJob(ctx context.Context, request jobRequest) (service.Job, error) {
	j, err := h.jobs.find(request.ID)
	if err != nil {
		return service.Job{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(max(request.Seconds, 0), 60)*float64(time.Second)))
	defer cancel()
	j.await(ctx)
	return j.look(), nil
}

// cancelJob waits, since a job that was about to commit is done and not canceled.
func (h *Handler) cancelJob(ctx context.Context, request identified) (service.Job, error) {
	j, err := h.jobs.find(request.ID)
	if err != nil {
		return service.Job{}, err
	}
	j.cancel()
	j.await(ctx)
	return j.look(), nil
}

// backup breaks off the connection if it fails midway, so that no client takes a part for the whole.
func (h *Handler) backup(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	if err := readQuery(r, &struct{}{}); err != nil {
		return err
	}
	describeBody(w, binary)
	client := h.watch(ctx, w, nil)
	defer client.stop()
	err := h.local.WriteBackup(ctx, client, nil)
	if err != nil && client.begun {
		return http.ErrAbortHandler
	}
	return err
}
