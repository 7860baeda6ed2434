package server_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query/server"
)

func TestWhoIsAdmitted(t *testing.T) {
	db := shop(t)
	open, guarded := server.Options{Hosts: []string{"graph.test"}}, server.Options{Token: token}
	hosted := server.Options{Hosts: []string{"*"}, Authorize: func(r *http.Request) bool { return r.Header.Get("Cookie") == "user=ana" }}
	const bearer, afar = "Authorization: Bearer " + token, "From: 192.0.2.1:9"
	for _, c := range []struct {
		options server.Options
		headers []string // From stands for the caller's address
		status  int
	}{
		{open, nil, 200},
		{open, []string{"Host: [::1]:80", "From: [::1]:9"}, 200},
		{open, []string{"Host: GRAPH.test:80"}, 200},
		{open, []string{"Host: localhost.other.test"}, 403},
		{open, []string{"Host: 0.0.0.0:80"}, 403},
		{open, []string{"Origin: http://localhost:80", "Sec-Fetch-Site: same-origin"}, 200},
		{open, []string{"Origin: http://localhost:81"}, 403},
		{open, []string{"Origin: null"}, 403},
		{open, []string{"Sec-Fetch-Site: same-site"}, 403},
		{open, []string{afar}, 403},
		{open, []string{"X-Forwarded-For: 192.0.2.1"}, 403},
		{guarded, nil, 401},
		{guarded, []string{bearer + "x"}, 401},
		{guarded, []string{bearer, afar, "Host: 192.0.2.2:80"}, 200},
		{guarded, []string{bearer, "Host: other.test"}, 403},
		{guarded, []string{bearer, "Origin: https://other.test"}, 403},
		{hosted, []string{"Cookie: user=ana", afar, "Host: other.test"}, 200},
		{hosted, []string{"Cookie: user=ana", "Sec-Fetch-Site: cross-site"}, 403},
		{hosted, []string{"Authorization: Bearer "}, 403},
	} {
		handler, err := server.New(db, &c.options)
		testgraph.Must(t, err)
		request, recorder := httptest.NewRequest(http.MethodGet, "/v1/stats", nil), httptest.NewRecorder()
		for _, header := range append([]string{"Host: localhost:80", "From: 127.0.0.1:9"}, c.headers...) {
			name, value, _ := strings.Cut(header, ": ")
			request.Header.Set(name, value)
		}
		request.Host, request.RemoteAddr = request.Header.Get("Host"), request.Header.Get("From")
		handler.ServeHTTP(recorder, request)
		testgraph.Equal(t, strings.Join(c.headers, ", "), recorder.Code, c.status)
	}
}

func TestEveryEndpointButHealthIsGuarded(t *testing.T) {
	f := serve(t, server.Options{Token: token})
	for path, operations := range f.spec.Paths {
		for method := range operations {
			target := strings.ToUpper(method) + " " + path
			f.call(target, "", "Host", "other.test").fails(403, "forbidden", "--allow-host")
			if path != "/health" {
				f.call(target, "").fails(401, "no_token", "token")
				f.call(target, "", "Authorization", "Bearer "+token, "Origin", "https://other.test").fails(403, "forbidden", "other origins")
			}
		}
	}
	f.call("GET /health", "").has("ok")
}

func TestAReadOnlyServerChangesNothing(t *testing.T) {
	f := serve(t, server.Options{ReadOnly: true})
	for _, path := range []string{"write", "import", "embed", "index", "erase"} {
		f.call("POST /v1/"+path, "{}").fails(403, "read_only", "read-only")
	}
	f.call("POST /v1/check?wait=true", "").has()
}

// publicListener claims an address that other machines could reach.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{Port: 80} }
func (publicListener) Close() error   { return nil }

func TestUnsafeOptionsAreRefused(t *testing.T) {
	db := shop(t)
	for words, options := range map[string]server.Options{
		"easy to guess":  {Token: "secret"},
		"without spaces": {Token: token + "\n"},
		"needs a token":  {Hosts: []string{"*"}},
		"negative":       {Limits: server.Limits{K: -1}},
	} {
		_, err := server.New(db, &options)
		testgraph.Fails(t, err, cairn.ErrInvalid, words)
	}
	handler, err := server.New(db, nil)
	testgraph.Must(t, err)
	testgraph.Fails(t, handler.Serve(t.Context(), publicListener{}), cairn.ErrInvalid, "needs a token")
}

func TestABarePrefixLeadsToThePage(t *testing.T) {
	handler, err := server.New(shop(t), nil)
	testgraph.Must(t, err)
	recorder := httptest.NewRecorder()
	http.StripPrefix("/tools/graph", handler).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/tools/graph", nil))
	testgraph.Equal(t, "redirect", recorder.Header().Get("Location"), "./graph/")
}
