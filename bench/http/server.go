package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/cairn/cairn/bench/internal/rig"
	"github.com/cairn/cairn/internal/client"
	"github.com/cairn/cairn/internal/service"
)

// A server is "cairn serve" with its defaults.
type server struct{ *rig.Server }

func startServer(ctx context.Context, dir, path string) (*server, error) {
	binary, err := rig.BuildCairn(ctx, dir)
	if err != nil {
		return nil, err
	}
	started, err := rig.StartServer(exec.Command(binary), path)
	return &server{started}, err
}

// cpuSeconds is 0 on a system where the server cannot tell.
func (s *server) cpuSeconds() (float64, error) {
	response, err := http.Get(s.URL + "/metrics")
	if err != nil {
		return 0, err
	}
	metrics, err := io.ReadAll(response.Body)
	found := regexp.MustCompile(`\nprocess_cpu_seconds_total (\S+)`).FindSubmatch(metrics)
	if err := errors.Join(err, response.Body.Close()); err != nil || found == nil {
		return 0, err
	}
	return strconv.ParseFloat(string(found[1]), 64)
}

// retrain trains the embedding that is being searched once more. That gives the same vectors, so later runs compare.
func (s *server) retrain(ctx context.Context, limit time.Duration) (outcome string, err error) {
	c, err := client.New(s.URL, "")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var reached string
	done, err := c.Embed(ctx, service.Embedding{}, func(stage string, _, _ int64) { reached = stage })
	if errors.Is(err, context.Canceled) {
		return "was canceled while " + reached, nil
	} else if err != nil {
		return "failed", err
	}
	time.Sleep(2 * time.Second) // The first searches in the new index count too.
	return fmt.Sprintf("took %.0f s", done.Seconds), nil
}
