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
	"path/filepath"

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

type server struct {
	site
	*rig.Server
}

func startServer(at site) (*server, error) {
	started, err := rig.StartServer(at.command(at.binary), filepath.Join(at.folder, database))
	return &server{at, started}, err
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
	call, err := http.NewRequestWithContext(s.ctx, method, s.URL+r.path, body)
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
