package graphio

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A lineReader cuts text into lines. They are parts of one string for each block, so a line costs no allocation,
// and whoever keeps a piece of one should clone it.
type lineReader struct {
	from    io.Reader
	pending []byte // read, but not yet ended by a newline
	block   string
	suspect bool // the block holds something that is not text
	newline byte
	number  int   // of the line last returned
	err     error // io.EOF at the end
}

const blockBytes = 128 << 10

func (s *source) lines() (*lineReader, error) {
	text, err := s.text()
	if err != nil {
		return nil, err
	}
	lines := &lineReader{from: text}
	for range s.Skip {
		if _, more := lines.next(); !more {
			break
		}
	}
	return lines, nil
}

// next returns a line without its ending. After false, see failure.
func (r *lineReader) next() (line string, more bool) {
	if r.block == "" && !r.fill() {
		return "", false
	}
	if end := strings.IndexByte(r.block, r.newline); end >= 0 {
		line, r.block = r.block[:end], r.block[end+1:]
	} else {
		line, r.block = r.block, ""
	}
	if r.number++; r.suspect {
		if err := checkText(line); err != nil {
			r.block, r.err = "", atLine(r.number, err)
			return "", false
		}
	}
	for line != "" && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line, true
}

func (r *lineReader) fill() bool {
	for r.err == nil {
		start := len(r.pending)
		if start > MaxRowBytes {
			r.err = atLine(r.number+1, errLongRow)
			break
		}
		r.pending = slices.Grow(r.pending, blockBytes)
		for len(r.pending) < start+blockBytes && r.err == nil {
			var n int
			n, r.err = r.from.Read(r.pending[len(r.pending) : start+blockBytes])
			r.pending = r.pending[:len(r.pending)+n]
		}
		if r.newline == 0 {
			if r.newline = '\n'; bytes.IndexByte(r.pending, '\n') < 0 && bytes.Count(r.pending, []byte{'\r'}) > 1 {
				r.newline = '\r'
			}
		}
		end := start + bytes.LastIndexByte(r.pending[start:], r.newline) + 1
		if errors.Is(r.err, io.EOF) {
			end = len(r.pending)
		} else if end == start {
			continue
		}
		r.block = string(r.pending[:end])
		r.pending = append(r.pending[:0], r.pending[end:]...)
		r.suspect = checkText(r.block) != nil
		return end > 0
	}
	return false
}

func checkText(text string) error {
	switch {
	case strings.IndexByte(text, 0) >= 0:
		return errors.New("this is not UTF-8 text, as it has zero bytes; if it is UTF-16, give --encoding utf-16le or utf-16be")
	case !utf8.ValidString(text):
		return errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1252")
	}
	return nil
}

// failure returns why the lines ended, or nil if the file did.
func (r *lineReader) failure() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return atLine(r.number+1, r.err)
}

// eachLine passes the lines that are not blank to visit, trimmed, and places its errors.
func (s *source) eachLine(visit func(number int, line string) error) error {
	lines, err := s.lines()
	if err != nil {
		return err
	}
	for line, more := lines.next(); more; line, more = lines.next() {
		if line = trimBlanks(line); line == "" {
			continue
		}
		if err := visit(lines.number, line); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return atLine(lines.number, err)
		}
	}
	return lines.failure()
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trimBlanks(text string) string {
	for text != "" && isBlank(text[0]) {
		text = text[1:]
	}
	for text != "" && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func isMarked(line string) bool { return line != "" && (line[0] == '#' || line[0] == '%') }

// isComment leaves out lines such as "#go #rust", which may be data.
func isComment(line string) bool {
	return isMarked(line) && (len(line) == 1 || strings.IndexByte(" #%-=", line[1]) >= 0)
}
