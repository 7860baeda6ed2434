package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/bench/internal/rig"
	"github.com/cairn/cairn/kv/graphio"
)

// A request is a GET of its path, unless it has a body to send as JSON or files to upload.
type request struct {
	path  string
	body  any
	files []graphio.File
}

type object = map[string]any

// A server is "cairn serve" on a free port of this machine.
type server struct {
	site
	process  *exec.Cmd
	ended    chan error
	messages bytes.Buffer
	url      string
}

// startServer returns when the server has left its URL in the database's folder.
func startServer(at site) (*server, error) {
	s := &server{site: at, process: at.command(at.binary, "serve", database, "--create", "--listen=127.0.0.1:0"), ended: make(chan error, 1)}
	s.process.Env, s.process.Stderr = append(s.process.Environ(), "CAIRN_TOKEN=", "CAIRN_TOKEN_FILE="), &s.messages
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	go func() { s.ended <- s.process.Wait() }()
	for s.url == "" {
		select {
		case err := <-s.ended:
			return nil, fmt.Errorf("the server ended: %w\n%s", cmp.Or(err, io.EOF), &s.messages)
		case <-time.After(time.Millisecond):
			note, _ := os.ReadFile(filepath.Join(s.folder, database, "SERVER")) // It is missing until the server listens.
			s.url = strings.TrimSpace(string(note))
		}
	}
	return s, nil
}

func (s *server) stop() (peakMiB float64, err error) {
	if s.process.Process.Signal(os.Interrupt) != nil { // It has ended, or the system has no such signal.
		_ = s.process.Process.Kill()
	}
	if err := <-s.ended; err != nil {
		return 0, fmt.Errorf("stopping the server: %w\n%s", err, &s.messages)
	}
	return rig.PeakMiB(s.process.ProcessState), nil
}

// send reads the whole answer, and keeps none of it.
func (s *server) send(r request) error {
	method, kind := http.MethodPost, "application/json"
	var body io.Reader
	switch {
	case r.files != nil:
		reader, writer := io.Pipe()
		form := multipart.NewWriter(writer)
		go func() { writer.CloseWithError(s.upload(form, r.files)) }()
		body, kind = reader, form.FormDataContentType()
	case r.body != nil:
		encoded, err := json.Marshal(r.body)
		if err != nil {
			return err
		}
		body = bytes.NewReader(encoded)
	default:
		method = http.MethodGet
	}
	call, err := http.NewRequestWithContext(s.ctx, method, s.url+r.path, body)
	if err != nil {
		return err
	}
	call.Header.Set("Content-Type", kind)
	response, err := http.DefaultClient.Do(call)
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusOK {
		_, err = io.Copy(io.Discard, response.Body)
	} else {
		failure, _ := io.ReadAll(response.Body)
		err = fmt.Errorf("%s: %s: %s", r.path, response.Status, failure)
	}
	return cmp.Or(err, response.Body.Close())
}

func (s *server) upload(form *multipart.Writer, files []graphio.File) error {
	var described []graphio.File
	for _, file := range files {
		part, err := form.CreateFormFile("file", filepath.Base(file.Path))
		if err != nil {
			return err
		}
		contents, err := os.Open(filepath.Join(s.folder, file.Path))
		if err != nil {
			return err
		}
		_, err = io.Copy(part, contents)
		if err := cmp.Or(err, contents.Close()); err != nil {
			return err
		}
		file.Path = filepath.Base(file.Path)
		described = append(described, file)
	}
	options, err := json.Marshal(object{"files": described})
	return cmp.Or(err, form.WriteField("request", string(options)), form.Close())
}
