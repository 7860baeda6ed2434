package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/client"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// A database is what the commands' DB names: a folder ([service.Local]), or a server ([client.Client]).
type database interface {
	Stats(context.Context) (kv.Stats, error)
	Overview(context.Context) (cairn.Overview, error)
	Similar(context.Context, service.Search) (service.Answer, error)
	SimilarEach(context.Context, service.Criteria, iter.Seq2[query.Target, error], func(service.Answer) error) error
	Score(context.Context, service.Scoring) (service.Scores, error)
	Query(context.Context, service.Query) (service.Result, error)

	Import(context.Context, service.Import, progress.Func) (service.Imported, error)
	Embed(context.Context, service.Embedding, progress.Func) (service.Embedded, error)
	Index(context.Context, service.Indexing, progress.Func) (struct{}, error)
	Check(context.Context, struct{}, progress.Func) (kv.Stats, error)
	Erase(context.Context, service.Erasure, progress.Func) (struct{}, error)
	Backup(ctx context.Context, folder string, report progress.Func) error
	WriteBackup(context.Context, io.Writer, progress.Func) error
}

var (
	toRead   = cairn.Options{ReadOnly: true}
	toChange = cairn.Options{MustExist: true}
)

// use lends the database at a path or a URL. The options count only for a path.
func (a *app) use(name string, options cairn.Options, use func(database) error) error {
	if !client.IsURL(name) {
		return a.withDB(name, options, func(db *cairn.DB) error { return use(service.Local{DB: db}) })
	}
	token, err := readToken()
	if err != nil {
		return err
	}
	server, err := client.New(name, token)
	if err != nil {
		return err
	}
	defer a.bars.clear()
	if err = use(server); errors.Is(err, service.ErrNoToken) {
		return fmt.Errorf("%w; %s", err, tokenHint)
	}
	return err
}

// viewCopy lends a snapshot of the database that a server holds, for work that reads all of it and writes files here.
func (a *app) viewCopy(ctx context.Context, url string, read func(*cairn.Snapshot) error) (err error) {
	folder, err := os.MkdirTemp("", "cairn-copy-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "db")
	if err := a.use(url, toRead, func(db database) error { return db.Backup(ctx, path, nil) }); err != nil {
		return err
	}
	return a.withDB(path, toRead, func(db *cairn.DB) error { return db.View(read) })
}

// noteFile, in a database's folder, holds the URL of the server that has it open.
const noteFile = "SERVER"

// leaveNote returns the function that removes the note. A folder that cannot be written goes without.
func leaveNote(path, url string) func() {
	_ = os.WriteFile(filepath.Join(path, noteFile), []byte(url+"\n"), 0o644)
	return func() { removeNote(path) }
}

func removeNote(path string) { _ = os.Remove(filepath.Join(path, noteFile)) }

// nameServer adds to the error of opening a database the URL of the server that holds it, if one does.
func nameServer(path string, err error) error {
	note, _ := os.ReadFile(filepath.Join(path, noteFile)) // Without a note, the error stands as it is.
	if url := strings.TrimSpace(string(note)); errors.Is(err, cairn.ErrInUse) && client.IsURL(url) {
		return fmt.Errorf("%s: %w: a server holds it; give %s in place of the folder, or stop the server", path, cairn.ErrInUse, printable(url))
	}
	return err
}
