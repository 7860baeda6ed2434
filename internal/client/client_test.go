package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testgraph"
)

func TestAURLWithASecretIsRefusedAndNotRepeated(t *testing.T) {
	for _, address := range []string{"http://ana:secret@localhost", "http://localhost/?token=secret", "http://localhost/#secret", "http://secret:port"} {
		if _, err := New(address, ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func TestAnswersThatAreNotWhole(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/stats":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "/v1/overview":
			_, _ = io.WriteString(w, "<html>")
		case "/v1/backup":
			_, _ = w.Write(make([]byte, 1<<16))
			panic(http.ErrAbortHandler)
		case "/v1/embed":
			_, _ = io.WriteString(w, `{"id": "lost", "state": "queued"}`)
		case "/v1/jobs/lost":
			w.WriteHeader(http.StatusBadGateway)
		default:
			t.Errorf("the client asked for %s", r.URL)
		}
	}))
	defer other.Close()
	c, err := New(other.URL, "")
	testgraph.Must(t, err)
	_, redirected := c.Stats(t.Context())
	_, page := c.Overview(t.Context())
	_, lost := c.Embed(t.Context(), service.Embedding{}, nil)
	for words, err := range map[string]error{
		"answered 307":           redirected,
		"cannot read the answer": page,
		"may have gone on":       lost,
		"broke off":              c.WriteBackup(t.Context(), io.Discard, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
