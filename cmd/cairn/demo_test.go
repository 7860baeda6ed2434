package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestTheDemoLeadsToTheExplorer(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	messages, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"demo", "--serve"}, io.Discard, stderr)
		_ = stderr.Close()
	}()
	var overview []byte
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if url := regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text()); url != "" {
			answer, err := http.Post(url+"/explorer/overview", "", nil)
			testgraph.Must(t, err)
			overview, err = io.ReadAll(answer.Body)
			testgraph.Must(t, err)
			testgraph.Must(t, answer.Body.Close())
			interrupt()
		}
	}
	testgraph.Equal(t, "status", <-status, 0)
	testgraph.Equal(t, "coloured by folder", strings.Contains(string(overview), `"colors":["folder"]`), true)
}
