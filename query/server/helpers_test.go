package server_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query/server"
)

const token = "a-token-for-the-tests"

// shop has three books, and a reader who bought two of them.
func shop(t *testing.T) *cairn.DB {
	t.Helper()
	db, err := cairn.Open(t.TempDir(), nil)
	testgraph.Must(t, err)
	t.Cleanup(func() { testgraph.Must(t, db.Close()) })
	node := func(id, label string, price int, vector ...float32) cairn.Node {
		return cairn.Node{ID: id, Labels: []string{label}, Props: cairn.Props{"price": price, "embedding": vector}}
	}
	nodes := []cairn.Node{node("dune", "Book", 10, 1, 0), node("solaris", "Book", 30, 4, 3), node("emma", "Book", 5, 0, 1), node("ana", "User", 0, 3, 4)}
	_, err = db.Load(t.Context(), cairn.LoadOptions{}, testgraph.Fill(nodes, testgraph.Edges("ana>dune ana>solaris")))
	testgraph.Must(t, err)
	return db
}

// A fixture is the shop, mounted under a prefix in an application's server.
type fixture struct {
	*testing.T
	db      *cairn.DB
	handler *server.Handler
	server  *httptest.Server
	url     string
	spec    struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema json.RawMessage }
			}
		}
		Components struct{ Schemas json.RawMessage }
	}
}

func serve(t *testing.T, options server.Options) *fixture {
	t.Helper()
	f := &fixture{T: t, db: shop(t)}
	var err error
	f.handler, err = server.New(f.db, &options)
	testgraph.Must(t, err)
	mux := http.NewServeMux()
	mux.Handle("/graph/", http.StripPrefix("/graph", f.handler))
	f.server = httptest.NewServer(mux)
	f.url = f.server.URL + "/graph"
	t.Cleanup(f.server.Close)
	t.Cleanup(f.handler.Close)
	f.call("GET /openapi.json", "").into(&f.spec)
	return f
}

type reply struct {
	*testing.T
	status int
	header http.Header
	body   string
}

// call sends a request such as "GET /v1/stats", with headers as names and values, and holds the answer against the
// OpenAPI document.
func (f *fixture) call(target, body string, headers ...string) reply {
	f.Helper()
	method, path, _ := strings.Cut(target, " ")
	request, err := http.NewRequestWithContext(f.Context(), method, f.url+path, strings.NewReader(body))
	testgraph.Must(f, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := f.server.Client().Do(request)
	testgraph.Must(f, err)
	defer func() { testgraph.Must(f, response.Body.Close()) }()
	r := f.read(response)
	f.checkDocumented(method, strings.TrimPrefix(request.URL.Path, "/graph"), r)
	return r
}

func (f *fixture) read(response *http.Response) reply {
	f.Helper()
	body, err := io.ReadAll(response.Body)
	testgraph.Must(f, err)
	return reply{f.T, response.StatusCode, response.Header, string(body)}
}

func (f *fixture) checkDocumented(method, path string, r reply) {
	f.Helper()
	if strings.HasPrefix(path, "/v1/jobs/") {
		path = "/v1/jobs/{id}"
	}
	responses, status := f.spec.Paths[path][strings.ToLower(method)].Responses, strconv.Itoa(r.status)
	if r.status >= 400 {
		status = "default"
	} else if _, documented := responses[status]; !documented && strings.HasPrefix(path, "/v1/") {
		f.Fatalf("%s %s gave %d, which is not documented", method, path, r.status)
	}
	content, isJSON := responses[status].Content["application/json"]
	if !isJSON {
		return
	}
	whole := fmt.Sprintf(`{"allOf": [%s], "$defs": %s}`, content.Schema, f.spec.Components.Schemas)
	var schema jsonschema.Schema
	testgraph.Must(f, json.Unmarshal([]byte(strings.ReplaceAll(whole, "#/components/schemas/", "#/$defs/")), &schema))
	resolved, err := schema.Resolve(nil)
	testgraph.Must(f, err)
	var answer any
	testgraph.Must(f, json.Unmarshal([]byte(r.body), &answer))
	if err := resolved.Validate(answer); err != nil {
		f.Fatalf("%s %s gave %.300s, which is not as documented: %v", method, path, r.body, err)
	}
}

// is ends the test unless the request succeeded with exactly this JSON.
func (r reply) is(want string) {
	r.Helper()
	var compact bytes.Buffer
	testgraph.Must(r, json.Compact(&compact, []byte(want)))
	if r.has(); strings.TrimSpace(r.body) != compact.String() {
		r.Fatalf("\n got %swant %s", r.body, &compact)
	}
}

// has ends the test unless the request succeeded with each of parts in its answer.
func (r reply) has(parts ...string) {
	r.Helper()
	if r.status/100 != 2 {
		r.Fatalf("got %d: %s", r.status, r.body)
	}
	for _, part := range parts {
		if !strings.Contains(r.body, part) {
			r.Fatalf("%.2000s lacks %s", r.body, part)
		}
	}
}

func (r reply) into(answer any) {
	r.Helper()
	r.has()
	testgraph.Must(r, json.Unmarshal([]byte(r.body), answer))
}

func (r reply) fails(status int, code, words string) {
	r.Helper()
	var failure service.Error
	if json.Unmarshal([]byte(r.body), &failure) != nil || r.status != status || failure.Code != code || !strings.Contains(failure.Message, words) {
		r.Fatalf("got %d %.300s, want %d with %s and %q", r.status, r.body, status, code, words)
	}
}

const formType = "multipart/form-data; boundary=part"

// form encodes parts, each given as its name, its file name and its content.
func form(parts ...string) string {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	_ = w.SetBoundary("part")
	for i := 0; i < len(parts); i += 3 {
		part, _ := w.CreateFormFile(parts[i], parts[i+1])
		_, _ = io.WriteString(part, parts[i+2])
	}
	_ = w.Close()
	return body.String()
}

func (f *fixture) upload(parts ...string) reply {
	f.Helper()
	return f.call("POST /v1/import?wait=true", form(parts...), "Content-Type", formType)
}

// An unfinished request has sent all of its body but the last byte, and the server has begun to read it.
type unfinished struct {
	*fixture
	conn    net.Conn
	answers *bufio.Reader
	rest    string
}

func (f *fixture) begin(path, mediaType, body string) unfinished {
	f.Helper()
	return f.beginAt(f.server.Listener, "/graph"+path, mediaType, body)
}

func (f *fixture) beginAt(listener net.Listener, path, mediaType, body string) unfinished {
	f.Helper()
	conn, err := net.Dial("tcp", listener.Addr().String())
	testgraph.Must(f, err)
	f.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n", path, mediaType, len(body))
	testgraph.Must(f, err)
	u := unfinished{f, conn, bufio.NewReader(conn), body[len(body)-1:]}
	testgraph.Equal(f, "first status", u.answer().status, http.StatusContinue)
	_, _ = io.WriteString(conn, body[:len(body)-1]) // The server may have given up already, and then its answer tells.
	return u
}

func (u unfinished) finish() unfinished {
	_, err := io.WriteString(u.conn, u.rest)
	testgraph.Must(u, err)
	return u
}

func (u unfinished) answer() reply {
	u.Helper()
	response, err := http.ReadResponse(u.answers, nil)
	testgraph.Must(u, err)
	defer func() { testgraph.Must(u, response.Body.Close()) }()
	return u.read(response)
}
