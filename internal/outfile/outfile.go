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
func Write(path string, write func(io.Writer) error) error {
	target, mode := path, fs.FileMode(0o666)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if old, err := os.Stat(target); err == nil {
		if !old.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		mode = old.Mode().Perm()
	}
	partial := target + "." + rand.Text()[:8] + ".partial"
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	err = errors.Join(fill(file, strings.HasSuffix(strings.ToLower(path), ".gz"), write), file.Close())
	if err == nil {
		err = os.Rename(partial, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return nil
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
