package rig

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Server is "cairn serve" on a free port of this machine, in a process of its own.
type Server struct {
	URL string

	process  *exec.Cmd
	ended    chan error
	messages bytes.Buffer
}

// StartServer has a cairn command serve the database at path, and returns when it listens.
func StartServer(cairn *exec.Cmd, path string) (*Server, error) {
	s, note := &Server{process: cairn, ended: make(chan error, 1)}, filepath.Join(path, "SERVER")
	_ = os.Remove(note) // Only a server that was killed leaves one.
	cairn.Args = append(cairn.Args, "serve", path, "--create", "--listen=127.0.0.1:0")
	cairn.Env, cairn.Stderr = append(cairn.Environ(), "CAIRN_TOKEN=", "CAIRN_TOKEN_FILE="), &s.messages
	if err := cairn.Start(); err != nil {
		return nil, err
	}
	go func() { s.ended <- cairn.Wait() }()
	for s.URL == "" {
		select {
		case err := <-s.ended:
			return nil, fmt.Errorf("the server ended: %w\n%s", cmp.Or(err, io.EOF), &s.messages)
		case <-time.After(time.Millisecond):
			url, _ := os.ReadFile(note) // It is missing until the server listens.
			s.URL = strings.TrimSpace(string(url))
		}
	}
	return s, nil
}

// Stop ends the server, and returns its peak memory.
func (s *Server) Stop() (peakMiB float64, err error) {
	if s.process.Process.Signal(os.Interrupt) != nil { // It has ended, or the system has no such signal.
		_ = s.process.Process.Kill()
	}
	if err := <-s.ended; err != nil {
		return 0, fmt.Errorf("stopping the server: %w\n%s", err, &s.messages)
	}
	return PeakMiB(s.process.ProcessState), nil
}
