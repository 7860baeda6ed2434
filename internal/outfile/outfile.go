// Package outfile writes result files so that a failure leaves no partial file, and leaves an older one as it was.
package outfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Extension returns the extension of path in lower case, not counting a final ".gz".
func Extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// Write puts at path what write produces, gzipped if path ends in ".gz". The writer is buffered.
func Write(path string, write func(io.Writer) error) error { return WriteAll(File{path, write}) }

// A File is the arguments of [Write].
type File struct {
	Path  string
	Write func(io.Writer) error
}

// WriteAll writes files that belong together: none is put in place until all are complete.
func WriteAll(files ...File) (err error) {
	var partials, targets []string
	for _, file := range files {
		var partial, target string
		if partial, target, err = file.writePartial(); partial != "" {
			partials, targets = append(partials, partial), append(targets, target)
		}
		if err != nil {
			break
		}
	}
	for i, partial := range partials {
		if err == nil {
			err = os.Rename(partial, targets[i])
		}
		if err != nil {
			err = errors.Join(err, os.Remove(partial))
		}
	}
	return err
}

// writePartial writes beside the target. partial is empty if that file was not made.
func (f File) writePartial() (partial, target string, err error) {
	target, mode := f.Path, fs.FileMode(0o666)
	if resolved, err := filepath.EvalSymlinks(f.Path); err == nil {
		target = resolved
	}
	old, _ := os.Stat(target)
	if old != nil {
		if !old.Mode().IsRegular() {
			return "", "", fmt.Errorf("%s is not a regular file", f.Path)
		}
		mode = old.Mode().Perm()
	}
	partial = target + "." + rand.Text()[:8] + ".partial"
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", "", fmt.Errorf("cannot write %s: %w", f.Path, errors.Unwrap(err))
	}
	if err = fill(file, strings.HasSuffix(strings.ToLower(f.Path), ".gz"), f.Write); err == nil && old != nil {
		err = file.Sync() // Or a power cut could leave neither the old contents nor the new.
	}
	return partial, target, errors.Join(err, file.Close())
}

func fill(file io.Writer, compressed bool, write func(io.Writer) error) error {
	if compressed {
		zipped := gzip.NewWriter(file)
		return errors.Join(fill(zipped, false, write), zipped.Close())
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
