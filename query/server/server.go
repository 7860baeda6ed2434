package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

// Options are the settings of [New]. The zero value serves this machine alone.
type Options struct {
	// Token, if set, must come with each request as "Authorization: Bearer TOKEN". It needs [MinTokenBytes] at least.
	Token string
	// Authorize, if set, admits the requests for which it returns true, in place of the token or beside it. It is for
	// an application that has its own logins.
	Authorize func(*http.Request) bool
	// Hosts are the names by which clients may reach the server, beside localhost and IP addresses. With a token or
	// an authorizer, "*" stands for any.
	Hosts []string
	// ReadOnly refuses every request that would change the database.
	ReadOnly bool
	Limits   Limits
}

// A Handler serves one database. It is safe for concurrent use.
type Handler struct {
	db      *cairn.DB
	local   service.Local
	options Options
	limits  Limits
	mux     *http.ServeMux
	spec    *specification
	jobs    jobList
	metrics *metrics

	life     context.Context // ends at Close
	end      context.CancelFunc
	jobsLife context.Context // ends as soon as shutting down begins
	endJobs  context.CancelFunc
	mu       sync.Mutex // orders the start of work against Close
	running  sync.WaitGroup
	active   int
}

// New returns a handler for db. Close it before the database. options may be nil.
func New(db *cairn.DB, options *Options) (*Handler, error) {
	h := &Handler{db: db, local: service.Local{DB: db}, options: *cmp.Or(options, &Options{}), mux: http.NewServeMux(), spec: newSpecification()}
	if err := cmp.Or(h.options.checkAccess(), h.options.Limits.check()); err != nil {
		return nil, err
	}
	h.limits, h.metrics = h.options.Limits.withDefaults(), newMetrics(h)
	h.life, h.end = context.WithCancel(context.Background())
	h.jobsLife, h.endJobs = context.WithCancel(h.life)
	h.addStatus()
	h.addSearches()
	h.addReads()
	h.addWrites()
	h.addTasks()
	h.addExplorer()
	h.public("/", http.HandlerFunc(h.serveUnknown))
	return h, nil
}

// ServeHTTP answers one request.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "" { // The prefix was asked for without its slash, and the page's links are relative.
		path, _, _ := strings.Cut(r.RequestURI, "?")
		w.Header().Set("Location", "./"+path[strings.LastIndexByte(path, '/')+1:]+"/")
		w.WriteHeader(http.StatusTemporaryRedirect)
		return
	}
	if r.ContentLength != 0 { // Even after a refusal, net/http reads the body for as long as the client takes.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(h.limits.Stall))
	}
	h.mux.ServeHTTP(w, r)
}

func (h *Handler) serveUnknown(w http.ResponseWriter, r *http.Request) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := h.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
			w.Header().Add("Allow", method)
		}
	}
	if allowed := w.Header().Values("Allow"); allowed != nil {
		h.fail(w, failure(service.ErrMethod, "%.200s takes %s", r.URL.Path, strings.Join(allowed, " or ")))
	} else {
		h.fail(w, failure(service.ErrNotFound, "there is no endpoint %.200s; openapi.json lists them", r.URL.Path))
	}
}

// Close stops the jobs and requests that are running, waits for them, and refuses any more. The database stays open.
func (h *Handler) Close() {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.running.Wait()
}

var errShutDown = service.Failure(cairn.ErrClosed, "the server is shutting down")

// blameShutdown names the cause of work that was canceled by Close, and changed nothing.
func (h *Handler) blameShutdown(err error) error {
	if h.jobsLife.Err() != nil && errors.Is(err, context.Canceled) && !errors.Is(err, kv.ErrNotErased) {
		return errShutDown
	}
	return err
}

// enter counts a request in. Unless it fails, call leave.
func (h *Handler) enter() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.life.Err() != nil:
		return errShutDown
	case h.active == h.limits.Requests:
		return failure(service.ErrBusy, "the server is at its limit of %d requests at a time; try again", h.active)
	}
	h.active++
	h.running.Add(1)
	return nil
}

func (h *Handler) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.active--
	h.running.Done()
}

const (
	shutdownGrace  = 5 * time.Second
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Serve answers connections until ctx ends. It then cancels the jobs, gives requests five seconds to finish, and closes
// the listener and the handler. Without a token or an authorizer, it refuses a listener that is not on loopback.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	defer h.Close()
	if err := h.options.CheckAddress(listener.Addr().String()); err != nil {
		return errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: h, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	h.endJobs() // Those who wait for one are then told in time.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Whatever has not finished is cut off.
	return server.Close()
}

// CheckAddress refuses a host:port that other machines could reach, unless there is a token or an authorizer.
func (o *Options) CheckAddress(address string) error {
	if o.guarded() || isLoopback(hostOf(address)) {
		return nil
	}
	return refusal.Errorf("other machines could reach %s, so it needs a token", address)
}

func failure(kind error, format string, args ...any) error {
	return service.Failure(kind, fmt.Sprintf(format, args...))
}
