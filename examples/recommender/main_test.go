package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
)

// A site is the URL of a shop.
type site string

func (s site) ask(t *testing.T, method, path string) (status int, answer string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, string(s)+path, nil)
	testgraph.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	testgraph.Must(t, err)
	defer func() { testgraph.Must(t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	testgraph.Must(t, err)
	return response.StatusCode, strings.TrimSpace(string(body))
}

func (s site) post(t *testing.T, format string, args ...any) {
	t.Helper()
	status, answer := s.ask(t, http.MethodPost, fmt.Sprintf(format, args...))
	testgraph.Equal(t, "status of "+answer, status, http.StatusOK)
}

func (s site) get(t *testing.T, path string) string {
	t.Helper()
	status, answer := s.ask(t, http.MethodGet, path)
	testgraph.Equal(t, "status of "+answer, status, http.StatusOK)
	return answer
}

// fill makes two groups of customers, who buy books 1 to 4 and 5 to 8. A book's price is its number.
func (s site) fill(t *testing.T) {
	for i, title := range strings.Fields("Dune Solaris Ubik Hyperion Emma Persuasion Middlemarch Villette") {
		s.post(t, "/books?book=%d&title=%s&price=%[1]d", i+1, title)
	}
	for i, basket := range strings.Fields("12 123 134 234 124 56 567 578 678 568") {
		for _, book := range basket {
			s.post(t, "/orders?customer=%d&book=%c", i+1, book)
		}
	}
}

func TestNewCustomersAndBooksNeedNoTraining(t *testing.T) {
	db, err := cairn.Open(t.TempDir(), nil)
	testgraph.Must(t, err)
	defer func() { testgraph.Must(t, db.Close()) }()
	server := httptest.NewServer(routes(Shop{db}))
	defer server.Close()
	shop := site(server.URL)
	shop.fill(t)
	testgraph.Equal(t, "before training", shop.get(t, "/customers/1/recommended"), "[]")
	testgraph.Must(t, Shop{db}.Train(t.Context()))
	testgraph.Equal(t, "within a budget", shop.get(t, "/customers/1/recommended?budget=3"), `["Ubik"]`)
	testgraph.Equal(t, "for a stranger", shop.get(t, "/customers/11/recommended"), "[]")

	for _, book := range []int{5, 7, 8} {
		shop.post(t, "/orders?customer=11&book=%d", book)
	}
	first, _, _ := strings.Cut(shop.get(t, "/customers/11/recommended"), ",")
	testgraph.Equal(t, "for a new customer", first, `["Persuasion"`)
	shop.post(t, "/books?book=9&title=Shirley&price=0.5")
	shop.post(t, "/orders?customer=11&book=9")
	testgraph.Equal(t, "a new book", shop.get(t, "/customers/6/recommended?budget=0.5"), `["Shirley"]`)

	for path, want := range map[string]int{
		"/orders?customer=1&book=10": http.StatusNotFound,
		"/orders?book=1":             http.StatusBadRequest,
		"/books?book=10&price=free":  http.StatusBadRequest,
		"/books?book=10&price=NaN":   http.StatusBadRequest,
	} {
		status, _ := shop.ask(t, http.MethodPost, path)
		testgraph.Equal(t, "status of "+path, status, want)
	}
}

func TestItTrainsInTheBackgroundAndStopsCleanly(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testgraph.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	folder, ended := t.TempDir(), make(chan error, 1)
	go func() { ended <- run(ctx, folder, listener, 50*time.Millisecond) }()
	shop := site("http://" + listener.Addr().String())
	shop.fill(t)
	for deadline := time.Now().Add(time.Minute); shop.get(t, "/books/1/related") == "[]"; time.Sleep(10 * time.Millisecond) {
		testgraph.Equal(t, "trained within a minute", time.Now().Before(deadline), true)
	}
	stop()
	testgraph.Must(t, <-ended)
	db, err := cairn.Open(folder, nil)
	testgraph.Must(t, err)
	testgraph.Must(t, db.Close())
}
