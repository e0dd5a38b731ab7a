package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/99designs/gqlgen/graphql"
	"github.com/felixge/httpsnoop"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"agentboard/store"
)

// metrics has no label whose values a client chooses, so it stays small.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	errors    *prometheus.CounterVec
}

func newMetrics(db *store.Store, open *streams, version string) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)

	add.NewGauge(prometheus.GaugeOpts{
		Name: "board_build_info", Help: "Always 1; the label is the version.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "board_streams_open", Help: "Open websockets and event streams."},
		func() float64 { return float64(open.count()) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "board_database_up", Help: "Whether the database answers."}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
		defer cancel()
		if db.Ping(ctx) != nil {
			return 0
		}
		return 1
	})
	add.NewCounterFunc(prometheus.CounterOpts{Name: "board_database_transactions_total", Help: "Transactions sent to the database."},
		func() float64 { return float64(db.Transactions()) })
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "board_http_requests_total", Help: "Requests answered.",
		}, []string{"route", "status"}),
		durations: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "board_http_request_duration_seconds", Help: "Time to answer a request, long polls included and streams not.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
		}, []string{"route"}),
		errors: add.NewCounterVec(prometheus.CounterOpts{
			Name: "board_graphql_errors_total", Help: "Errors in the answers to GraphQL operations.",
		}, []string{"code"}),
	}
}

func (m *metrics) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}

func (m *metrics) countRequest(route string, served httpsnoop.Metrics, stream bool) {
	m.requests.WithLabelValues(route, strconv.Itoa(served.Code)).Inc()
	if !stream {
		m.durations.WithLabelValues(route).Observe(served.Duration.Seconds())
	}
}

func (m *metrics) countErrors(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	response := next(ctx)
	if response != nil {
		for _, err := range response.Errors {
			code, _ := err.Extensions["code"].(string)
			m.errors.WithLabelValues(code).Inc()
		}
	}
	return response
}
