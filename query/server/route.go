package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

// public adds an endpoint that shows no data, and so needs no token.
func (h *Handler) public(pattern string, handler http.Handler) {
	h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := h.options.checkHost(r); err != nil {
			h.metrics.refused.Inc()
			h.fail(w, err)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// An endpoint writes its answer, or else returns an error.
type endpoint func(ctx context.Context, w http.ResponseWriter, r *http.Request) error

// private adds an endpoint behind all the guards. Its context ends when the client leaves or the handler is closed.
func (h *Handler) private(pattern string, serve endpoint) {
	observe := h.metrics.observer(pattern)
	h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := h.admit(r); err != nil {
			h.metrics.refused.Inc()
			h.fail(w, err)
			return
		}
		defer h.leave()
		start := time.Now()
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(h.life, cancel)()
		err := h.blameShutdown(serve(ctx, w, r))
		if observe(time.Since(start), err); errors.Is(err, http.ErrAbortHandler) {
			panic(http.ErrAbortHandler) // This is how net/http is told to break off an answer that has begun.
		} else if err != nil {
			h.fail(w, err)
		}
	})
}

func (h *Handler) admit(r *http.Request) error {
	if err := h.options.checkHost(r); err != nil {
		return err
	}
	if err := checkOrigin(r); err != nil {
		return err
	}
	if err := h.options.checkCaller(r); err != nil {
		return err
	}
	return h.enter()
}

// route adds an endpoint that reads the database, within the limits on time and size. The request of a POST is its JSON body, and
// that of a GET its query string.
func route[In, Out any](h *Handler, pattern, summary string, answer func(context.Context, In) (Out, error)) {
	h.spec.add(pattern, summary, reflect.TypeFor[In](), reflect.TypeFor[Out]())
	hiddenRoute(h, pattern, answer)
}

// hiddenRoute is route for an endpoint that is no part of the API.
func hiddenRoute[In, Out any](h *Handler, pattern string, answer func(context.Context, In) (Out, error)) {
	h.private(pattern, inJSON(h, timed(h, answer), h.limits.ResultBytes))
}

// unboundRoute is route for writes and jobs, whose outcome has to be told however long it takes or is.
func unboundRoute[In, Out any](h *Handler, pattern, summary string, answer func(context.Context, In) (Out, error)) {
	h.spec.add(pattern, summary, reflect.TypeFor[In](), reflect.TypeFor[Out]())
	h.private(pattern, inJSON(h, answer, math.MaxInt64))
}

func timed[In, Out any](h *Handler, answer func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		ctx, cancel := context.WithTimeout(ctx, h.limits.Timeout)
		defer cancel()
		out, err := answer(ctx, in)
		if errors.Is(err, context.DeadlineExceeded) {
			err = failure(context.DeadlineExceeded, "stopped at the server's time limit of %v", h.limits.Timeout)
		}
		return out, err
	}
}

func inJSON[In, Out any](h *Handler, answer func(context.Context, In) (Out, error), maxBytes int64) endpoint {
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request) (err error) {
		var in In
		if r.Method == http.MethodPost {
			err = h.readBody(ctx, w, r, &in)
		} else {
			err = readQuery(r, &in)
		}
		if err != nil {
			return err
		}
		out, err := answer(ctx, in)
		if err != nil {
			return err
		}
		return h.replyWithin(ctx, w, http.StatusOK, out, maxBytes)
	}
}

func (h *Handler) checkWritable() error {
	if h.options.ReadOnly {
		return failure(kv.ErrReadOnly, "the server is read-only")
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func release(buffer *bytes.Buffer) {
	if buffer.Reset(); buffer.Cap() <= chunkBytes {
		buffers.Put(buffer)
	}
}

// reply encodes the whole answer first, so that a slow client holds no snapshot, and a failure can still be told.
func (h *Handler) reply(ctx context.Context, w http.ResponseWriter, status int, answer any) error {
	return h.replyWithin(ctx, w, status, answer, math.MaxInt64)
}

func (h *Handler) replyWithin(ctx context.Context, w http.ResponseWriter, status int, answer any, maxBytes int64) error {
	buffer := buffers.Get().(*bytes.Buffer)
	defer release(buffer)
	if err := json.NewEncoder(buffer).Encode(answer); err != nil {
		return err
	}
	if int64(buffer.Len()) > maxBytes {
		return h.limits.tooManyBytes()
	}
	describeBody(w, "application/json")
	w.Header()["Content-Length"] = []string{strconv.Itoa(buffer.Len())}
	w.WriteHeader(status)
	// If writing fails, the client has gone. What is small goes to net/http's buffer, and cannot wait for the client.
	if buffer.Len() <= unbufferedBytes {
		_, _ = w.Write(buffer.Bytes())
		return nil
	}
	client := h.watch(ctx, w, nil)
	defer client.stop()
	_, _ = client.Write(buffer.Bytes())
	return nil
}

const unbufferedBytes = 2048

func describeBody(w http.ResponseWriter, mediaType string) {
	header, values := w.Header(), []string{mediaType, "nosniff", "no-store"}
	header["Content-Type"], header["X-Content-Type-Options"], header["Cache-Control"] = values[0:1:1], values[1:2:2], values[2:]
}

func (h *Handler) fail(w http.ResponseWriter, err error) {
	described, status := service.Describe(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = h.reply(h.life, w, status, described) // Two strings always encode.
}
