package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query/server"
)

const addBo = `{"operations": [{"add_node": {"id": "bo"}}]}`

func TestSizeLimits(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{BodyBytes: 1000, UploadBytes: 2000, ResultBytes: 1000, K: 3, Rows: 5}})
	padded := func(size int) string { return fmt.Sprintf("%-*s", size, `{"like": "dune"}`) }
	f.call("POST /v1/similar", padded(1000)).has()
	f.call("POST /v1/similar", padded(1001)).fails(413, "request_too_large", "1000 B")
	f.upload("edges", "e.csv", strings.Repeat("a,b\n", 500)).fails(413, "request_too_large", "2.0 KiB")
	for path, body := range map[string]string{"similar": padded(1001), "import": form("edges", "e.csv", strings.Repeat("a,b\n", 500))} {
		ofUnknownLength := io.MultiReader(strings.NewReader(body))
		response, err := f.server.Client().Post(f.url+"/v1/"+path, formType, ofUnknownLength)
		testgraph.Must(t, err)
		f.read(response).fails(413, "request_too_large", "limit")
		testgraph.Must(t, response.Body.Close())
	}

	f.call("POST /v1/similar", `{"like": "dune", "k": 3}`).has()
	f.call("POST /v1/similar", `{"like": "dune", "k": 4}`).fails(400, "invalid", "limit is 3")
	f.call("POST /v1/similar/batch", `{"queries": [{"id": "dune"}, {"id": "emma"}], "k": 3}`).fails(422, "result_too_large", "limit of 5")

	for _, id := range []string{"emma", "solaris"} {
		f.call("POST /v1/write", `{"operations": [{"put_node": {"id": "`+id+`", "properties": {"text": "`+strings.Repeat("x", 500)+`"}}}]}`).has()
	}
	f.call("POST /v1/similar", `{"like": "dune", "k": 2, "show": "text"}`).fails(422, "result_too_large", "1000 B")
	f.call("GET /v1/nodes", "").has(`"next":2`)
}

func TestQueryLimits(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{Rows: 5, ResultBytes: 1000, QueryBytes: 1 << 20}})
	query := func(text string) reply { return f.call("POST /v1/query", `{"query": "`+text+`"}`) }
	query("UNWIND range(1, 5) AS i RETURN i").has("[5]]")
	query("UNWIND range(1, 6) AS i RETURN i").fails(422, "result_too_large", "limit of 5")
	query("RETURN range(1, 1000)").fails(422, "result_too_large", "1000 B")
	query("RETURN size(range(1, 1000000))").fails(400, "invalid", "memory")
	f = serve(t, server.Options{Limits: server.Limits{Timeout: 20 * time.Millisecond}})
	query("UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a + b)").fails(504, "timeout", "time limit of 20ms")
}

func TestNestingAndFileLimits(t *testing.T) {
	f := serve(t, server.Options{})
	nested := func(depth int) string {
		return `{"like": "dune", "params": {"a": ` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}}`
	}
	f.call("POST /v1/similar", nested(server.MaxNesting)).has()
	f.call("POST /v1/similar", nested(server.MaxNesting+1)).fails(400, "invalid", "nests deeper")
	f.call("POST /v1/similar", `{"like": "dune", "where": "`+strings.Repeat("(", 10_000)+`"}`).fails(400, "invalid", "nest")
	var parts []string
	for i := range server.MaxFiles + 1 {
		parts = append(parts, "edges", fmt.Sprint(i), "")
	}
	f.upload(parts...).fails(400, "invalid", "more files than the limit")
}

func TestTheTimeLimitStopsReadsButNotWrites(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{Timeout: time.Nanosecond}})
	f.call("POST /v1/similar", `{"like": "dune", "exact": true}`).fails(504, "timeout", "time limit of 1ns")
	f.call("GET /v1/nodes", "").fails(504, "timeout", "time limit")
	f.call("POST /v1/write", addBo).has()
}

func TestSlowClientsDoNotHoldTheWriteLock(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{Requests: 3, Stall: time.Hour}})
	write := f.begin("/v1/write", "application/json", addBo)
	upload := f.begin("/v1/import?wait=true", formType, form("edges", "e.csv", "src,dst\nbo,emma\n"))
	testgraph.Must(t, f.db.Update(func(tx *cairn.Tx) error { return tx.DeleteNode("solaris") }))
	f.begin("/v1/write", "application/json", addBo)
	f.call("GET /v1/stats", "").fails(503, "busy", "limit of 3 requests")
	write.finish().answer().has(`"bo"`)
	upload.finish().answer().has(`"edges":{"added":1`)
}

func TestAStalledRequestIsCutOff(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{Stall: 50 * time.Millisecond}})
	f.begin("/v1/write", "application/json", addBo).answer().fails(408, "stalled", "too slowly")
	f.begin("/v1/import", formType, form("edges", "e.csv", "src,dst\nbo,emma\n")).answer().fails(408, "stalled", "too slowly")
}

func TestAClientThatStopsReadingIsCutOff(t *testing.T) {
	f := serve(t, server.Options{})
	testgraph.Must(t, f.db.Update(func(tx *cairn.Tx) error { return tx.SetProps("dune", cairn.Props{"text": strings.Repeat("x", 1<<20)}) }))
	handler, err := server.New(f.db, &server.Options{Limits: server.Limits{Stall: 50 * time.Millisecond}})
	testgraph.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testgraph.Must(t, err)
	closed := make(chan struct{})
	app := &http.Server{Handler: handler, ConnState: func(conn net.Conn, state http.ConnState) {
		if _ = conn.(*net.TCPConn).SetWriteBuffer(4096); state == http.StateClosed {
			close(closed)
		}
	}}
	go func() { _ = app.Serve(listener) }()
	defer func() { testgraph.Must(t, app.Close()) }()
	conn, err := net.Dial("tcp", listener.Addr().String())
	testgraph.Must(t, err)
	defer func() { testgraph.Must(t, conn.Close()) }()
	testgraph.Must(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	_, err = io.WriteString(conn, "GET /v1/node?id=dune HTTP/1.1\r\nHost: localhost\r\n\r\n")
	testgraph.Must(t, err)
	<-closed
}

func TestClosingStopsWhatIsUnderWay(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{Stall: time.Hour}})
	f.call("POST /v1/embed", endless).has()
	f.begin("/v1/write", "application/json", addBo)
	f.handler.Close()
	f.call("GET /v1/stats", "").fails(503, "closed", "shutting down")
	f.call("GET /health", "").fails(503, "closed", "")
}

func TestServeLetsARequestFinishAndCancelsJobs(t *testing.T) {
	f := serve(t, server.Options{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testgraph.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- f.handler.Serve(ctx, listener) }()
	write := f.beginAt(listener, "/v1/write", "application/json", addBo)
	job := f.beginAt(listener, "/v1/embed?wait=true", "application/json", endless).finish()
	stop()
	write.finish().answer().has(`"bo"`)
	job.answer().fails(503, "closed", "shutting down")
	testgraph.Must(t, <-served)
}
