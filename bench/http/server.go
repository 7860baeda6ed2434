package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/cairn/cairn/internal/client"
	"github.com/cairn/cairn/internal/service"
)

// A server is "cairn serve" with its defaults, in a process of its own.
type server struct {
	process *exec.Cmd
	address string
}

func startServer(ctx context.Context, dir, path string) (*server, error) {
	binary := filepath.Join(dir, "cairn")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/cairn/cairn/cmd/cairn").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building cairn: %w: %s", err, out)
	}
	s := &server{process: exec.Command(binary, "serve", path, "--listen", "127.0.0.1:0")}
	s.process.Env = append(os.Environ(), "CAIRN_TOKEN=", "CAIRN_TOKEN_FILE=")
	messages, err := s.process.StderrPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		return nil, err
	}
	greeting, _ := bufio.NewReader(messages).ReadString('\n')
	if s.address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(greeting); s.address == "" {
		return nil, errors.Join(fmt.Errorf("the server said %q", greeting), s.stop())
	}
	go func() { _, _ = io.Copy(os.Stderr, messages) }()
	return s, nil
}

func (s *server) stop() error {
	return errors.Join(s.process.Process.Signal(os.Interrupt), s.process.Wait())
}

// cpuSeconds is 0 on a system where the server cannot tell.
func (s *server) cpuSeconds() (float64, error) {
	response, err := http.Get("http://" + s.address + "/metrics")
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
	c, err := client.New("http://"+s.address, "")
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
