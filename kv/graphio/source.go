package graphio

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/internal/progress"
)

// A source is an open input that can be read more than once, since a column's type follows from all of its cells.
// A pipe is copied to a temporary file for that.
type source struct {
	File
	ctx      context.Context
	progress progress.Func
	report   FileReport

	layouts []*layout
	implied []string        // the names that the format gives to the columns of a table without a header
	found   map[string]bool // the columns that flags name
	chosen  map[string]bool // the headings that --column gave a type

	onlyText bool // no cell is read as a number or a time

	data      *os.File
	size      int64
	temporary bool
}

// withSource opens a file for the length of use, and puts its name before any error.
func withSource(ctx context.Context, file File, options ImportOptions, use func(*source) error) error {
	s := &source{File: file, ctx: ctx, progress: options.Progress, report: FileReport{Path: file.Path, Kind: file.Kind}}
	defer s.close()
	s.found, s.chosen = map[string]bool{}, map[string]bool{}
	return inFile(file.Path, firstError(s.check, func() error { return s.open(options) }, func() error { return use(s) }))
}

func (o ImportOptions) open(path string) (*os.File, error) {
	if o.Open != nil {
		return o.Open(path)
	}
	return os.Open(path)
}

func (s *source) open(options ImportOptions) (err error) {
	if s.Reader != nil {
		return s.spool(s.Reader)
	}
	if s.data, err = options.open(s.Path); err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	info, err := s.data.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("this is a folder; name the files in it")
	case !info.Mode().IsRegular():
		return s.spool(s.data)
	}
	s.size = info.Size()
	return nil
}

// spool replaces the source's bytes with a temporary copy of from.
func (s *source) spool(from io.Reader) error {
	copied, err := os.CreateTemp("", "cairn-import-")
	if err != nil {
		return err
	}
	stillNamed := os.Remove(copied.Name()) != nil // Where an open file can go at once, not even a kill leaves it.
	s.size, err = io.Copy(copied, watchedReader{s.ctx, from, nil})
	s.close()
	s.data, s.temporary = copied, stillNamed
	return err
}

func (s *source) close() {
	if s.data == nil {
		return
	}
	if _ = s.data.Close(); s.temporary { // Nothing that was written is still needed.
		_ = os.Remove(s.data.Name())
	}
}

func (s *source) gzipped() bool {
	magic := make([]byte, 3)
	_, err := s.data.ReadAt(magic, 0)
	return err == nil && bytes.Equal(magic, []byte{0x1F, 0x8B, 8})
}

// bytes starts a pass over the file's bytes, unzipped.
func (s *source) bytes() (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(watchedReader{s.ctx, io.NewSectionReader(s.data, 0, s.size), s.startMeter(s.size)}, 1<<16)
	if !s.gzipped() {
		return raw, nil
	}
	unzipped, err := gzip.NewReader(raw)
	return bufio.NewReaderSize(unzipped, 1<<16), err
}

// text starts a pass over the file as UTF-8.
func (s *source) text() (_ io.Reader, err error) {
	declared := encoding.Nop
	if s.Encoding != "" {
		if declared, err = htmlindex.Get(s.Encoding); err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown; try windows-1252, utf-16le or shift_jis", s.Encoding)
		}
	}
	raw, err := s.bytes()
	return transform.NewReader(raw, unicode.BOMOverride(declared.NewDecoder())), err
}

func (s *source) startMeter(total int64) *progress.Meter {
	return progress.Start(s.progress, "reading "+filepath.Base(s.Path), total)
}

// describeColumns reports what became of the columns, but for the dimensions of vectors.
func (s *source) describeColumns() {
	for _, l := range s.layouts {
		for _, c := range l.columns {
			if c.role != propertyRole || l.kind != Vectors && c.heading != "" {
				s.report.Columns = append(s.report.Columns, c.describe())
			}
		}
	}
}

// orEmpty refuses a file without rows, as a failed export leaves one.
func (s *source) orEmpty(err error) error {
	if err == nil && s.report.Rows == 0 {
		return errEmpty
	}
	return err
}

func (s *source) note(format string, args ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, args...))
}

// A watchedReader reports progress, and ends with its context.
type watchedReader struct {
	ctx   context.Context
	from  io.Reader
	meter *progress.Meter
}

func (r watchedReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.from.Read(p)
	r.meter.Add(n)
	return n, err
}
