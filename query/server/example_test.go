package server_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/query/server"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleNew() {
	folder := must(os.MkdirTemp("", "cairn"))
	defer func() { _ = os.RemoveAll(folder) }()
	db := must(cairn.Open(folder, nil))
	defer func() { _ = db.Close() }()

	handler := must(server.New(db, nil))
	defer handler.Close()
	mux := http.NewServeMux()
	mux.Handle("/graph/", http.StripPrefix("/graph", handler))
	app := httptest.NewServer(mux)
	defer app.Close()

	answer := must(http.Post(app.URL+"/graph/v1/query", "application/json", strings.NewReader(`{"query": "RETURN 6 * 7 AS n"}`))) //nolint:bodyclose // It is closed below.
	defer func() { _ = answer.Body.Close() }()
	fmt.Print(string(must(io.ReadAll(answer.Body))))
	// Output: {"columns":["n"],"rows":[[42]]}
}
