package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestArchivesHoldAProgramThatCanRun(t *testing.T) {
	date, files := time.Date(2020, 1, 2, 3, 4, 6, 0, time.UTC), []file{{"cairn", 0o755, []byte("program")}}
	check := func(name string, info fs.FileInfo, r io.Reader) {
		data, err := io.ReadAll(r)
		testgraph.Must(t, err)
		got := fmt.Sprintf("%s %v %v %s", name, info.Mode(), info.ModTime().Equal(date), data)
		testgraph.Equal(t, "entry", got, "top/cairn -rwxr-xr-x true program")
	}

	packed, err := packTar("top", date, files)
	testgraph.Must(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	testgraph.Must(t, err)
	tarred := tar.NewReader(plain)
	header, err := tarred.Next()
	testgraph.Must(t, err)
	check(header.Name, header.FileInfo(), tarred)

	packed, err = packZip("top", date, files)
	testgraph.Must(t, err)
	zipped, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	testgraph.Must(t, err)
	entry, err := zipped.File[0].Open()
	testgraph.Must(t, err)
	check(zipped.File[0].Name, zipped.File[0].FileInfo(), entry)
}

func TestAModuleNeedsALicense(t *testing.T) {
	folder := t.TempDir()
	testgraph.Must(t, os.CopyFS(folder, fstest.MapFS{"license.go": {Data: []byte("code")}}))
	_, err := licensesIn(folder)
	testgraph.Equal(t, "refused", err != nil, true)
	testgraph.Must(t, os.CopyFS(folder, fstest.MapFS{"NOTICE.txt": {Data: []byte("a")}, "licenses/x.txt": {Data: []byte("b")}}))
	text, err := licensesIn(folder)
	testgraph.Must(t, err)
	testgraph.Equal(t, "text", string(text), "a\n\nb\n\n")
}
