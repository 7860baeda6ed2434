package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"os"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/graphio"
)

// Embed is [service.Local.Embed].
func (c *Client) Embed(ctx context.Context, request service.Embedding, report progress.Func) (service.Embedded, error) {
	return runJob[service.Embedded](ctx, c, "embed", request, report)
}

// Index is [service.Local.Index].
func (c *Client) Index(ctx context.Context, request service.Indexing, report progress.Func) (struct{}, error) {
	return runJob[struct{}](ctx, c, "index", request, report)
}

// Check is [service.Local.Check].
func (c *Client) Check(ctx context.Context, request struct{}, report progress.Func) (kv.Stats, error) {
	return runJob[kv.Stats](ctx, c, "check", request, report)
}

// Erase is [service.Local.Erase].
func (c *Client) Erase(ctx context.Context, request service.Erasure, report progress.Func) (struct{}, error) {
	return runJob[struct{}](ctx, c, "erase", request, report)
}

// runJob does not let ctx cut off the request that starts a job: the job might run, with nobody to cancel it.
func runJob[Out any](ctx context.Context, c *Client, kind string, request any, report progress.Func) (result Out, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	job, err := call[service.Job](context.WithoutCancel(ctx), c, http.MethodPost, kind, request)
	if err == nil {
		err = c.follow(ctx, job, report, &result)
	}
	return result, err
}

// follow waits for a job's result. If ctx ends it cancels the job, and still reports what became of it.
func (c *Client) follow(ctx context.Context, job service.Job, report progress.Func, result any) (err error) {
	path, wait := "jobs/"+url.PathEscape(job.ID), "?seconds=20"
	if report != nil {
		wait = "?seconds=0.2"
	}
	for job.Ended.IsZero() {
		if report != nil && job.State == service.Queued {
			report("waiting for other jobs", 0, 1)
		} else if report != nil && job.Stage != "" {
			report(job.Stage, job.Done, job.Total)
		}
		if job, err = call[service.Job](ctx, c, http.MethodGet, path+wait, nil); ctx.Err() != nil {
			job, err = call[service.Job](context.WithoutCancel(ctx), c, http.MethodDelete, path, nil)
		}
		if err != nil {
			return fmt.Errorf("%w; the job may have gone on: see %s/v1/%s", err, c.base, path)
		}
	}
	switch {
	case job.State == service.Canceled && ctx.Err() == nil:
		return errors.New("another client canceled the job")
	case job.Failure != nil:
		return job.Failure
	}
	return json.Unmarshal(job.Result, result)
}

// Import is [service.Local.Import]. It uploads the files as they are, and the server reads them.
func (c *Client) Import(ctx context.Context, request service.Import, report progress.Func) (imported service.Imported, err error) {
	body, pipe := io.Pipe()
	form := multipart.NewWriter(pipe)
	defer context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })()
	go func() { pipe.CloseWithError(writeForm(ctx, form, request, report)) }()
	// With Expect, a refusal comes before the files are sent.
	header := http.Header{"Content-Type": {form.FormDataContentType()}, "Expect": {"100-continue"}}
	var job service.Job
	err = c.send(context.WithoutCancel(ctx), http.MethodPost, "import", header, body, c.into(&job))
	if unreadable, is := errors.AsType[*graphio.Error](err); is {
		return imported, unreadable
	} else if err == nil {
		err = c.follow(ctx, job, report, &imported)
	}
	return imported, err
}

func writeForm(ctx context.Context, form *multipart.Writer, request service.Import, report progress.Func) error {
	described, err := json.Marshal(request)
	if err == nil {
		err = form.WriteField(service.RequestPart, string(described))
	}
	sent := map[string]bool{}
	for _, file := range request.Files {
		if file.Reader != nil && err == nil {
			err = writePart(form, file.Path, file.Reader, nil)
		}
		for _, path := range file.Paths() {
			if !sent[path] && err == nil {
				sent[path], err = true, writeFile(form, path, report)
			}
		}
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err // The form stays unfinished, so the server imports none of it.
	}
	return form.Close()
}

func writeFile(form *multipart.Writer, path string, report progress.Func) (err error) {
	defer func() {
		if unreadable, is := errors.AsType[*fs.PathError](err); is {
			err = &graphio.Error{Path: path, Err: unreadable.Err}
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return writePart(form, path, file, progress.Start(report, "sending "+info.Name(), info.Size()))
}

func writePart(form *multipart.Writer, name string, content io.Reader, meter *progress.Meter) error {
	disposition := mime.FormatMediaType("form-data", map[string]string{"name": service.FilePart, "filename": name})
	part, err := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {disposition}})
	if err == nil {
		_, err = io.Copy(io.MultiWriter(part, counter{meter}), content)
	}
	return err
}

type counter struct{ *progress.Meter }

func (c counter) Write(p []byte) (int, error) {
	c.Add(len(p))
	return len(p), nil
}
