package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/query"
)

const shellHelp = `End a query with ";" or an empty line. Ctrl-C stops a query, and Ctrl-D or :quit leaves.
:param NAME=VALUE sets $NAME, and :format table|csv|json says how rows are printed.`

// shell runs the queries that come from in.
func (a *app) shell(ctx context.Context, in *os.File, run queryRunner, params query.Params) error {
	if !term.IsTerminal(int(in.Fd())) {
		return runScript(in, func(text string) error { return run(ctx, text, params) })
	}
	// From here on Ctrl-C stops one query, and not the program.
	signal.Reset(os.Interrupt)
	a.say(shellHelp)
	editor := newLineEditor(in, a.stderr)
	for pending := ""; ctx.Err() == nil; {
		line, err := editor.read(ctx, pending != "")
		switch command := strings.TrimSpace(line); {
		case errors.Is(err, errDiscarded):
			pending = ""
		case errors.Is(err, io.EOF), pending == "" && (command == ":quit" || command == ":exit"):
			return nil
		case err != nil:
			return err
		case pending == "" && strings.HasPrefix(command, ":"):
			editor.history.remember(command)
			a.shellCommand(command, params)
		default:
			pending, _ = runStatements(pending+line+"\n", command == "", func(text string) error {
				editor.history.remember(text)
				a.runInShell(ctx, run, strings.TrimSpace(text), params)
				return nil
			})
		}
	}
	return ctx.Err()
}

func (a *app) runInShell(ctx context.Context, run queryRunner, text string, params query.Params) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	start := time.Now()
	switch err := run(ctx, text, params); {
	case err == nil:
		a.say("(%v)", time.Since(start).Round(10*time.Microsecond))
	case ctx.Err() != nil:
		a.say("stopped")
	default:
		a.say("%v", pointAt(text, err))
	}
}

func (a *app) shellCommand(line string, params query.Params) {
	command, argument, _ := strings.Cut(line, " ")
	switch argument = strings.TrimSpace(argument); {
	case command == ":format" && rowWriters[argument] != nil:
		a.format = argument
	case command == ":param" && strings.Contains(argument, "="):
		more, err := parseParams([]string{argument})
		if maps.Copy(params, more); err != nil {
			a.say("%v", err)
		}
	default:
		a.say(shellHelp)
	}
}

// runStatements runs the whole statements of text and returns the rest. With all, the rest is one too.
func runStatements(text string, all bool, run func(string) error) (string, error) {
	for {
		statement, rest, found, blank := cypher.CutStatement(text)
		switch {
		case blank && !found:
			return "", nil
		case !found && !all:
			return text, nil
		case !blank:
			if err := run(statement); err != nil {
				return "", err
			}
		}
		text = rest
	}
}

// runScript stops at the first query that fails, and counts that one's lines from the start of the input.
func runScript(in io.Reader, run func(string) error) error {
	lines, pending, lineCount := bufio.NewScanner(in), "", 0
	runPending := func(all bool) (err error) {
		before := lineCount - strings.Count(pending, "\n")
		pending, err = runStatements(pending, all, func(text string) error {
			err := run(text)
			if fault, isFault := errors.AsType[*query.Error](err); isFault && fault.Line > 0 {
				fault.Line += before
				return pointAt(strings.Repeat("\n", before)+text, fault)
			}
			before += strings.Count(text, "\n")
			return err
		})
		return err
	}
	for lines.Buffer(nil, 2*cypher.MaxBytes); lines.Scan(); {
		pending, lineCount = pending+strings.TrimPrefix(lines.Text(), "\ufeff")+"\n", lineCount+1
		if tooLong := len(pending) > 2*cypher.MaxBytes; tooLong || strings.Contains(lines.Text(), ";") {
			if err := runPending(tooLong); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("standard input, line %d: %w", lineCount+1, err)
	}
	return runPending(true)
}
