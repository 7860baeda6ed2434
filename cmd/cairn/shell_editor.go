package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/cairn/cairn/internal/cypher"
)

// A lineEditor reads lines from a terminal, which is raw only meanwhile.
type lineEditor struct {
	in       *os.File
	terminal *term.Terminal
	history  *history
	// The terminal takes Ctrl-C for the end of the input, so it gets an Enter instead.
	interrupted bool
}

var errDiscarded = errors.New("the line was discarded")

func newLineEditor(in *os.File, out io.Writer) *lineEditor {
	e := &lineEditor{in: in, history: loadHistory()}
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e, out}, "")
	e.terminal.History = e.history
	return e
}

func (e *lineEditor) Read(p []byte) (int, error) {
	const controlC = 3
	n, err := e.in.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\t"), []byte(" "))) // It would drop the tabs of a pasted query.
	if at := bytes.IndexByte(p[:n], controlC); at >= 0 {
		p[at], n, e.interrupted = '\r', at+1, true
	}
	return n, err
}

func (e *lineEditor) read(ctx context.Context, continued bool) (line string, err error) {
	descriptor := int(e.in.Fd())
	cooked, err := term.MakeRaw(descriptor)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(descriptor, cooked)) }()
	if width, height, err := term.GetSize(descriptor); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // If it cannot write, ReadLine says so.
	}
	e.terminal.SetPrompt(map[bool]string{false: "cairn> ", true: "   ... "}[continued])
	var typed string
	done := make(chan error, 1)
	go func() { // Nothing can stop a read of the terminal, but the program ends if it is left behind.
		var err error
		typed, err = e.terminal.ReadLine()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err = <-done:
	}
	if e.interrupted {
		e.interrupted, err = false, errDiscarded
	}
	return typed, err
}

// history holds whole queries, oldest first, and keeps them in a file that only the user can read. A shell works
// without that file, so its failures pass unreported.
type history struct {
	path    string
	entries []string
}

const historyEntries = 1000

func loadHistory() *history {
	path, set := os.LookupEnv("CAIRN_HISTORY")
	if home, err := os.UserHomeDir(); !set && err == nil {
		path = filepath.Join(home, ".cairn_history")
	}
	h := &history{path: path}
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		h.entries = append(h.entries, strings.TrimSpace(line))
	}
	if len(h.entries) > 2*historyEntries {
		h.entries = h.entries[len(h.entries)-historyEntries:]
		h.write(os.O_TRUNC, strings.Join(h.entries, "\n"))
	}
	return h
}

func (h *history) remember(text string) {
	if text = cypher.OneLine(text); h.Len() == 0 || h.At(0) != text {
		h.entries = append(h.entries, text)
		h.write(os.O_APPEND, text)
	}
}

func (h *history) write(mode int, lines string) {
	if file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|mode, 0o600); err == nil {
		_, _ = file.WriteString(lines + "\n")
		_ = file.Close()
	}
}

// Add passes over the single lines that the terminal offers.
func (*history) Add(string)          {}
func (h *history) Len() int          { return len(h.entries) }
func (h *history) At(age int) string { return h.entries[len(h.entries)-1-age] }
