package server

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (h *Handler) addStatus() {
	route(h, "GET /v1/stats", "Count what the database holds", func(ctx context.Context, _ struct{}) (kv.Stats, error) {
		return h.local.Stats(ctx)
	})
	route(h, "GET /v1/overview", "Add to the counts what kind of graph it is, and how its embeddings stand", func(ctx context.Context, _ struct{}) (cairn.Overview, error) {
		return h.local.Overview(ctx)
	})
	h.spec.add("GET /health", "Say whether the database works", nil, reflect.TypeFor[health]()).Security = []object{}
	h.public("GET /health", http.HandlerFunc(h.serveHealth))
	h.public("GET /openapi.json", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = h.reply(r.Context(), w, http.StatusOK, h.spec.whole()) // It always encodes.
	}))
	h.spec.add("GET /metrics", "Metrics for Prometheus", nil, nil).Responses["200"] = bodyOf("The metrics", "text/plain", object{})
	exposition := promhttp.HandlerFor(h.metrics.registry, promhttp.HandlerOpts{})
	h.private("GET /metrics", func(_ context.Context, w http.ResponseWriter, r *http.Request) error {
		exposition.ServeHTTP(w, r)
		return nil
	})
}

func (h *Handler) serveHealth(w http.ResponseWriter, r *http.Request) {
	if h.db.Err() != nil || h.life.Err() != nil {
		h.fail(w, failure(kv.ErrClosed, "the database is closed, or its disk has failed")) // The cause is not for those without a token.
		return
	}
	_ = h.reply(r.Context(), w, http.StatusOK, health{"ok"}) // It always encodes.
}

// metrics has a registry of its own, so that an application's metrics and those of other handlers stay apart.
type metrics struct {
	registry *prometheus.Registry
	seconds  *prometheus.HistogramVec
	failures *prometheus.CounterVec
	refused  prometheus.Counter
	jobs     *prometheus.CounterVec
	jobsNow  prometheus.Gauge
}

func newMetrics(h *Handler) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string, of func(kv.Stats) int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			stats, _ := h.local.Stats(h.life) // A closed database counts as empty, and health says why.
			return float64(of(stats))
		})
	}
	gauge("cairn_nodes", "Nodes in the database.", func(s kv.Stats) int64 { return s.Nodes })
	gauge("cairn_edges", "Edges in the database.", func(s kv.Stats) int64 { return s.Edges })
	gauge("cairn_version", "Writes that the database has had.", func(s kv.Stats) int64 { return int64(s.Version) })
	return &metrics{
		registry: registry,
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{Name: "cairn_request_seconds", Help: "Time to serve a request.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, .5, 2.5, 10, 60}}, []string{"endpoint"}),
		failures: add.NewCounterVec(prometheus.CounterOpts{Name: "cairn_request_failures_total", Help: "Requests that failed."}, []string{"endpoint", "code"}),
		refused:  add.NewCounter(prometheus.CounterOpts{Name: "cairn_requests_refused_total", Help: "Requests that were not admitted."}),
		jobs:     add.NewCounterVec(prometheus.CounterOpts{Name: "cairn_jobs_total", Help: "Jobs that have ended."}, []string{"kind", "state"}),
		jobsNow:  add.NewGauge(prometheus.GaugeOpts{Name: "cairn_jobs_active", Help: "Jobs that are running or queued."}),
	}
}

func (m *metrics) observer(pattern string) func(time.Duration, error) {
	seconds := m.seconds.WithLabelValues(pattern)
	return func(took time.Duration, err error) {
		if seconds.Observe(took.Seconds()); err != nil {
			described, _ := service.Describe(err)
			m.failures.WithLabelValues(pattern, described.Code).Inc()
		}
	}
}
