package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/pflag"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/client"
)

// app is what every command shares: the common flags and the two streams.
type app struct {
	ctx            context.Context // ends at Ctrl-C
	stdout, stderr io.Writer

	threads int
	memory  byteSize
	format  string
	bars    progressBars
}

const maxThreads = 1024

func (a *app) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&a.threads, "threads", runtime.GOMAXPROCS(0), "cores to use")
	flags.Var(&a.memory, "memory", "most memory for the whole process, such as 512MiB (default: 80% of the machine or container)")
	flags.StringVar(&a.format, "format", tableFormat, "how to print results: table, csv or json")
}

func (a *app) applyFlags() error {
	if a.threads < 1 || a.threads > maxThreads {
		return fmt.Errorf("--threads must be from 1 to %d, not %d", maxThreads, a.threads)
	}
	if !slices.Contains([]string{tableFormat, csvFormat, jsonFormat}, a.format) {
		return fmt.Errorf("--format must be table, csv or json, not %q", a.format)
	}
	if a.memory > 0 && a.memory < leastMemory {
		return fmt.Errorf("--memory must be at least %dMiB", leastMemory>>20)
	}
	debug.SetMemoryLimit(heapWithin(a.memoryLimit()))
	return nil
}

// say prints a message, as opposed to a result.
func (a *app) say(format string, args ...any) {
	a.bars.clear()
	_, _ = fmt.Fprintf(a.stderr, format+"\n", args...) // There is nowhere left to report a failure.
}

var hostAndPort = regexp.MustCompile(`^([\w.-]+|\[[\w:]+\]):\d+(/|$)`)

var errNeedsFolder = errors.New("this does not work by URL: stop the server, and name the database's folder")

// withDB opens the database for the length of use.
func (a *app) withDB(path string, options cairn.Options, use func(*cairn.DB) error) error {
	if client.IsURL(path) {
		return errNeedsFolder
	}
	if _, err := os.Stat(path); err != nil && hostAndPort.MatchString(path) { // An import would make a folder of it.
		return fmt.Errorf("for a server, write http://%s", path)
	}
	db, err := cairn.Open(path, a.withResources(options))
	if err != nil {
		return nameServer(path, err)
	}
	removeNote(path) // It would be that of a server that was killed.
	defer a.bars.clear()
	return errors.Join(use(db), db.Close())
}

// view opens an existing database read-only for the length of read. Given a URL, it opens a copy from that server.
func (a *app) view(path string, read func(*cairn.Snapshot) error) error {
	if client.IsURL(path) {
		return a.viewCopy(a.ctx, path, read)
	}
	return a.withDB(path, toRead, func(db *cairn.DB) error { return db.View(read) })
}
