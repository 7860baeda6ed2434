package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
)

// chunkBytes is how much a client has to send or take within [Limits.Stall].
const chunkBytes = 64 << 10

// A watchedClient is a connection that fails when the client stalls or the context ends, whichever server it is in.
// Where deadlines cannot be set, as on a recorder, it goes without.
type watchedClient struct {
	ctx        context.Context
	w          http.ResponseWriter
	body       io.Reader
	controller *http.ResponseController
	stall      time.Duration
	begun      bool // something has been written
	credit     int  // bytes until the deadline for reading is renewed

	unwatch func() bool
	mu      sync.Mutex
	stopped bool
}

// watch lends the request's body for reading or, if body is nil, the answer for writing. Call stop afterwards.
func (h *Handler) watch(ctx context.Context, w http.ResponseWriter, body io.Reader) *watchedClient {
	c := &watchedClient{ctx: ctx, w: w, body: body, controller: http.NewResponseController(w), stall: h.limits.Stall}
	c.unwatch = context.AfterFunc(ctx, c.renew)
	return c
}

// lastChance lets a client that is keeping up have its answer while the server closes.
const lastChance = 200 * time.Millisecond

func (c *watchedClient) renew() {
	c.mu.Lock()
	defer c.mu.Unlock()
	allowed := c.stall
	if c.ctx.Err() != nil {
		allowed = min(allowed, lastChance)
	}
	switch {
	case c.stopped:
	case c.body != nil:
		_ = c.controller.SetReadDeadline(time.Now().Add(allowed))
	default:
		_ = c.controller.SetWriteDeadline(time.Now().Add(allowed))
	}
}

func (c *watchedClient) stop() {
	c.unwatch()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
}

func (c *watchedClient) Read(p []byte) (int, error) {
	if c.credit <= 0 {
		if err := c.ctx.Err(); err != nil {
			return 0, err
		}
		c.credit = chunkBytes
		c.renew()
	}
	n, err := c.body.Read(p)
	c.credit -= n
	if err == io.EOF {
		c.stop() // From here on net/http watches the connection, and would take a deadline for the client's leaving.
		_ = c.controller.SetReadDeadline(time.Time{})
	}
	if err == nil || err == io.EOF {
		return n, err
	}
	if large, is := errors.AsType[*http.MaxBytesError](err); is {
		return n, tooLarge(large.Limit)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return n, failure(service.ErrStalled, "the request came too slowly: the server waits %v for each 64 KiB", c.stall)
	}
	return n, refusal.Errorf("the request was cut short: %v", err)
}

func (c *watchedClient) Write(p []byte) (written int, err error) {
	c.begun = true
	for written < len(p) && err == nil {
		var n int
		c.renew()
		if n, err = c.w.Write(p[written:min(len(p), written+chunkBytes)]); err == nil && written+n < len(p) {
			err = c.ctx.Err()
		}
		written += n
	}
	return written, err
}

func tooLarge(limit int64) error {
	return failure(service.ErrTooLarge, "the request is larger than the server's limit of %s", humanize.IBytes(uint64(limit)))
}

// openBody refuses a body that is announced as too large, and otherwise stops it at the limit.
func (h *Handler) openBody(ctx context.Context, w http.ResponseWriter, r *http.Request, limit int64) (*watchedClient, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return h.watch(ctx, w, http.MaxBytesReader(w, r.Body, limit)), nil
}
